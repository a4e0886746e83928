"""What the demo agent keeps on disk: sessions to resume, and a transcript of all that reached it."""

import json
import os
import time
import uuid
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from maiterm.common.home import write_private

_KEPT_ENTRIES = 200


def session_file(home: Path, session_id: str) -> Path:
    return home / "demo" / f"{session_id}.json"


def _new_id() -> str:
    return str(uuid.uuid4())


@dataclass
class Session:
    id: str = field(default_factory=_new_id)
    conversation: list[tuple[str, str]] = field(default_factory=list)  # style and text
    names: dict[str, str] = field(default_factory=dict)  # what a play has bound
    slow_start: float | None = None  # for the next resume

    @classmethod
    def load(cls, home: Path, session_id: str) -> "Session":
        return cls(**json.loads(session_file(home, session_id).read_text()))

    def fork(self) -> "Session":
        return replace(self, id=_new_id())

    def save(self, home: Path) -> None:
        del self.conversation[:-_KEPT_ENTRIES]
        path = session_file(home, self.id)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(path, json.dumps(asdict(self)))


@dataclass(frozen=True)
class Transcript:
    path: Path | None

    def record(self, kind: str, **facts: object) -> None:
        if self.path:
            entry = {"kind": kind, "at": time.time(), "pid": os.getpid(), **facts}
            with self.path.open("ab", buffering=0) as file:  # one write, so a reader never sees half a line
                file.write(json.dumps(entry).encode() + b"\n")
