"""Running git with no hook, pager, external diff, signature or prompt."""

import re
import subprocess
from collections.abc import Collection
from functools import cache
from pathlib import Path

from maiterm.common.environment import scrubbed
from maiterm.common.errors import Refused
from maiterm.common.text import shorten

OLDEST = (2, 31)
ANSWER_SECONDS = 600

_SETTINGS = (
    *("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.quotePath=false", "color.ui=false"),
    *("commit.gpgSign=false", "merge.verifySignatures=false", "log.showSignature=false"),
    *(
        "rerere.enabled=false",
        "merge.autoStash=false",
        "submodule.recurse=false",
        "gc.auto=0",
        "maintenance.auto=false",
    ),
)
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",  # or a status would rewrite the user's index
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_EDITOR": "true",
    "GIT_SSH_COMMAND": "ssh -o BatchMode=yes",
    "LC_ALL": "C",
}


class GitFailed(Refused):
    pass


def command(*arguments: str) -> list[str]:
    """For a caller that reads git's output as it comes. Run it with `environment()`."""
    return ["git", "--no-pager", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]


def environment() -> dict[str, str]:
    return scrubbed() | _VARIABLES


def attempt(folder: Path, *arguments: str, expected: Collection[int] = (0, 1)) -> subprocess.CompletedProcess[str]:
    check_git()
    return run(folder, *arguments, expected=expected, seconds=ANSWER_SECONDS)


def run(folder: Path, *arguments: str, expected: Collection[int], seconds: float) -> subprocess.CompletedProcess[str]:
    """This waits for git, so the host calls it in a thread."""
    try:
        done = subprocess.run(
            command("-C", str(folder), *arguments),
            env=environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
            start_new_session=True,  # with no terminal, nothing that git starts can ask anything
        )
    except subprocess.TimeoutExpired:
        raise GitFailed("git_failed", f"git {arguments[0]} did not end in {folder}.") from None
    if done.returncode not in expected:
        raise GitFailed("git_failed", f"git failed in {folder}: {shorten(done.stderr or done.stdout, 500)}")
    return done


def git(folder: Path, *arguments: str) -> str:
    return attempt(folder, *arguments, expected=(0,)).stdout.removesuffix("\n")


def holds(folder: Path, *arguments: str) -> bool:
    """For a command that answers by its exit status."""
    return attempt(folder, *arguments).returncode == 0


def paths(folder: Path, *arguments: str) -> list[str]:
    """For a command that is given -z."""
    return [path for path in git(folder, *arguments).split("\0") if path]


def commit_of(folder: Path, revision: str) -> str:
    """Empty if there is none."""
    return attempt(folder, "rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}").stdout.strip()


def git_folder_of(folder: Path) -> Path:
    """A worktree has its own."""
    return Path(git(folder, "rev-parse", "--absolute-git-dir"))


def top_of(folder: Path) -> Path:
    found = attempt(folder, "rev-parse", "--show-toplevel", expected=(0, 128))
    if "not a git repository" in found.stderr:
        raise Refused("no_repository", f"{folder} is in no git repository. Run `git init` and commit first.")
    if found.returncode:
        raise GitFailed("git_failed", f"git cannot work in {folder}: {shorten(found.stderr, 500)}")
    return Path(found.stdout.removesuffix("\n"))


@cache
def check_git() -> None:
    wanted = f"git {'.'.join(map(str, OLDEST))} or later"
    try:
        said = subprocess.run(["git", "--version"], env=environment(), capture_output=True, text=True).stdout
    except FileNotFoundError:
        said = ""
    if not (found := re.search(r"(\d+)\.(\d+)", said)):
        raise Refused("git_missing", f"This needs {wanted}, and git is not installed.")
    if (int(found[1]), int(found[2])) < OLDEST:
        raise Refused("git_too_old", f"This needs {wanted}, and this machine has {found[0]}.")
