"""Keeps each agent's state true where hooks say nothing: while it starts, and after Esc, a denial or an API error.

An idle agent's screen is not read here. It can only leave that state through a prompt, and every runtime reports those.
"""

import asyncio
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from maiterm.common import wire
from maiterm.common.protocol import AgentState
from maiterm.host import places, repository, screens
from maiterm.host.crew import Crew
from maiterm.host.daemon import Host
from maiterm.host.tabs import Tab
from maiterm.host.tmux import TmuxFailed

WORKING_SECONDS = 3
REDRAW_SECONDS = 0.5
_PAUSES = {AgentState.STARTING: 0.2, AgentState.IDLE: 0}
# Someone who is at the terminal answers a dialog sooner than this, and needs no notification.
DIALOG_SECONDS = 5
AT_A_DIALOG = "The agent is waiting at a dialog in its terminal."

Versions = dict[tuple[str, float], asyncio.Task[str]]


async def run(host: Host) -> None:
    versions: Versions = {}
    async with Crew() as crew:
        async for tabs in host.tabs.follow():
            for tab in tabs:
                if tab.running:
                    crew.ensure(f"state {tab.record.launch}", partial(_attend, host, tab, tab.record.launch, versions))


async def _attend(host: Host, tab: Tab, launch: str, versions: Versions) -> None:
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_tell_version(host, tab, versions))
        tasks.create_task(places.follow(host.link, tab, launch))
        await _follow(host, tab, launch)


async def _follow(host: Host, tab: Tab, launch: str) -> None:
    branch = None
    if tab.states.value is None:  # adopted from the last host, and not yet looked at
        tab.states.set(AgentState.EXITED)
    async for _ in tab.states.follow():
        while tab.record.launch == launch and tab.agent is not AgentState.IDLE:
            await _check(host, tab)
            _review_trouble(host, tab)
            await tab.states.wait(_PAUSES.get(tab.agent, WORKING_SECONDS))
        if tab.turn.state_at:  # some agents tell of an API error on the screen alone
            await tab.states.wait(REDRAW_SECONDS)
            await _check(host, tab)
        if tab.record.launch != launch:
            return
        _review_trouble(host, tab)
        if (current := await asyncio.to_thread(repository.branch, Path(tab.record.working_folder))) != branch:
            branch = current
            host.link.report(wire.tab_report(tab=tab.id, branch=branch))


async def _check(host: Host, tab: Tab) -> None:
    if tab.agent is AgentState.BUSY:
        just_heard = time.monotonic() - tab.turn.state_at < WORKING_SECONDS / 2
        if just_heard or (screens.status(tab) is AgentState.BUSY and not tab.turn.background):
            return
    with suppress(TmuxFailed):
        await host.agents.observe(tab)


def _review_trouble(host: Host, tab: Tab) -> None:
    """Nobody may be watching a turn that a message began, so the server is told if it stops short."""
    turn = tab.turn
    halt = host.agents.halts.review(tab)  # first, so that the server shows one card for both
    if not turn.woken_by:
        return
    if turn.failure and not halt:
        return
    if turn.failure:
        host.agents.set_trouble(tab, f"The turn ended in an API error: {turn.failure}")
    elif tab.agent is AgentState.DIALOG and time.monotonic() - tab.agent_since >= DIALOG_SECONDS and halt:
        host.agents.set_trouble(tab, AT_A_DIALOG)
    else:
        prompted_anew = turn.trouble not in ("", AT_A_DIALOG)
        host.agents.set_trouble(tab, "")
        if prompted_anew or (tab.agent is AgentState.IDLE and not turn.awaited):
            turn.woken_by = 0


async def _tell_version(host: Host, tab: Tab, versions: Versions) -> None:
    """Asking starts the program a second time, so it waits for the real start, and is done once for each build."""
    async for state in tab.states.follow():
        if state is not AgentState.STARTING:
            break
    with suppress(OSError):
        build = tab.record.executable, Path(tab.record.executable).stat().st_mtime
        if build not in versions:
            asking = asyncio.to_thread(tab.runtime.version, tab.record.executable, tab.record.variables)
            versions[build] = asyncio.create_task(asking)
        tab.version = await asyncio.shield(versions[build])
        host.link.report(wire.tab_report(tab=tab.id, version=tab.version, can_fork=tab.runtime.can_fork))
