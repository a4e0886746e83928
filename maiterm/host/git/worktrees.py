"""A tab's own checkout. One is removed only when that loses nothing."""

import hashlib
import shlex
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from maiterm.common import worktree_names as names
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.common.text import plural
from maiterm.host.git.running import GitFailed, attempt, commit_of, git, paths, top_of

# git reads every worktree's files as it adds or removes one, and fails on another that is half made.
_lock = threading.RLock()
_BEING_MADE = "initializing"  # git's own reason for locking one, until its files are all there


@dataclass(frozen=True)
class Worktree:
    path: str
    branch: str  # empty on a detached HEAD
    changed: int  # files, untracked ones among them
    commits: int  # that no other branch has
    locked: bool

    @property
    def holds(self) -> str:
        """What removing it would lose, in words."""
        facts = [plural(self.changed, "changed or untracked file")] * bool(self.changed)
        return " and ".join(facts + [f"{plural(self.commits, 'commit')} on no other branch"] * bool(self.commits))


def checkout_of(folder: Path) -> Path:
    """The user's own, also from inside one of ours."""
    top = top_of(folder)
    return Path(names.split(str(top))[0] or top)


def head_of(folder: Path) -> str:
    if commit := commit_of(top_of(folder), "HEAD"):
        return commit
    raise Refused("no_commit", f"The repository at {folder} has no commit yet, and a worktree needs one. Commit first.")


def ensure(home: Home, checkout: Path, name: str, start: str) -> Path:
    """Make it from the commit `start`. One that maiterm made earlier under that name is taken as it is."""
    path, branch = Path(names.path_of(str(checkout), name)), names.branch_of(name)
    with _lock:
        if (path / ".git").is_file():
            if _lock_on(path) == _BEING_MADE:  # a commit there would delete the files that git had yet to write
                mend = f"git worktree remove --force --force {shlex.quote(str(path))} && git branch -D {branch}"
                raise GitFailed("half_made", f"git has not finished making {path}. If it was cut short, run: {mend}")
            return path
        if commit_of(checkout, f"refs/heads/{branch}"):
            raise Refused("branch_taken", f"There is already a branch {branch}. Merge and delete it, or rename it.")
        (home.folder("host", "checkouts") / hashlib.sha256(bytes(checkout)).hexdigest()).write_bytes(bytes(checkout))
        try:
            add(checkout, path, "--no-track", "-b", branch, start=start)
        except GitFailed:  # as when a filter such as LFS's is missing; the empty branch would block the next try
            if not checked_out_in(checkout, ref := f"refs/heads/{branch}") and (tip := commit_of(checkout, start)):
                attempt(checkout, "update-ref", "-d", ref, tip)
            raise
    return path


def add(checkout: Path, path: Path, *options: str, start: str) -> None:
    with _lock:
        path.parent.mkdir(parents=True, exist_ok=True)
        (checkout / names.OURS / ".gitignore").write_text("*\n")
        forget(checkout, path)
        git(checkout, "worktree", "add", *options, str(path), start)


def forget(checkout: Path, path: Path) -> None:
    """Take one whose folder is gone off git's list."""
    with _lock:
        if not path.exists() and any(each.get("worktree") == str(path) for each in _registered(checkout)):
            attempt(checkout, "worktree", "unlock", str(path), expected=(0, 128))
            git(checkout, "worktree", "remove", str(path))


def set_locked(path: Path, reason: str) -> None:
    """With a reason, neither `maiterm worktrees clean` nor git removes it. With none, they may again."""
    verb = ["lock", "--reason", reason] if reason else ["unlock"]
    with _lock, suppress(GitFailed):  # it is already so, or gone
        git(path, "worktree", *verb, str(path))


def listed(home: Home) -> list[Worktree]:
    checkouts = sorted(Path(note.read_text()) for note in home.folder("host", "checkouts").iterdir())
    found = []
    for mark in (mark for checkout in checkouts for mark in sorted((checkout / names.FOLDER).glob("*/.git"))):
        with suppress(GitFailed):  # it is being removed
            found.append(describe(mark.parent))
    return found


def describe(path: Path) -> Worktree:
    own = names.branch_of(path.name)
    tips = list(filter(None, [commit_of(path, "HEAD"), commit_of(path, f"refs/heads/{own}")]))
    everything = ("--untracked-files=all", "--ignore-submodules=none")
    status = paths(path, "status", "--porcelain", "-z", "--no-renames", *everything)
    return Worktree(
        path=str(path),
        branch=git(path, "branch", "--show-current"),
        changed=len(status),
        commits=int(git(path, "rev-list", "--count", *tips, "--not", f"--exclude={own}", "--branches")),
        locked=_lock_on(path) is not None,
    )


def remove_if_safe(path: Path) -> bool:
    """Its branch goes with it, since another has all of that."""
    checkout, branch = path.parents[2], f"refs/heads/{names.branch_of(path.name)}"
    with _lock:
        try:
            tip, found = commit_of(path, branch), describe(path)
            if found.holds or found.locked:
                return False
            git(checkout, "-c", "status.showUntrackedFiles=all", "worktree", "remove", str(path))
            if tip and not checked_out_in(checkout, branch):
                git(checkout, "update-ref", "-d", branch, tip)
        except GitFailed:  # git has a reason of its own to keep it, such as a submodule
            return False
    return True


def checked_out_in(checkout: Path, ref: str) -> str:
    """The folder that has this branch, or ""."""
    return next((each["worktree"] for each in _registered(checkout) if each.get("branch") == ref), "")


def _lock_on(path: Path) -> str | None:
    """The reason for which it is locked, which may be empty; or None."""
    return next((each.get("locked") for each in _registered(path) if each.get("worktree") == str(path)), None)


def _registered(folder: Path) -> list[dict[str, str]]:
    with _lock:
        entries = git(folder, "worktree", "list", "--porcelain").split("\n\n")
    return [dict(line.partition(" ")[::2] for line in entry.splitlines()) for entry in entries]
