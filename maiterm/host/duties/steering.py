"""Reads a tab's conversation or screen for its owner, and presses the single keys that they ask for."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from maiterm.common import lookup_wire
from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.host import conversations, dialogs, gate, panes
from maiterm.host.answers import Answers
from maiterm.host.daemon import Host
from maiterm.host.runtimes.base import Box
from maiterm.host.screens import Look
from maiterm.host.tabs import Tab

STALE_SECONDS = 25  # whoever asked has stopped waiting, and the agent has moved on
STEP_SECONDS = 0.2
PERMIT_SECONDS = 5  # how long a look may be acted on
STOP_SECONDS, REDRAW_SECONDS = 5, 2
# Two presses close together open a menu that rewinds the conversation.
APART_SECONDS = 3
CLEAR_KEY = "C-c"


@dataclass
class Interrupted:
    """A tab's last interrupt. Times are on the server's clock."""

    pressed_at: float = 0
    over_at: float = 0
    stopped: bool = False
    click: str = ""


async def run(host: Host) -> None:
    steering, answers = Steering(host), Answers(host.link)
    answers.handle(lookup_wire.conversation, steering.conversation)
    answers.handle(lookup_wire.screen, steering.screen)
    answers.handle(lookup_wire.key, steering.key)
    answers.handle(lookup_wire.interrupt, steering.interrupt)
    await answers.run()


class Steering:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._interrupted: dict[str, Interrupted] = {}  # by the tab's key

    async def conversation(self, *, tab: int) -> lookup_wire.Conversation:
        if (found := self._host.tabs.get(tab)) is None:
            raise Refused("no_session", "Its host has no session for that tab.")
        return await asyncio.to_thread(conversations.read, found)

    async def screen(self, *, tab: int) -> lookup_wire.ScreenText:
        return _as_text(await self._host.agents.observe(self._running(tab)))

    async def key(self, *, tab: int, key: str, digest: str, at: float) -> lookup_wire.ScreenText:
        found = self._running(tab)
        async with found.lock:
            look, permit = await self._look(found, at)
            if dialogs.digest(look.screen) != digest:
                raise Refused("screen_changed", "The screen has changed, so no key was pressed. Look again.")
            if _shows(look) != ("draft" if key == CLEAR_KEY else "dialog"):
                raise Refused("no_dialog", "Keys go only to a dialog, and C-c only to an idle draft. Use Say.")
            await self._press(found, key, permit)
            look = await self._until(found, lambda look: dialogs.digest(look.screen) != digest, REDRAW_SECONDS)
        found.stirred.set()
        return _as_text(look)

    async def interrupt(self, *, tab: int, at: float, click: str = "") -> lookup_wire.Interruption:
        found, now = self._running(tab), self._host.link.server_now
        last = self._interrupted.setdefault(found.key, Interrupted())
        async with found.lock:
            if at < last.over_at or (click and click == last.click):  # it was meant for that same turn
                return {"stopped": last.stopped}
            await asyncio.sleep(min(APART_SECONDS, last.pressed_at + APART_SECONDS - now()))
            _, permit = await self._look(found, at)
            if not await self._in_a_turn(found):
                raise Refused("no_turn", "The agent is not in a turn, so no key was pressed.")
            for key in found.runtime.interrupt_keys:
                await self._press(found, key, permit)
                last.pressed_at, last.click = now(), click
                await asyncio.sleep(STEP_SECONDS)  # or the two would be read as one key
            await self._until(found, lambda _: found.agent is not AgentState.BUSY, STOP_SECONDS)
            last.over_at, last.stopped = now(), found.agent is not AgentState.BUSY
            return {"stopped": last.stopped}

    async def _in_a_turn(self, tab: Tab) -> bool:
        """Just after a hook, a tab counts as busy whatever it shows, so that is waited out."""
        if (lag := gate.LAG_SECONDS - (time.monotonic() - tab.turn.state_at)) > 0:
            await asyncio.sleep(lag)
            await self._host.agents.observe(tab)
        return tab.agent is AgentState.BUSY

    def _running(self, tab_id: int) -> Tab:
        if (tab := self._host.tabs.get(tab_id)) is None or not tab.running:
            raise Refused("exited", "The agent has exited. Say something to it, or reload its tab.")
        return tab

    async def _look(self, tab: Tab, asked_at: float) -> tuple[Look, panes.Permit]:
        if self._host.link.server_now() - asked_at > STALE_SECONDS:
            raise Refused("too_late", "That reached the host too late, so no key was pressed.")
        until = int(time.time() + PERMIT_SECONDS)
        look = await self._host.agents.observe(tab)
        if look.copy_mode and tab.pane and not gate.someone_types(look):
            await panes.leave_copy_mode(self._host.tmux, tab.pane)
        return look, panes.Permit(until, look.last_key_at)

    async def _press(self, tab: Tab, key: str, permit: panes.Permit) -> None:
        if not await panes.press(self._host.tmux, tab, key, permit):
            raise Refused("not_pressed", "No key was pressed: that terminal is in use, or slow. Try again.")

    async def _until(self, tab: Tab, done: Callable[[Look], bool], seconds: float) -> Look:
        deadline = time.monotonic() + seconds
        while True:
            await asyncio.sleep(STEP_SECONDS)
            if done(look := await self._host.agents.observe(tab)) or time.monotonic() > deadline:
                return look


def _shows(look: Look) -> str:
    """An agent may not have set its title yet at a dialog of its start."""
    if look.reading.box is Box.DRAFT:
        return "" if look.reading.busy or look.status is AgentState.BUSY else "draft"
    return "" if look.reading.box is Box.EMPTY or not look.screen.text.strip() else "dialog"


def _as_text(look: Look) -> lookup_wire.ScreenText:
    return {"text": look.screen.text.strip("\n"), "digest": dialogs.digest(look.screen), "shows": _shows(look)}
