"""Where maiterm's worktrees lie, and what they and their branches are called."""

import re
import unicodedata
from pathlib import PurePosixPath

from maiterm.common.errors import Invalid

OURS = ".maiterm"
FOLDER = f"{OURS}/worktrees"

_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_WORDS_KEPT = 40


def name_for(prefix: object, title: str) -> str:
    """Safe as a folder and as a branch, whatever an agent has put in the title."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    words = "-".join(re.findall(r"[a-z0-9]+", plain))
    return f"{prefix}-{words[:_WORDS_KEPT]}".rstrip("-")


def shift_prefix(shift: int) -> str:
    return f"s{shift}"


def branch_of(name: str) -> str:
    return f"maiterm/{name}"


def path_of(checkout: str, name: str) -> str:
    if not _NAME.fullmatch(name):
        raise Invalid("invalid", f"{name!r} is not the name of a worktree.")
    return str(PurePosixPath(checkout, FOLDER, name))


def split(folder: str) -> tuple[str, str]:
    """The checkout and the worktree's name, for a folder in one of ours; otherwise two empty strings."""
    checkout, found, rest = folder.partition(f"/{FOLDER}/")
    return (checkout, rest.partition("/")[0]) if found else ("", "")
