"""The change log as a WebSocket stream: one project from a cursor, or all that the operator can see from now."""

import asyncio
import json
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from django.contrib.auth.models import User

from maiterm.common.errors import Invalid
from maiterm.common.text import parse_id
from maiterm.core import wakeups
from maiterm.core.access import visible_projects
from maiterm.core.database import in_thread
from maiterm.core.models import Counter
from maiterm.core.queries import changes
from maiterm.core.queries.projects import project_for
from maiterm.core.web.sockets import OperatorSocket

T = TypeVar("T")
_reads: dict[Hashable, asyncio.Future[Any]] = {}


def _encoded_page(counter_id: int, cursor: int) -> list[tuple[int, str]]:
    return [(event["cursor"], json.dumps(event)) for event in changes.changes_since(counter_id, cursor)]


class ChangesConsumer(OperatorSocket):
    for_answerers = True  # who learn only that something has changed

    def admit(self, user: User) -> None:
        self.project_id, since = self._number("project"), self._number("since")
        if since is not None and self.project_id is None:
            raise Invalid("invalid", "A cursor belongs to one project. Give project with since.")
        # Read before the socket opens, so that a client that fetches on open misses nothing.
        self.cursors = changes.cursors(self._visible_logs(user))
        if self.project_id is not None and since is not None:
            self.cursors[self.project_id] = since

    def recheck(self, user: User) -> dict[int, int]:
        return changes.cursors(self._visible_logs(user))

    async def rechecked(self, result: dict[int, int]) -> None:
        for counter_id in result.keys() - self.cursors.keys():
            await self.send(json.dumps(changes.reset_event(counter_id, result[counter_id])))
        self.cursors = {counter_id: self.cursors.get(counter_id, newest) for counter_id, newest in result.items()}
        self.listener.topics |= self.topics()

    def topics(self) -> set[str]:
        return {wakeups.log_topic(counter_id) for counter_id in self.cursors}

    async def woken(self, topics: set[str]) -> None:
        behind = [counter_id for counter_id in self.cursors if wakeups.log_topic(counter_id) in topics]
        if wakeups.TIMER in topics:
            newest = await self._shared(changes.cursors, tuple(self.cursors))
            behind = [counter_id for counter_id, cursor in self.cursors.items() if cursor != newest[counter_id]]
        for counter_id in behind:
            await self._catch_up(counter_id)

    async def _catch_up(self, counter_id: int) -> None:
        while True:
            page = await self._shared(_encoded_page, counter_id, self.cursors[counter_id])
            for self.cursors[counter_id], text in page:
                await self.send('{"kind": "changed"}' if self.answerer else text)
            if len(page) < changes.PAGE:
                return

    async def _shared(self, read: Callable[..., T], *args: Hashable) -> T:
        """Sockets that one hint woke, and that are at the same place in a log, make one query between them."""
        key = (self.listener.relay, self.listener.relay.generation, read, args)
        if key not in _reads:
            _reads[key] = asyncio.ensure_future(in_thread(read, *args))
            _reads[key].add_done_callback(lambda _: _reads.pop(key))
        result: T = await asyncio.shield(_reads[key])
        return result

    def _visible_logs(self, user: User) -> list[int]:
        if self.project_id is not None:
            return [project_for(user, self.project_id).pk]
        return [Counter.INSTALLATION, *visible_projects(user).values_list("pk", flat=True)]

    def _number(self, name: str) -> int | None:
        given = self.parameter(name)
        if given and parse_id(given) is None:
            raise Invalid("invalid", f"{name} must be a whole number.")
        return parse_id(given)
