"""What git knows about a folder, which decides the project that a tab joins."""

import fcntl
import hashlib
import os
import re
import secrets
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from maiterm.common import wire
from maiterm.common.errors import Invalid
from maiterm.host.git.running import GitFailed, run

ANSWER_SECONDS = 5
IDENTITY_FILE = "maiterm-id"


def locate(folder: Path) -> wire.Located:
    """`describe`, and what tells this repository from any other that was or will be at its path."""
    check_name(folder.resolve())
    place = describe(folder)
    root = Path(place["repository"])
    if not (shared := _git(folder, "rev-parse", "--git-common-dir")):
        return {**place, "identity": _birthmark(root), "title": root.name}
    # Worktrees around a hidden bare repository, as in pears/.bare, go by the folder that holds them all.
    wrapped = root.name == ".bare" or (root.name.startswith(".") and (root.parent / ".git").is_file())
    title = root.parent.name if wrapped else root.name.removesuffix(".git")
    return {**place, "identity": _identity((folder / shared).resolve(), root), "title": title}


def check_name(folder: Path) -> None:
    try:
        os.fsencode(folder).decode()
    except UnicodeDecodeError:
        shown = os.fsencode(folder).decode(errors="backslashreplace")
        raise Invalid("bad_folder", f"The name of {shown} is not UTF-8. Rename it, or work in another.") from None


def describe(folder: Path) -> wire.Whereabouts:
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


def _identity(git_folder: Path, root: Path) -> str:
    """Kept in git's folder with the place where it was last seen, which tells a move from a copy."""
    path = git_folder / IDENTITY_FILE
    with suppress(OSError), path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        identity, last = _marked(path)
        if not identity or last != path:
            is_copy = identity and _marked(last)[0] == identity and not last.samefile(path)
            if is_copy or not identity:
                identity = _birthmark(root) or secrets.token_hex(16)  # so that `git init` keeps a folder's project
            file.truncate(0)
            file.write(f"{identity} ".encode() + bytes(path))
            file.flush()
        return identity
    return _marked(path)[0]


def _marked(path: Path) -> tuple[str, Path]:
    with suppress(OSError):
        if found := re.fullmatch(rb"([0-9a-f]{32}) (/[^\0]+)", path.read_bytes()):
            return found[1].decode(), Path(os.fsdecode(found[2]))
    return "", path


def _birthmark(folder: Path) -> str:
    """Empty where the file system keeps no time of birth, since an inode's number alone is soon used again."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        found = folder.stat()
        # On Linux, Python does not give it.
        born = getattr(found, "st_birthtime", None) or float(
            subprocess.check_output(["stat", "-c", "%.6W", folder], env={"PATH": os.defpath}, stderr=subprocess.DEVNULL)
        )
        if born > 0:
            return hashlib.sha256(f"{found.st_ino} {born}".encode()).hexdigest()[:32]
    return ""


def _git(folder: Path, *arguments: str) -> str:
    """Empty if git does not answer. A folder is a project with any git, and with none."""
    with suppress(OSError, GitFailed):
        return run(folder, *arguments, expected=(0,), seconds=ANSWER_SECONDS).stdout.removesuffix("\n")
    return ""
