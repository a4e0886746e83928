"""Answering the server's lookups. Each runs by itself, so a slow one holds up no other."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from maiterm.common import wire
from maiterm.common.declarations import HostLookup
from maiterm.common.errors import Refused
from maiterm.host.link import Link

logger = logging.getLogger(__name__)

_PART_BYTES = 256 * 1024  # Daphne takes frames of 1 MB, and quoting can double a part

P = ParamSpec("P")
R = TypeVar("R", bound=Mapping[str, Any])


class Answers:
    """A duty makes one, names the lookups that it answers, and runs it."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._handlers: dict[str, Callable[..., Awaitable[Mapping[str, Any]]]] = {}

    def handle(self, lookup: HostLookup[P, R], handler: Callable[P, Awaitable[R]]) -> None:
        """A `Refused` that the handler raises is raised to whoever asked."""
        self._handlers[lookup.name] = handler

    async def run(self) -> None:
        begun: set[int] = set()
        async with asyncio.TaskGroup() as group:
            async for rows in self._link.section(wire.LOOKUPS):
                for row in rows:
                    if row["kind"] in self._handlers and row["id"] not in begun:
                        group.create_task(self._answer(row))
                begun = {row["id"] for row in rows}

    async def _answer(self, row: wire.LookupRow) -> None:
        try:
            answer = dict(await self._handlers[row["kind"]](**row["arguments"]))
        except Refused as refusal:
            answer = {"problem": refusal.message, "code": refusal.code}
        except Exception:
            logger.exception("Could not answer %s", row["kind"])
            answer = {"problem": "The host failed. Its log has the cause."}
        with suppress(Refused):  # not spooled: whoever asked waits only for seconds
            for frame in _frames(answer):
                await self._link.request(wire.lookup_answer(id=row["id"], answer=frame))


def _frames(answer: dict[str, Any]) -> list[dict[str, Any]]:
    if len(text := json.dumps(answer)) <= _PART_BYTES:
        return [answer]
    starts = range(0, len(text), _PART_BYTES)
    return [{"part": text[start : start + _PART_BYTES], "more": start != starts[-1]} for start in starts]
