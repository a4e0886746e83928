"""Types each message that the server says is due, once the gate opens. docs/delivery.md states the promise."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from maiterm.common import local_wire, wire
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.protocol import AgentState, Hold
from maiterm.host import faults, leftovers, panes, receipts
from maiterm.host.crew import Crew
from maiterm.host.daemon import Host
from maiterm.host.screens import Look
from maiterm.host.tabs import Tab
from maiterm.host.tmux import TmuxFailed
from maiterm.host.typist import Claim, Typist, hold_for

RECEIPT_SECONDS = 30
COPY_MODE_SECONDS = 600
FINISH_SECONDS = 3
# After tmux has refused a paste. Each attempt costs the server several writes.
RETRY_SECONDS = 5
# A hold usually ends soon or lasts long, so the looks thin out.
QUICK_LOOK_SECONDS, SLOW_LOOK_SECONDS, QUICK_FOR_SECONDS = 0.25, 1.0, 20


async def run(host: Host) -> None:
    await Delivery(host).run()


class Delivery:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._typing: set[int] = set()
        self._spent: set[tuple[int, int]] = set()  # attempts that were claimed, and that stale rows still list
        self._holds: dict[tuple[int, int], tuple[str, str]] = {}  # what the server was last told of each attempt
        self._idle_since: dict[str, float] = {}  # by the reference that awaits a receipt
        self._refused: dict[int, tuple[float, str]] = {}  # by tab: when tmux last refused a paste, and its words

    async def run(self) -> None:
        self._host.link.in_flight = self._in_flight
        self._host.local.handle(local_wire.paste, self._paste_for_human)
        async with Crew() as crew:
            for tab_id in (each.id for each in self._host.tabs if _watched(each)):
                crew.ensure(tab_id, partial(self._attend, tab_id))
            async for rows in self._host.link.section(wire.MESSAGES):
                listed = set(map(_attempt, rows))
                self._spent &= listed
                self._holds = {attempt: told for attempt, told in self._holds.items() if attempt in listed}
                for row in rows:
                    crew.ensure(row["tab"], partial(self._attend, row["tab"]))
                    if tab := self._host.tabs.get(row["tab"]):
                        tab.stirred.set()

    def _in_flight(self) -> Iterable[int]:
        return self._typing | {message for tab in self._host.tabs for message, _ in tab.turn.awaited.values()}

    def _waiting(self, tab_id: int) -> list[wire.MessageRow]:
        rows = self._host.link.rows(wire.MESSAGES)
        mine = [row for row in rows if row["tab"] == tab_id and _attempt(row) not in self._spent]
        return sorted(mine, key=lambda row: not row["urgent"])

    async def _attend(self, tab_id: int) -> None:
        """Watch one tab for as long as a message waits to be typed there or confirmed, or is left in its box."""
        began = time.monotonic()
        while True:
            tab = self._host.tabs.get(tab_id)
            if not self._waiting(tab_id) and not (tab and _watched(tab)):
                return
            stirred = tab.stirred if tab else asyncio.Event()
            stirred.clear()
            now = self._host.link.server_now()
            await self._step(tab, [row for row in self._waiting(tab_id) if row["due_at"] <= now])
            pause = QUICK_LOOK_SECONDS if time.monotonic() - began < QUICK_FOR_SECONDS else SLOW_LOOK_SECONDS
            coming = [row["due_at"] for row in self._waiting(tab_id) if row["due_at"] > now]
            with suppress(TimeoutError):
                async with asyncio.timeout(min([pause, *(due - self._host.link.server_now() for due in coming)])):
                    await stirred.wait()

    async def _step(self, tab: Tab | None, due: list[wire.MessageRow]) -> None:
        if tab is None or not tab.running:
            self._say_held(due, Hold.EXITED)
            return
        if not (_watched(tab) or (due and self._host.link.online.is_set())):
            return
        async with tab.lock:
            try:
                look = await self._host.agents.observe(tab)
                self._expect_receipts(tab, look)
                leftovers.review(self._host.link, tab, look)
                await self._offer(tab, look, due)
            except TmuxFailed as failure:
                self._expect_receipts(tab, None)
                self._say_held(due, Hold.TMUX_FAILED if tab.running else Hold.EXITED, failure.message)

    async def _offer(self, tab: Tab, look: Look, due: list[wire.MessageRow]) -> None:
        if due and tab.pane and look.copy_mode and look.quiet_seconds >= COPY_MODE_SECONDS:
            await panes.leave_copy_mode(self._host.tmux, tab.pane)
        if (refused := self._refused.get(tab.id)) and time.monotonic() - refused[0] < RETRY_SECONDS:
            self._say_held(due, Hold.TMUX_FAILED, refused[1])
            return
        try:
            await self._host.agents.follow_keys(tab)
        except Refused as refusal:
            self._say_held(due, Hold.NO_SUBMIT_KEY, refusal.message)
            return
        for row in due:
            if hold := hold_for(tab, look, urgent=row["urgent"], message=row["id"]) or _limit_hold(tab, row):
                release = f"{tab.runtime.label} {tab.version}".strip()  # a new one is the likely cause
                self._say_held([row], hold, release if hold is Hold.UNRECOGNISED else "")
                continue
            try:
                await self._type(tab, row)
                return
            except Refused:
                self._say_held([row], None)  # the server has its own reason, and shows that

    def _say_held(self, rows: list[wire.MessageRow], hold: Hold | None, detail: str = "") -> None:
        for row in rows:
            told = hold or "", detail
            if self._holds.get(_attempt(row), ("", "")) != told:
                self._holds[_attempt(row)] = told
                self._host.link.report(wire.message_held(id=row["id"], reason=told[0], detail=detail))

    async def _type(self, tab: Tab, row: wire.MessageRow, *, submit: bool = True) -> None:
        self._typing.add(row["id"])
        try:
            typist = Typist(self._host, tab, await self._claim(row))
            typing = asyncio.create_task(typist.deliver(submit=submit))
            try:
                await asyncio.shield(typing)
            except asyncio.CancelledError:
                # The host is stopping. A moment more spares the human a message that is stranded in the box.
                with suppress(TimeoutError):
                    async with asyncio.timeout(FINISH_SECONDS):
                        await typing
                raise
            if typist.tmux_refusal:
                self._refused[tab.id] = time.monotonic(), typist.tmux_refusal
        finally:
            self._typing.discard(row["id"])

    async def _claim(self, row: wire.MessageRow) -> Claim:
        link = self._host.link
        if not link.online.is_set() or _attempt(row) in self._spent:
            raise Refused("gone", "That message is no longer waiting, or the server is away.")
        try:
            claimed = await link.request(wire.message_claim(id=row["id"], attempt=row["attempt"]))
        except (Unavailable, asyncio.CancelledError):
            # The server may have committed the claim, and no key has been typed.
            link.report(wire.message_release(id=row["id"], attempt=row["attempt"]))
            raise
        self._spent.add(_attempt(row))
        only_finish = row.get("only_finish", False)
        return Claim(row["id"], row["attempt"], row["urgent"], claimed["text"], claimed["reference"], only_finish)

    def _expect_receipts(self, tab: Tab, look: Look | None) -> None:
        """An agent may queue a message for as long as its turn runs, so only idle time counts against a receipt."""
        now = time.monotonic()
        awaited = {reference for each in self._host.tabs for reference in each.turn.awaited}
        self._idle_since = {reference: since for reference, since in self._idle_since.items() if reference in awaited}
        for reference in list(tab.turn.awaited):
            if tab.agent is not AgentState.IDLE and look:
                self._idle_since.pop(reference, None)
            elif now - self._idle_since.setdefault(reference, now) >= RECEIPT_SECONDS:
                in_box = look is not None and leftovers.in_box(tab.turn.pasted, look)
                detail = receipts.why_silent(tab, reference, RECEIPT_SECONDS, in_box=in_box)
                receipts.give_up(self._host.link, tab, reference, detail)

    async def _paste_for_human(self, *, message: int) -> None:
        """The way out when a new release of an agent draws a screen that its runtime does not know."""
        row = next((row for row in self._host.link.rows(wire.MESSAGES) if row["id"] == message), None)
        if row is None or (tab := self._host.tabs.get(row["tab"])) is None or not tab.running:
            raise Refused("gone", "That message is not waiting for a running agent on this machine.")
        async with tab.lock:
            if hold_for(tab, await self._host.agents.observe(tab), urgent=True) is not Hold.UNRECOGNISED:
                raise Refused("recognised", "The agent's screen is recognised, so the message goes in by itself.")
            await self._type(tab, row, submit=False)


def _limit_hold(tab: Tab, row: wire.MessageRow) -> Hold | None:
    return Hold.USAGE_LIMIT if not row.get("insisted") and faults.at_its_limit(tab) else None


def _watched(tab: Tab) -> bool:
    return bool(tab.turn.awaited or tab.turn.pasted)


def _attempt(row: wire.MessageRow) -> tuple[int, int]:
    return row["id"], row["attempt"]
