"""Times the agents that have work, and notices who has read a finished turn.

One question to tmux covers every tab. A screen is read only when it has changed.
"""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from maiterm.common import wire
from maiterm.common.protocol import AgentState
from maiterm.common.stalls import Cause
from maiterm.host import conversations, faults
from maiterm.host.daemon import Host
from maiterm.host.tabs import AGENT_OPTION, Tab
from maiterm.host.tmux import TmuxFailed

logger = logging.getLogger(__name__)

TICK_SECONDS = 2
LOOK_SECONDS = 5  # between looks at a screen that keeps changing
STOPPED_SECONDS = 10  # a tick this late means that the host itself was not running
AT_HAND_SECONDS = 60  # someone who typed this recently, and is still attached, sees a turn end
_REPLY_CHARACTERS = 1500
_FORMAT = f"#{{{AGENT_OPTION}}} #{{window_activity}} #{{session_activity}} #{{session_attached}}"


@dataclass(frozen=True)
class Activity:
    output_at: int
    key_at: int
    attached: int


async def run(host: Host) -> None:
    while True:
        began = time.monotonic()
        await asyncio.sleep(TICK_SECONDS)
        tabs = [tab for tab in host.tabs if tab.running]
        if (lost := time.monotonic() - began - TICK_SECONDS) > STOPPED_SECONDS:
            _forgive(tabs, lost)
        if patience := host.agents.halts.patience:
            _note_tasks(tabs, set(patience["active"]))
        if watched := [tab for tab in tabs if tab.turn.unread_at or _has_work(tab)]:
            with suppress(TmuxFailed):
                activity = await _activity(host)
                for tab in watched:
                    if tab.key in activity:
                        await _review(host, tab, activity[tab.key])


def _forgive(tabs: list[Tab], seconds: float) -> None:
    """A paused virtual machine, unlike a sleeping laptop, may keep its monotonic clock running."""
    for tab in tabs:
        if not tab.turn.halted:
            tab.turn.moved_at = min(tab.turn.moved_at + seconds, time.monotonic())


def _note_tasks(tabs: list[Tab], active: set[int]) -> None:
    for tab in tabs:
        if (tab.id in active) != bool(tab.turn.active_at):
            tab.turn.active_at = time.monotonic() if tab.id in active else 0
            tab.turn.save(tab.files)


def _has_work(tab: Tab) -> bool:
    turn = tab.turn
    unsettled = not turn.up or time.monotonic() - turn.entered_at < faults.LOG_SECONDS  # an error may yet be logged
    return bool(tab.agent is not AgentState.IDLE or turn.active_at or turn.halted or turn.fault or unsettled)


async def _activity(host: Host) -> dict[str, Activity]:
    lines = (line.split(" ") for line in (await host.tmux.run("list-panes", "-a", "-F", _FORMAT)).splitlines())
    return {key: Activity(*map(int, numbers)) for key, *numbers in lines if key}


async def _review(host: Host, tab: Tab, activity: Activity) -> None:
    turn, halts = tab.turn, host.agents.halts
    if turn.unread_at and activity.key_at >= turn.unread_at - AT_HAND_SECONDS * bool(activity.attached):
        turn.unread_at = 0
        turn.save(tab.files)
        host.link.report(wire.tab_read(tab=tab.id))
    if not _has_work(tab):
        return
    about_to_tell = (halt := halts.of(tab)) is not None and halts.is_news(tab, halt)
    if about_to_tell or _needs_a_look(host, tab, activity):
        with suppress(TmuxFailed):
            await host.agents.observe(tab)
    if (halt := halts.review(tab)) and halt.cause is Cause.IDLE and halts.is_news(tab, halt):
        reply = await asyncio.to_thread(_last_reply, tab)
        if halts.of(tab) == halt:
            halts.tell(tab, halt, reply=reply)


def _needs_a_look(host: Host, tab: Tab, activity: Activity) -> bool:
    turn, now = tab.turn, time.monotonic()
    if (sight := host.agents.sights.of(tab)) is None:
        return True
    if tab.agent is AgentState.DIALOG or turn.unknown_screen:
        return not turn.halted or activity.output_at >= sight.second
    changed = max(activity.output_at, activity.key_at) >= sight.second
    return changed and now - max(sight.at, turn.state_at) >= LOOK_SECONDS * (tab.agent is AgentState.BUSY)


def _last_reply(tab: Tab) -> str:
    try:
        turns = conversations.read(tab)["turns"]
    except Exception:  # the log is the agent's, and the runtime may be a user's
        logger.exception("The %s runtime could not read a conversation.", tab.record.runtime)
        return ""
    reply = turns[-1]["reply"].strip() if turns else ""
    return reply if len(reply) <= _REPLY_CHARACTERS else f"…{reply[-_REPLY_CHARACTERS:]}"
