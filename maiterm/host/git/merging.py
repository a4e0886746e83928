"""A shift's work with git. Each step can be cut short anywhere, and is then simply done again."""

import json
import shutil
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from maiterm.common import worktree_names
from maiterm.common.errors import Refused
from maiterm.host.git import worktrees
from maiterm.host.git.running import GitFailed, attempt, commit_of, git, git_folder_of, holds, paths, top_of

_MARKER = "^(<{7}|>{7}) "
_bench_lock = threading.RLock()  # a cancelled job's git runs on in its thread
_WITH_SUBMODULES = "--ignore-submodules=dirty"  # a move of one counts, whatever the repository's settings
_SET_UP = "maiterm-set-up"  # in the worktree's own git folder: the files that its set-up left or changed


def tip_of(checkout: Path, branch: str) -> str:
    if tip := commit_of(checkout, f"refs/heads/{branch}"):
        return tip
    raise Refused("branch_gone", f"The shift's branch {branch} has been deleted or renamed.")


def make_branch(checkout: Path, branch: str, base: str) -> None:
    if not commit_of(checkout, f"refs/heads/{branch}"):
        git(checkout, "update-ref", "--create-reflog", f"refs/heads/{branch}", base or "HEAD", "")


def advance_branch(checkout: Path, branch: str, *, to: str, was: str) -> bool:
    """False if somebody has moved it meanwhile."""
    moved = attempt(checkout, "update-ref", "-m", "maiterm: merge", f"refs/heads/{branch}", to, was, expected=(0, 128))
    if moved.returncode and tip_of(checkout, branch) == was:
        raise GitFailed("git_failed", f"git could not move {branch}: {moved.stderr.strip()}")
    return not moved.returncode


def contains(checkout: Path, tip: str, commit: str) -> bool:
    return holds(checkout, "merge-base", "--is-ancestor", commit, tip)


def is_set_up(path: Path) -> bool:
    return (path / ".git").is_file() and _mark(path).exists()


def note_set_up(path: Path) -> None:
    changed = paths(path, "diff", "-z", "--name-only", "--diff-filter=M", "--ignore-submodules")
    blobs = {name: git(path, "hash-object", "--", name) for name in changed}
    _mark(path).write_text(json.dumps(dict.fromkeys(_untracked(path), "") | blobs))


def commit_all(path: Path, subject: str, tip: str) -> tuple[str, int]:
    """Commit what the agent has not. Gives its last commit, and how many it adds to `tip`: 0 if they change nothing."""
    if paths(path, "ls-files", "-z", "--unmerged") and not commit_of(path, "MERGE_HEAD"):
        raise Refused("unmerged", "Its worktree is in the middle of a rebase or a cherry-pick.")
    git(path, "add", "--all")
    added = set(paths(path, "diff", "--cached", "-z", "--name-only", "--diff-filter=A"))
    merging = commit_of(path, "MERGE_HEAD")
    theirs = _in_the_way(path, merging) if merging else {}  # to put these back as in HEAD would undo another task
    for name, blob in _left_by_set_up(path).items():
        if name in added or (blob and _blob(path, ":0", name) == blob):
            git(path, "reset", "--quiet", merging if name in theirs else "HEAD", "--", name)
    if merging or not holds(path, "diff", "--cached", "--quiet", _WITH_SUBMODULES):
        git(path, *identity(path), "commit", "--quiet", "--no-verify", "--allow-empty", "-m", subject)
    head = commit_of(path, "HEAD")
    changes = not holds(path, "diff", "--quiet", "--no-ext-diff", _WITH_SUBMODULES, f"{tip}...{head}")
    return head, int(git(path, "rev-list", "--count", f"{tip}..{head}")) * changes


def undo_set_up(path: Path, tip: str) -> list[str]:
    """Restore, and name, the files that a merge of `tip` would write and that only the set-up has changed."""
    if commit_of(path, "MERGE_HEAD"):
        return []
    undone = [
        name
        for name, blob in _in_the_way(path, tip).items()
        if _blob(path, "HEAD", name) and (path / name).is_file() and git(path, "hash-object", "--", name) == blob
    ]
    if undone:
        git(path, "checkout", "--quiet", "HEAD", "--", *undone)
    return undone


def begin_merge(path: Path, tip: str) -> str:
    """In the agent's worktree. Gives git's words if it refuses, as for anything uncommitted that is in the way."""
    if commit_of(path, "MERGE_HEAD"):
        return ""
    begun = attempt(path, *identity(path), "merge", "--no-commit", "--no-ff", tip, expected=(0, 1, 2, 128))
    return "" if not begun.returncode or commit_of(path, "MERGE_HEAD") else begun.stderr or begun.stdout


def update_submodules(path: Path) -> list[str]:
    """A merge or a reset leaves each at its old commit. Gives those that could not be moved to the recorded one."""
    if not (path / ".gitmodules").exists():
        return []
    attempt(path, "submodule", "update", "--checkout", "--recursive", expected=(0, 1, 128))
    differing = paths(path, "diff", "-z", "--name-only", "--diff-filter=M", _WITH_SUBMODULES)
    return [name for name in differing if (path / name / ".git").exists()]


class Bench:
    """The shift's own checkout, where merges are made and checked. It never holds the only copy of anything."""

    def __init__(self, checkout: Path, shift: int) -> None:
        self.checkout = checkout
        self.path = checkout / worktree_names.OURS / "checks" / str(shift)

    def show(self, commit: str) -> None:
        """Exactly that commit, beside ignored files and what the set-up left."""
        with _bench_lock:
            if (self.path / ".git").is_file():
                with suppress(GitFailed):  # such as a lock that a killed git left
                    git(self.path, "reset", "--quiet", "--hard", commit)
                    for name in set(_untracked(self.path)) - set(_left_by_set_up(self.path)):
                        git(self.path, "clean", "--quiet", "-ff", "--", name)
                    return
            self.remove()
            worktrees.add(self.checkout, self.path, "--detach", start=commit)

    def merge(self, commit: str, subject: str, *, look_for_markers: bool) -> list[str]:
        """The files that are in conflict."""
        with _bench_lock:
            tip, message = commit_of(self.path, "HEAD"), f"Merge: {subject}"
            for name in _in_the_way(self.path, commit):
                git(self.path, "clean", "--quiet", "-ff", "--", name)
            merged = holds(self.path, *identity(self.path), "merge", "--no-ff", "--no-verify", "-m", message, commit)
        if not merged:
            if conflicts := paths(self.path, "diff", "-z", "--name-only", "--diff-filter=U"):
                return conflicts
            raise GitFailed("git_failed", "git could not merge it, and names no conflict.")
        if not look_for_markers:
            return []
        touched = paths(self.path, "diff", "-z", "--name-only", "--no-textconv", f"-G{_MARKER}", tip, "HEAD")
        return [name for name in touched if holds(self.path, "grep", "-qE", _MARKER, "HEAD", "--", name)]

    def remove(self) -> None:
        with _bench_lock, suppress(GitFailed):
            shutil.rmtree(self.path, ignore_errors=True)
            worktrees.forget(self.checkout, self.path)


def clear_away(checkout: Path, shift: int, *, in_use: Collection[str]) -> None:
    """Once nothing more can happen in a shift: its bench, and those of its worktrees that hold nothing."""
    Bench(checkout, shift).remove()
    for mark in (checkout / worktree_names.FOLDER).glob(f"{worktree_names.shift_prefix(shift)}-*/.git"):
        worktrees.set_locked(mark.parent, "")
        if mark.parent.name not in in_use:
            worktrees.remove_if_safe(mark.parent)


def obstacles(folder: Path, *, has_set_up: bool) -> None:
    """Raises for a repository in which a shift would fail in the night."""
    top = top_of(folder)
    if (top / ".gitmodules").exists() and not has_set_up:
        advice = "Give --setup 'git submodule update --init --recursive'."
        raise Refused("submodules", f"This repository has submodules, and a new worktree lacks their files. {advice}")
    attributes = [name for name in paths(top, "ls-files", "-z") if Path(name).name == ".gitattributes"]
    uses_lfs = bool(attributes) and holds(top, "grep", "-q", "filter=lfs", "HEAD", "--", *attributes)
    if uses_lfs and not holds(top, "lfs", "version"):
        raise Refused("lfs_missing", "This repository keeps files in Git LFS, which is not installed. Install git-lfs.")


def remarks(folder: Path) -> list[str]:
    changed = paths(folder, "status", "--porcelain", "-z", "--no-renames")
    signs = attempt(folder, "config", "--local", "--bool", "commit.gpgSign").stdout.strip() == "true"
    signs |= attempt(folder, "config", "--global", "--bool", "commit.gpgSign").stdout.strip() == "true"
    return [
        *[f"The shift starts from the last commit, without the changes to {len(changed)} of your files."]
        * bool(changed),
        *["You sign your commits. Those that maiterm makes are not signed."] * signs,
        *["git does not know who you are, so the shift commits as maiterm."] * bool(identity(folder)),
    ]


def identity(folder: Path) -> list[str]:
    known = all(holds(folder, "config", f"user.{name}") for name in ("name", "email"))
    return [] if known else ["-c", "user.name=maiterm", "-c", "user.email=maiterm@localhost"]


def _mark(path: Path) -> Path:
    return git_folder_of(path) / _SET_UP


def _untracked(path: Path) -> list[str]:
    return paths(path, "ls-files", "-z", "--others", "--exclude-standard")


def _blob(path: Path, revision: str, name: str) -> str:
    return attempt(path, "rev-parse", "-q", "--verify", f"{revision}:{name}").stdout.strip()


def _in_the_way(path: Path, commit: str) -> dict[str, str]:
    """Of what the set-up left, the files that a merge of `commit` would write."""
    if not (left := _left_by_set_up(path)):
        return {}
    incoming = paths(path, "diff", "-z", "--name-only", "--no-renames", f"HEAD...{commit}")
    return {name: left[name] for name in incoming if name in left}


def _left_by_set_up(path: Path) -> dict[str, str]:
    """Each untracked file, and each tracked one with the hash of what it was changed to."""
    with suppress(OSError, ValueError):
        return dict(json.loads(_mark(path).read_text()))
    return {}
