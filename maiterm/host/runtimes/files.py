"""Reading an agent CLI's own files, which may be absent or half written, and writing ours."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from maiterm.common.errors import Refused
from maiterm.common.home import write_private
from maiterm.host.runtimes.base import Environment, Variable

TAIL_BYTES = 2**18

_STRING_OR_EXTRA = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])')
_ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=[ \t]*["']?([^"'#\r\n]*)""", re.MULTILINE)


def user_folder(environment: Environment) -> Path:
    return Path(environment.get("HOME") or Path.home())


def read_object(path: Path) -> dict[str, Any]:
    """The JSON object in a file; empty if there is none."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def read_settings(path: Path) -> Any:
    """JSON as people write it, with comments and last commas. None if there is none."""
    try:
        return json.loads(_STRING_OR_LAST_COMMA.sub(r"\1", _STRING_OR_EXTRA.sub(r"\1", read_text(path))))
    except ValueError:
        return None


def read_variables(path: Path) -> list[Variable]:
    return [Variable(name, value.strip(), path) for name, value in _ASSIGNMENT.findall(read_text(path))]


def read_lines(path: Path, *, offset: int = 0) -> Iterator[dict[str, Any]]:
    """The objects of a JSON Lines file, from a byte on. A negative `offset` counts from the end."""
    with suppress(OSError), path.open("rb") as file:
        size = file.seek(0, 2)
        file.seek(max(0, size + offset) if offset < 0 else offset if offset <= size else 0)  # it may be rewritten
        for line in file:
            with suppress(ValueError):
                if isinstance(found := json.loads(line), dict):
                    yield found


def last_lines(path: Path) -> list[dict[str, Any]]:
    """Enough to hold how a turn ended, newest first."""
    return list(read_lines(path, offset=-TAIL_BYTES))[::-1]


def is_json_lines(path: Path) -> bool:
    """What is not, we cannot judge, and leave to the CLI."""
    return any(read_lines(path))


def select(folder: Path, pattern: str, query: str, *values: object) -> list[Sequence[Any]]:
    """From each SQLite database that matches. Their names change with the CLI's version."""
    rows: list[Sequence[Any]] = []
    for database in sorted(folder.absolute().glob(pattern)):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", 0.2, uri=True)) as opened:
            rows += opened.execute(query, values)
    return rows


def text_of(content: object) -> str:
    """Of a message, which a log holds as a string or as a list of parts."""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, dict) and "text" in part)
    return content if isinstance(content, str) else ""


def write(path: Path, content: str | dict[str, Any]) -> Path:
    text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
    try:
        if not path.exists() or path.read_bytes() != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_private(path, text)
    except OSError as error:
        raise Refused("cannot_write", f"Cannot write {path}: {error.strerror}. Make its folder writable.") from error
    return path
