"""Keeps every tab's line current from one subscription. Nothing is fetched until a change concerns a tab."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from maiterm.common.client import Client
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.protocol import AGENT_WORDS, Hold
from maiterm.host import changes, side_panes
from maiterm.host.daemon import Host
from maiterm.host.duties.status_line import bindings, drawing
from maiterm.host.duties.status_line.credential import Credential
from maiterm.host.link import Row
from maiterm.host.tabs import Tab
from maiterm.host.terminal_preferences import TerminalPreferences
from maiterm.host.tmux import TmuxFailed

logger = logging.getLogger(__name__)

# A picker or a pager is also a screen that no runtime knows, but it is soon closed.
UNRECOGNISED_SECONDS = 10
_GATHER_SECONDS = 0.05
_RETRY_SECONDS = 2
_STATE_SECONDS = 1
# After a round of fetches the lines rest several times as long, so that they leave a busy server to the agents.
_REST_FACTOR, _LONGEST_REST_SECONDS = 5, 10
_CONCERNING_ALL = (changes.OPENED, "reset", "preferences")


@dataclass(frozen=True)
class Held:
    message: int
    since: float


class Lines:
    def __init__(self, host: Host, credential: Credential) -> None:
        self.unrecognised: dict[str, Held] = {}  # by the tab's key, like all below
        self._host = host
        self._credential = credential
        self._preferences = TerminalPreferences.load(host.home)
        self._away = False
        self._drawn: dict[str, drawing.Line] = {}
        self._stalls: dict[str, tuple[str, float]] = {}  # the status of a stalled tab, and since when
        self._states: dict[str, dict[str, str]] = {}
        self._stale: set[str] = set()
        self._stirred = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._follow_terminals())
            tasks.create_task(self._follow_changes())
            tasks.create_task(self._redraw())
            tasks.create_task(self._draw_states())

    async def configure(self) -> None:
        """Read the preferences again, and apply them to every tab."""
        self._preferences = TerminalPreferences.load(self._host.home)
        await self._set_up_tmux()
        self._mark(*(tab.key for tab in self._host.tabs))

    async def mark_away(self, away: bool) -> None:
        self._away = away
        if any(tab.pane for tab in self._host.tabs):
            await self._host.tmux.run("set-option", "-g", drawing.AWAY_OPTION, str(int(away)))

    def offers_paste(self, tab: Tab) -> bool:
        held = self.unrecognised.get(tab.key)
        return held is not None and time.monotonic() - held.since >= UNRECOGNISED_SECONDS

    def _mark(self, *keys: str) -> None:
        self._stale.update(keys)
        self._stirred.set()

    async def _set_up_tmux(self) -> None:
        if any(tab.pane for tab in self._host.tabs):
            await bindings.apply(self._host.tmux, self._host.home, self._preferences)
            await self.mark_away(self._away)

    async def _follow_terminals(self) -> None:
        """The tmux server ends with its last tab, so any new pane may be in one that knows nothing of us."""
        known: dict[str, tuple[int, int]] = {}
        async for tabs in self._host.tabs.follow():
            present = {tab.key: (tab.id, tab.pane.pid) for tab in tabs if tab.pane}
            new = [tab for tab in tabs if tab.key in present and present[tab.key] != known.get(tab.key)]
            known = present
            self._drawn = {key: line for key, line in self._drawn.items() if key in present}
            self.unrecognised = {key: held for key, held in self.unrecognised.items() if key in present}
            if new:
                with suppress(TmuxFailed):
                    await self._set_up_tmux()
            for tab in new:
                self._drawn.pop(tab.key, None)
                self._states.pop(tab.key, None)
                self._mark(tab.key)
                with suppress(TmuxFailed):
                    await side_panes.renew(self._host.tmux, tab)

    async def _follow_changes(self) -> None:
        async for event in changes.follow(self._credential.checked_client):
            if event["kind"] in (changes.OPENED, changes.LOST) and self._away != (event["kind"] == changes.LOST):
                with suppress(TmuxFailed):
                    await self.mark_away(not self._away)
            if event["kind"] in _CONCERNING_ALL:
                self._mark(*(tab.key for tab in self._host.tabs))
            elif _shows(event) and (tab := self._host.tabs.get(event["tab"])):
                self._mark(tab.key)

    async def _redraw(self) -> None:
        while True:
            await self._stirred.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            self._stirred.clear()
            stale, self._stale, began = self._stale, set(), time.monotonic()
            for tab in filter(None, map(self._host.tabs.by_key, stale)):
                try:
                    await self._draw(tab)
                except Refused as refusal:
                    logger.info("Tab %s keeps its old status line: %s", tab.id, refusal)
                    # While the stream is lost there is no need: it marks every tab when it opens again.
                    if isinstance(refusal, Unavailable) and not (self._away or isinstance(refusal, TmuxFailed)):
                        asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._mark, tab.key)
            await asyncio.sleep(min(_REST_FACTOR * (time.monotonic() - began), _LONGEST_REST_SECONDS))

    async def _draw(self, tab: Tab) -> None:
        if tab.pane is None:
            return
        row, due = await asyncio.to_thread(_fetch, await self._credential.client(), tab.id)
        self._note_unrecognised(tab, due)
        self._stalls.pop(tab.key, None)
        if row.get("stall"):
            self._stalls[tab.key] = row["status"], datetime.fromisoformat(row["since"]).timestamp()
        agent = f"{tab.runtime.label} {row['runtime_version']}" if self.offers_paste(tab) else ""
        line = drawing.line(row, self._preferences, unrecognised=agent)
        if line != self._drawn.get(tab.key):
            self._drawn[tab.key] = line
            await self._set(tab, line.options)

    async def _draw_states(self) -> None:
        """From what the host knows itself, so that a turn's start and end cost the server nothing."""
        while True:
            await asyncio.sleep(_STATE_SECONDS)
            drawn, self._states = self._states, {tab.key: self._state(tab) for tab in self._host.tabs if tab.pane}
            for tab in self._host.tabs:
                if (options := self._states.get(tab.key)) and options != drawn.get(tab.key):
                    with suppress(TmuxFailed):
                        await self._set(tab, options)

    def _state(self, tab: Tab) -> dict[str, str]:
        status, since = self._stalls.get(tab.key) or (AGENT_WORDS[tab.agent], tab.turn.entered_on)
        return drawing.state_options(status, since, unread=bool(tab.turn.unread_at) and tab.key not in self._stalls)

    async def _set(self, tab: Tab, options: dict[str, str]) -> None:
        target = f"={tab.session}:"
        await self._host.tmux.batch(*(["set-option", "-t", target, *option] for option in options.items()))

    def _note_unrecognised(self, tab: Tab, due: list[Row]) -> None:
        before = self.unrecognised.pop(tab.key, None)
        if held := [message["id"] for message in due if message["hold"] == Hold.UNRECOGNISED]:
            self.unrecognised[tab.key] = Held(min(held), before.since if before else time.monotonic())
            if before is None:
                asyncio.get_running_loop().call_later(UNRECOGNISED_SECONDS, self._mark, tab.key)


def _shows(event: changes.Event) -> bool:
    """Working agents edit tasks and change state all day, and the line fetches neither."""
    if not event.get("tab"):
        return False
    return event["kind"] not in ("task", "shift") and event["action"] not in ("reported", "read")


def _fetch(client: Client, tab_id: int) -> tuple[Row, list[Row]]:
    return client.get(f"tabs/{tab_id}/"), client.get("messages/", tab=tab_id, state="due")["results"]
