"""Typing one claimed message: paste, look again, press Enter once."""

import asyncio
import time
from dataclasses import dataclass, replace

from maiterm.common import wire
from maiterm.common.protocol import HOST_STOPPED, AgentState, Hold
from maiterm.common.text import printable
from maiterm.host import gate, interlock, leftovers, panes
from maiterm.host.daemon import Host
from maiterm.host.runtimes.base import Box
from maiterm.host.screens import Look
from maiterm.host.tabs import Tab
from maiterm.host.tmux import TmuxDied, TmuxFailed, TmuxSilent
from maiterm.host.turns import Pasted

STEP_SECONDS = 0.05
# How long an agent may take to show a paste. A loaded machine or a garbage collection can stall one for seconds.
DRAW_SECONDS = 15
# tmux declines to press Enter on a look that has gone stale, and then it is safe to look again.
STALE_LOOKS = 3

_IN_THE_WAY = {
    Hold.EXITED: "the agent exited",
    Hold.DIALOG: "a dialog opened",
    Hold.STARTING: "the agent started afresh",
    Hold.COPY_MODE: "the terminal was scrolled back",
}


@dataclass(frozen=True)
class Claim:
    message: int
    attempt: int
    urgent: bool
    text: str
    reference: str
    only_finish: bool = False


class Interrupted(Exception):
    """Something unexpected came between the first key and Enter."""


def hold_for(tab: Tab, look: Look, *, urgent: bool, message: int = 0) -> Hold | None:
    """A `message` is not held by its own text."""
    pasted, mid_turn = tab.turn.pasted, urgent and tab.runtime.interlock
    ours = leftovers.in_box(pasted, look)
    if pasted and ours and pasted.message == message:
        look = replace(look, reading=replace(look.reading, box=Box.EMPTY))
    hold = gate.hold(look, tab.turn, mid_turn=mid_turn, marked_at=interlock.marked_at(tab.files), now=time.monotonic())
    if pasted and ours and hold is Hold.DRAFT:
        return Hold.BUSY if pasted.reference in tab.turn.awaited else Hold.LEFT_OVER
    return hold


class Typist:
    def __init__(self, host: Host, tab: Tab, claim: Claim) -> None:
        self.tmux_refusal = ""  # why tmux would not take the first key
        self._host = host
        self._tab = tab
        self._claim = claim
        self._touched = False  # a key may have reached the pane
        self._permit = panes.Permit()

    async def deliver(self, *, submit: bool = True) -> None:
        """However this ends, the server is told once what became of the attempt."""
        try:
            # Held from before the paste, not only before Enter: a tool call between the two would strand the text.
            with interlock.holding(self._tab.files) as held:
                if not held:
                    raise Interrupted
                await (self._paste_and_enter() if submit else self._paste_only())
        except (Interrupted, TmuxFailed) as reason:
            self._give_up(reason.message if isinstance(reason, TmuxFailed) else str(reason))
        except BaseException:
            self._give_up(HOST_STOPPED)
            raise
        else:
            self._host.link.report(wire.message_typed(id=self._claim.message, attempt=self._claim.attempt))

    async def _paste_and_enter(self) -> None:
        tab = self._tab
        look = await self._look()
        if hold_for(tab, look, urgent=self._claim.urgent, message=self._claim.message):
            raise Interrupted
        if self._claim.only_finish and not leftovers.as_it_was_left(tab.turn.pasted, look):
            self._touched = True  # by the attempt before
            raise Interrupted(f"{HOST_STOPPED} Its terminal has changed since, so it was not finished.")
        wakes = tab.agent is AgentState.IDLE
        if tab.turn.pasted and look.reading.box is not Box.EMPTY:  # from the last attempt
            self._touched = True
            await self._paste_rest(tab.turn.pasted, done=look.pieces_pasted)
        else:
            await self._paste()
        for _ in range(STALE_LOOKS):
            await self._wait_until_safe()
            # Before Enter, since the receipt can come back sooner than tmux's own answer.
            tab.turn.awaited[self._claim.reference] = [self._claim.message, self._claim.attempt]
            tab.turn.refusal = ""
            if wakes:
                self._host.agents.set_trouble(tab, "")
                tab.turn.woken_by, tab.turn.failure = self._claim.message, ""
            tab.turn.save(tab.files)
            if await panes.press_enter(self._host.tmux, tab, self._permit):
                return
        raise _left_in_box("the terminal stopped taking keys")

    async def _paste_only(self) -> None:
        await self._look()
        await self._paste()
        raise Interrupted("Pasted at your request. Press Enter in the agent's terminal to send it.")

    async def _look(self) -> Look:
        until = interlock.renew(self._tab.files)
        look = await self._host.agents.observe(self._tab)
        self._permit = panes.Permit(until, look.last_key_at)
        return look

    async def _paste(self) -> None:
        link, tab, claim = self._host.link, self._tab, self._claim
        pieces = tab.runtime.pastes(printable(claim.text).rstrip("\n"))
        leftovers.forget(link, tab)
        # Before the paste, or a host that died just after it would leave a text that the next cannot tell from a draft.
        tab.turn.pasted = pasted = Pasted(claim.message, claim.reference, pieces, self._permit.last_key_at)
        tab.turn.save(tab.files)
        self._touched = True
        try:
            self._touched = await panes.paste(self._host.tmux, tab, pieces[0], self._permit)
        except TmuxFailed as failure:
            self._touched, self.tmux_refusal = isinstance(failure, TmuxSilent | TmuxDied), failure.message
            raise
        finally:
            if not self._touched:
                leftovers.forget(link, tab)
        if not self._touched:
            raise Interrupted
        await self._paste_rest(pasted, done=1)

    async def _paste_rest(self, pasted: Pasted, *, done: int) -> None:
        for number, piece in enumerate(pasted.pieces[done:], done + 1):
            await asyncio.sleep(STEP_SECONDS)
            if self._dialog_may_follow() or time.time() > self._permit.until - 2:
                await self._wait_until_safe()
            if not await panes.paste(self._host.tmux, self._tab, piece, self._permit, number):
                raise _left_in_box("the terminal stopped taking keys")

    async def _wait_until_safe(self) -> None:
        """Return straight after a look that shows the text in the box, and that it has had time to settle there."""
        deadline, drawn = time.monotonic() + DRAW_SECONDS, False
        while time.monotonic() < deadline:
            await asyncio.sleep(self._tab.runtime.enter_delay if drawn else STEP_SECONDS)
            look = await self._look()
            found = gate.obstacle(look, self._tab.turn, now=time.monotonic())
            if look.reading.box is Box.STARTING and found in (None, Hold.STARTING):  # a last step of its start
                drawn = False
                continue
            if found:
                raise _left_in_box(_IN_THE_WAY[found])
            if gate.someone_types(look):
                raise _left_in_box("someone began to type")
            if drawn and look.reading.box is Box.EMPTY:
                raise _left_in_box("the input box was emptied")
            settled, drawn = drawn, look.reading.box is Box.DRAFT
            if settled and drawn and not self._dialog_may_follow():
                return
        raise _left_in_box("the text did not show in the input box")

    def _dialog_may_follow(self) -> bool:
        marked_at = interlock.marked_at(self._tab.files)
        return gate.dialog_may_follow(self._tab.turn, marked_at=marked_at, now=time.monotonic())

    def _give_up(self, detail: str) -> None:
        if self._tab.turn.awaited.pop(self._claim.reference, None):
            self._tab.turn.save(self._tab.files)
        message, attempt = self._claim.message, self._claim.attempt
        if self._touched:
            self._host.link.report(wire.message_unconfirmed(id=message, attempt=attempt, detail=detail))
        else:
            self._host.link.report(wire.message_release(id=message, attempt=attempt))


def _left_in_box(reason: str) -> Interrupted:
    return Interrupted(f"Pasted, but Enter was not pressed: {reason}. The text may still be in the input box.")
