"""Reading an agent CLI's own files, which may be absent or half written, and writing ours."""

import json
from pathlib import Path
from typing import Any

from maiterm.common.errors import Refused
from maiterm.common.home import write_private
from maiterm.host.runtimes.base import Environment


def user_folder(environment: Environment) -> Path:
    return Path(environment.get("HOME") or Path.home())


def read_object(path: Path) -> dict[str, Any]:
    """The JSON object in a file; empty if there is none."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def write(path: Path, content: str | dict[str, Any]) -> Path:
    text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
    try:
        if not path.exists() or path.read_bytes() != text.encode():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_private(path, text)
    except OSError as error:
        raise Refused("cannot_write", f"Cannot write {path}: {error.strerror}. Make its folder writable.") from error
    return path
