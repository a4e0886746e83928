"""Notices each agent's exit, and stops the terminals of tabs that were suspended, archived or closed."""

import asyncio
import time
from functools import partial

from maiterm.common import wire
from maiterm.common.protocol import AgentState
from maiterm.host import environments, gate, panes, processes, starts
from maiterm.host.agents import Ending
from maiterm.host.crew import Crew
from maiterm.host.daemon import Host
from maiterm.host.tabs import Tab

SUMMARY_SECONDS = 10


async def run(host: Host) -> None:
    async with Crew() as crew, asyncio.TaskGroup() as tasks:
        tasks.create_task(_watch_agents(host, crew))
        async for rows in host.link.section(wire.TABS):
            listed = {row["id"]: row for row in rows}
            for tab in host.tabs:
                row = listed.get(tab.id)
                if row is None or (row["state"] != "open" and tab.pane):
                    crew.ensure(f"{row['state'] if row else 'closed'} {tab.key}", partial(_follow_server, host, tab))
            _correct_server(host, rows)


def _correct_server(host: Host, rows: list[wire.TabRow]) -> None:
    """A host that died in the middle of a launch, or a lost record, leaves a tab that only seems to have an agent."""
    alive = {tab.id for tab in host.tabs if tab.record.launch or tab.lock.locked()}
    if alive <= {row["id"] for row in rows}:  # otherwise one of them may be changing its id
        for row in rows:
            if row["runtime"] and row["agent"] != AgentState.EXITED and row["id"] not in alive:
                host.link.report(wire.tab_report(tab=row["id"], agent=AgentState.EXITED))


async def _watch_agents(host: Host, crew: Crew) -> None:
    async for tabs in host.tabs.follow():
        for tab in tabs:
            if tab.record.launch:
                crew.ensure(f"watch {tab.record.launch}", partial(_watch, host, tab, tab.record.launch))


async def _watch(host: Host, tab: Tab, launch: str) -> None:
    async with tab.lock:  # not before the start is complete
        pane = tab.pane
    if tab.record.launch == launch and pane is not None and not pane.dead:
        if tab.environment is None and (inherited := processes.environment_of(pane.pid)):
            # The last host took its copy with it. A restart can still have the caller's own.
            tab.environment = environments.from_caller(inherited, tmux_socket=host.tmux.socket)
        await processes.exited(pane.pid)
    async with tab.lock:
        if tab.record.launch == launch:
            await _report_exit(host, tab)


async def _report_exit(host: Host, tab: Tab) -> None:
    remains = await panes.remains(host.tmux, tab.pane.id, tab.key) if tab.pane else None
    host.agents.hear_spooled_hooks(tab)
    quit = remains is not None and (remains.quit or (not remains.signal and _never_began(tab)))
    detail = f"The agent {remains}." if remains else "The agent's terminal is gone."
    stopped = tab.record.stopped == tab.record.launch
    host.agents.note_exit(tab)
    output, code = (remains.output, remains.code) if remains else ("", 1)
    if remains is None:
        await host.agents.remove_terminal(tab)
    answer = await host.link.report_and_wait(
        wire.tab_exited(tab=tab.id, quit=quit, detail=detail, stopped=stopped), seconds=SUMMARY_SECONDS
    )
    host.agents.note_ending(tab, Ending(answer.get("summary") or detail, output, code))
    if answer.get("closed"):
        await host.agents.discard(tab)
        await starts.tidy_after(host, tab)


def _never_began(tab: Tab) -> bool:
    """A mistyped flag should not leave a tab behind."""
    turn = tab.turn
    return tab.new and not (turn.up or turn.state_at) and time.monotonic() - turn.launched_at < gate.START_SECONDS


async def _follow_server(host: Host, tab: Tab) -> None:
    async with tab.lock:
        rows = host.link.rows(wire.TABS)
        row = next((row for row in rows if row["id"] == tab.id), None)
        if rows is tab.outdated_rows or (row and row["state"] == "open") or host.tabs.by_key(tab.key) is None:
            return
        if row is None and (heir := _took_over(host, tab, rows)):
            await host.agents.take_over(tab, heir)
            return
        if tab.running:
            host.agents.note_ending(tab, Ending(f"Tab {tab.id} was {row['state'] if row else 'closed'}."))
        if row is None:
            await host.agents.discard(tab)
            await starts.tidy_after(host, tab)
            return
        await host.agents.stop(tab)
        host.link.report(wire.tab_report(tab=tab.id, agent=AgentState.EXITED))
        await host.agents.remove_terminal(tab)


def _took_over(host: Host, tab: Tab, rows: list[wire.TabRow]) -> int | None:
    """The tab that this one has turned into by resuming its session, should the server's word of it be lost."""
    for row in rows:
        other = host.tabs.get(row["id"])
        same_session = tab.running and tab.record.session_id and row["session_id"] == tab.record.session_id
        if same_session and row["state"] == "open" and not (other and other.running):
            return row["id"]
    return None
