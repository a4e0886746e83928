"""Reports that the server has not answered yet, in order, kept across a restart of the host."""

import asyncio
import json
import logging
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    number: int
    name: str
    args: dict[str, Any]
    answer: asyncio.Future[dict[str, Any]] = field(default_factory=asyncio.Future)


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._filled = asyncio.Event()
        self.waiting = deque(filter(None, map(_read, sorted(folder.glob("*.json")))))
        self._last_number = self.waiting[-1].number if self.waiting else 0

    def add(self, name: str, args: dict[str, Any]) -> Report:
        self._last_number += 1
        report = Report(self._last_number, name, args)
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._path(report).write_text(json.dumps([name, args]))
        except OSError as error:
            logger.warning("Keeping a %s report in memory only: %s", name, error.strerror)
        self.waiting.append(report)
        self._filled.set()
        return report

    async def first(self) -> Report:
        while not self.waiting:
            self._filled.clear()
            await self._filled.wait()
        return self.waiting[0]

    def answer_first(self, result: dict[str, Any]) -> None:
        report = self.waiting.popleft()
        self._path(report).unlink(missing_ok=True)
        report.answer.set_result(result)

    def _path(self, report: Report) -> Path:
        return self._folder / f"{report.number:012}.json"


def _read(path: Path) -> Report | None:
    with suppress(ValueError):
        match json.loads(path.read_text()):
            case [str(name), dict(args)]:
                return Report(int(path.stem), name, args)
    logger.warning("Dropping %s, which is damaged, as by a crash or a full disk.", path.name)
    path.unlink()
    return None
