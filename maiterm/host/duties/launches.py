"""Carries out the server's requests to start an agent: a new one, a reload, a wake, a fork, and a restart."""

import asyncio
import time
from functools import partial

from maiterm.common import wire
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.protocol import AgentState
from maiterm.common.text import shorten
from maiterm.host import gate, restarts, starts
from maiterm.host.crew import Crew
from maiterm.host.daemon import Host
from maiterm.host.runtimes.screen import Screen
from maiterm.host.tabs import Tab

# After a reboot or a night's sleep many come due at once, and an agent's start takes a core for seconds.
STAGGER_SECONDS = 2
# Agents that start closer than this also finish closer than their merges and their successors' starts can follow.
LEAST_STAGGER_SECONDS = 1
# Each check of a held restart may start a login shell, so they thin out.
FIRST_HELD_SECONDS, LONGEST_HELD_SECONDS = 1.0, 30.0
OFFLINE_SECONDS = 0.5


async def run(host: Host) -> None:
    launches = Launches(host)
    async with Crew() as crew:
        crew.ensure("orphans", partial(launches.take_over, crew))
        async for rows in host.link.section(wire.LAUNCHES):
            for row in rows:
                see_through = launches.in_its_turn if row["reason"] == "start" else launches.see_through
                crew.ensure(f"launch {row['id']}", partial(see_through, row))


class Launches:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._next_slot = 0.0
        self._last_start: asyncio.Event | None = None  # set when the one after it may begin
        self._unsure: set[int] = set()  # claims whose answer was lost
        self._own: set[int] = set()  # claims that this process has made, or taken over

    async def take_over(self, crew: Crew) -> None:
        """A host that was killed leaves its claims open, and each keeps its tab from another launch."""
        async for rows in self._host.link.section(wire.CLAIMED_LAUNCHES):
            for row in (row for row in rows if row["id"] not in self._own):
                self._own.add(row["id"])
                crew.ensure(f"orphan {row['id']}", partial(self._settle, row))

    async def _settle(self, row: wire.LaunchRow) -> None:
        if (tab := self._host.tabs.get(row["tab"])) and tab.running and await _comes_up(tab):
            await self._report_outcome(row, tab, "")
        else:
            self._host.link.report(wire.launch_lost(id=row["id"], detail="Its host was stopped meanwhile."))

    async def in_its_turn(self, row: wire.LaunchRow) -> None:
        """A new agent starts once the one before it is up, or has had its time.

        Agents that start together share the cores, so each is as late as the last. With tasks of like length they then
        finish together too, and a shift stays in step all night.
        """
        ahead, own = self._last_start, asyncio.Event()
        self._last_start, loop, began = own, asyncio.get_running_loop(), 0.0
        try:
            if ahead:
                await ahead.wait()
            began = loop.time()
            loop.call_at(began + STAGGER_SECONDS, own.set)
            await self.see_through(row)
        finally:
            loop.call_at(began + LEAST_STAGGER_SECONDS, own.set)

    async def see_through(self, row: wire.LaunchRow) -> None:
        told, pause = "", FIRST_HELD_SECONDS
        while any(listed["id"] == row["id"] for listed in self._host.link.rows(wire.LAUNCHES)):
            try:
                await self._attempt(row)
                return
            except restarts.Held as held:
                if held.message != told:
                    told = held.message
                    self._host.link.report(wire.launch_held(id=row["id"], detail=told))
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, LONGEST_HELD_SECONDS)
            except Unavailable:
                await asyncio.sleep(OFFLINE_SECONDS)
            except Refused as refusal:
                if await self._claim(row):
                    self._done(row, ok=False, detail=refusal.message)
                return
        self._disown(row)

    async def _attempt(self, row: wire.LaunchRow) -> None:
        unattended = row["reason"] == "restart"
        tab, source = await self._tabs_of(row)
        if unattended and not tab.running:
            await restarts.prepare(self._host, tab, source=source, unattended=True)  # one that holds takes no slot
            await self._wait_for_slot()
        async with tab.lock:
            if self._host.tabs.get(row["tab"]) is not tab:
                raise Unavailable("taken_over", "The session was resumed by hand meanwhile.")
            needed = row["reason"] == "reload" or not tab.running
            restart = await restarts.prepare(self._host, tab, source=source, unattended=unattended) if needed else None
            if not await self._claim(row):
                return
            if restart is None:
                self._done(row, ok=True, detail="The agent was already running.")
                return
            tab.outdated_rows = self._host.link.rows(wire.TABS)
            try:
                await restarts.carry_out(self._host, tab, restart)
            except Refused as refusal:
                self._done(row, ok=False, detail=refusal.message)
                return
        await self._report_outcome(row, tab, "" if row["reason"] == "start" else restart.note)

    async def _tabs_of(self, row: wire.LaunchRow) -> tuple[Tab, Tab]:
        if row["reason"] == "start":
            tab = self._host.tabs.get(row["tab"]) or await starts.from_recipe(self._host, row)
            return tab, tab
        source = await self._recorded(row["source"] or row["tab"])
        if not row["source"]:
            return source, source
        return self._host.tabs.get(row["tab"]) or await restarts.branch_off(self._host, source, row["tab"]), source

    async def _recorded(self, tab_id: int) -> Tab:
        if tab := self._host.tabs.get(tab_id):
            return tab
        for row in await anext(self._host.link.section(wire.TABS)):
            if row["id"] == tab_id and row["runtime"]:
                return await restarts.rebuild(self._host, row)
        raise Refused("gone", f"Tab {tab_id} has no terminal on this machine.")

    async def _wait_for_slot(self) -> None:
        """Restarts queue apart from new agents, or after a reboot a new one would wait behind them all."""
        now = time.monotonic()
        slot = max(now, self._next_slot)
        self._next_slot = slot + STAGGER_SECONDS
        await asyncio.sleep(slot - now)

    async def _claim(self, row: wire.LaunchRow) -> bool:
        self._own.add(row["id"])
        try:
            await self._host.link.request(wire.launch_claim(id=row["id"]))
        except Unavailable:
            self._unsure.add(row["id"])
            raise
        except Refused:
            self._disown(row)
            return False
        self._unsure.discard(row["id"])
        return True

    def _disown(self, row: wire.LaunchRow) -> None:
        if row["id"] in self._unsure:
            self._unsure.discard(row["id"])
            detail = "The link to the server broke, and the agent was not started."
            self._host.link.report(wire.launch_lost(id=row["id"], detail=detail))

    async def _report_outcome(self, row: wire.LaunchRow, tab: Tab, note: str) -> None:
        if await _comes_up(tab):
            waiting = "The agent is waiting at a dialog." if tab.agent is AgentState.DIALOG else ""
            self._done(row, ok=True, detail=f"{note} {waiting}".strip())
            return
        async with tab.lock:
            ending = self._host.agents.endings.get(tab.key)
        last_words = shorten(Screen(ending.output, 0, 0, False, "").text[-1000:], 300) if ending else ""
        self._done(row, ok=False, detail=f"The agent exited as it started. {last_words}".strip())

    def _done(self, row: wire.LaunchRow, *, ok: bool, detail: str) -> None:
        self._host.link.report(wire.launch_done(id=row["id"], ok=ok, detail=detail))


async def _comes_up(tab: Tab) -> bool:
    launch, deadline = tab.record.launch, time.monotonic() + 2 * gate.START_SECONDS
    while tab.record.launch == launch and tab.agent is AgentState.STARTING and time.monotonic() < deadline:
        await tab.states.wait(1)
    return bool(tab.record.launch)
