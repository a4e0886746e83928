"""What git knows about a folder, which decides the project that a tab joins."""

import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from maiterm.common import wire
from maiterm.common.environment import scrubbed

ANSWER_SECONDS = 5


def describe(folder: Path) -> wire.Place:
    """The arguments of `tab.open` that say where a tab is."""
    shared = _git(folder, "rev-parse", "--git-common-dir")
    root = (folder / shared).resolve()
    remotes = _git(folder, "remote").split() if shared else []
    remote = _git(folder, "remote", "get-url", "origin" if "origin" in remotes else remotes[0]) if remotes else ""
    return {
        "folder": str(folder),
        "repository": str(root.parent if shared and root.name == ".git" else root),
        "remote": without_credentials(remote),
        "branch": branch(folder) if shared else "",
    }


def branch(folder: Path) -> str:
    return _git(folder, "branch", "--show-current")


def without_credentials(remote: str) -> str:
    if "://" not in remote:
        return remote  # a path, or `git@host:path`, which has no place for a password
    try:
        parts = urlsplit(remote)
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _git(folder: Path, *arguments: str) -> str:
    try:
        answer = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=scrubbed(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return answer.stdout.decode(errors="replace").strip() if answer.returncode == 0 else ""
