"""All that the panel reads and writes. Text is made printable here, once, before any widget sees it."""

import asyncio
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from maiterm.cli.output import Row
from maiterm.common import local_wire
from maiterm.common.client import Client
from maiterm.common.home import Home
from maiterm.common.text import printable
from maiterm.host.local import ask_host

TASKS, FOLLOW_UPS = "tasks", "follow-ups"
MOST_ROWS = 200
_ANSWER_SECONDS = 15  # keys wait while a write does


@dataclass(frozen=True)
class Snapshot:
    view: str  # TASKS, FOLLOW_UPS, or the key of a collapsed count
    tab: Row
    board: Row
    decisions: list[Row]
    rows: list[Row]  # the follow-ups, or the tasks behind the count

    def waiting(self, *kinds: str) -> list[Row]:
        return [decision for decision in self.decisions if decision["kind"] in kinds]


class Source:
    def __init__(self, home: Home, key: str) -> None:
        self._home = home
        self._key = key
        self.tab = 0

    async def client(self) -> Client:
        """Asked anew each time: a new host has a new token, and a tab that takes over a session gets another id."""
        given = await ask_host(self._home, local_wire.panel_credential(key=self._key))
        self.tab = given["tab"]
        return Client(given["url"], given["token"], timeout=_ANSWER_SECONDS)

    async def call(self, method: str, path: str, /, **body: object) -> Any:
        return harmless(await asyncio.to_thread(getattr(await self.client(), method), path, **body))

    async def perform(self, action: Row, text: str) -> Any:
        return harmless(await asyncio.to_thread((await self.client()).perform, action, text))

    async def snapshot(self, view: str) -> Snapshot:
        return await asyncio.to_thread(self._fetch, await self.client(), view)

    def _fetch(self, client: Client, view: str) -> Snapshot:
        tab, board = client.get(f"tabs/{self.tab}/"), client.get(f"tabs/{self.tab}/panel/")
        decisions = list(client.pages("decisions/", tab=self.tab))
        rows = list(client.pages(f"tabs/{self.tab}/follow-ups/")) if view == FOLLOW_UPS else []
        for address in (urlsplit(count["url"]) for count in board["counts"] if count["key"] == view):
            path = address.path.rpartition("/api/v1/")[2]
            rows = list(islice(client.pages(path, **dict(parse_qsl(address.query))), MOST_ROWS))
        return Snapshot(view, *harmless([tab, board, decisions, rows]))


def harmless(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        # A body is sent back, not shown.
        return {name: each if name == "body" else harmless(each) for name, each in value.items()}
    return list(map(harmless, value)) if isinstance(value, list) else value
