"""The host's half of `maiterm run` and `maiterm attach`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from maiterm.common import local_wire, wire
from maiterm.common.choosing import choose_tab
from maiterm.common.errors import NotFound, Refused, Unavailable
from maiterm.host import environments, panes, processes, recipes, repository, restarts, starts
from maiterm.host.agents import Ending, mcp_url
from maiterm.host.daemon import Host
from maiterm.host.local import given
from maiterm.host.records import Record
from maiterm.host.runtimes.registry import find_runtime
from maiterm.host.tabs import Tab

ONLINE_SECONDS = 30
BRIEF_SECONDS = 3
ENDING_SECONDS = 20


async def run(host: Host) -> None:
    host.local.handle(local_wire.plan, host.agents.hand_over_plan)
    host.local.handle(local_wire.run, given(host, _open_tab))
    host.local.handle(local_wire.connect, given(host, _open_tab_without_terminal))
    host.local.handle(local_wire.attach, given(host, _find_terminal))
    host.local.handle(local_wire.ending, given(host, _ending))


async def _open_tab(
    host: Host,
    *,
    runtime: str,
    arguments: Sequence[str],
    name: str,
    project: str,
    folder: str,
    environment: dict[str, str],
    umask: int,
    size: list[int] | None,
    worktree: str = "",
) -> local_wire.Started:
    agent = find_runtime(host.home, runtime)
    environment = environments.from_caller(environment, tmux_socket=host.tmux.socket)
    executable, split = agent.find(environment), agent.split_arguments(arguments)
    session = split.session_id if agent.valid_session(split.session_id) else ""
    record = Record(0, "", runtime, executable, folder, list(split.flags), umask=umask)
    record.session_id, record.prompted, record.worktree_flags = session, bool(session), list(split.worktree)
    environments.note_in(record, environment, agent)
    recipe = recipes.keep(host.home, record, environment, checkout=await starts.checkout_of(folder))
    if worktree:
        if split.worktree:
            raise Refused("two_worktrees", f"Give --worktree to maiterm or to {agent.label}, not to both.")
        record.folder = await starts.in_worktree(host, folder, worktree)
    opened = await _ask_for_tab(host, record.folder, name=name, project=project, runtime=runtime, session_id=session)
    record.tab, record.token = opened["tab"], opened["token"]
    host.link.report(wire.recipe_used(tab=record.tab, **recipe))
    older = host.tabs.get(record.tab)
    try:
        if older is not None and older.record.launch and opened["taken_over"]:
            raise Refused("session_live", f"That session has just been restarted. Run `maiterm attach {older.id}`.")
        if older is not None:
            host.tabs.forget(older)
        tab = host.tabs.add(record)
        tab.outdated_rows, tab.new = host.link.rows(wire.TABS), not opened["taken_over"]
        async with tab.lock:
            if older is not None:
                await host.agents.discard(older)
            size = size or list(panes.DEFAULT_SIZE)
            await host.agents.start(tab, environment=environment, arguments=arguments, size=size)
    except (Refused, OSError):
        if not opened["taken_over"]:
            await host.link.report_and_wait(
                wire.tab_exited(tab=record.tab, quit=True, detail="Never started."), seconds=5
            )
        raise
    return {**opened, **_terminal(host, tab)}


async def _open_tab_without_terminal(host: Host, *, name: str, project: str, folder: str) -> local_wire.Connected:
    return await _ask_for_tab(host, folder, name=name, project=project, runtime="", session_id="")


async def _ask_for_tab(
    host: Host, folder: str, *, name: str, project: str, runtime: str, session_id: str
) -> local_wire.Connected:
    place = await asyncio.to_thread(repository.locate, Path(folder))
    with suppress(TimeoutError):
        async with asyncio.timeout(ONLINE_SECONDS):
            await host.link.online.wait()
    opened = await host.link.request(
        wire.tab_open(name=name, project=project, runtime=runtime, session_id=session_id, **place)
    )
    return {**opened, "mcp_url": mcp_url(host.home)}


def _terminal(host: Host, tab: Tab) -> local_wire.Terminal:
    if tab.pane is None:
        raise Unavailable("tmux_failed", "The agent's terminal closed as soon as it had opened.")
    return {"tab": tab.id, "key": tab.key, "tmux_socket": str(host.tmux.socket), "pane": tab.pane.id}


async def _find_terminal(
    host: Host, *, tab: str, folder: str, environment: dict[str, str], size: list[int]
) -> local_wire.Terminal:
    """An agent that has exited is started again on its session, with the caller's environment."""
    if not (rows := [row for row in await _known_tabs(host) if row["runtime"]]):
        raise NotFound("No tab has a terminal on this machine. Start one with `maiterm run`.")
    still_open = [row for row in rows if row["state"] == "open"]
    row = choose_tab(rows if tab else still_open or rows, tab, folder=lambda: folder)
    if row["state"] != "open":
        verb = "wake" if row["state"] == "suspended" else "restore"
        raise Refused("tab_stopped", f"Tab {row['id']} is {row['state']}. Run `maiterm tabs {verb} {row['id']}` first.")
    found = host.tabs.get(row["id"]) or await restarts.rebuild(host, row)
    async with found.lock:
        if not found.running:
            environment = environments.from_caller(environment, tmux_socket=host.tmux.socket)
            # The session is wherever the first launch's variables said.
            environment |= {name: value for name, value in found.record.variables.items() if name != "PATH"}
            restart = await restarts.prepare(host, found, source=found, unattended=False, environment=environment)
            environments.note_in(found.record, environment, found.runtime)
            await restarts.carry_out(host, found, restart, size)
    return _terminal(host, found)


async def _known_tabs(host: Host) -> list[wire.TabRow]:
    """As the server last listed them. A host that has not reached it yet knows its running agents, but no names."""
    running = [tab.record for tab in host.tabs if tab.running]
    with suppress(TimeoutError):
        async with asyncio.timeout(BRIEF_SECONDS if running and host.home.has_joined() else ONLINE_SECONDS):
            return await anext(host.link.section(wire.TABS))
    return [
        wire.TabRow(
            id=each.tab,
            name=each.runtime,
            project=0,
            state="open",
            runtime=each.runtime,
            session_id=each.session_id,
            folder=each.folder,
            agent="",
        )
        for each in running
    ]


async def _ending(host: Host, *, key: str) -> local_wire.Ending:
    """Why a client has left its terminal. Empty if the agent runs on."""
    with suppress(TimeoutError):
        async with asyncio.timeout(ENDING_SECONDS):
            while key not in host.agents.endings and (tab := host.tabs.by_key(key)):
                async with tab.lock:
                    if tab.running and tab.pane and processes.is_alive(tab.pane.pid) and await _shown(host, tab):
                        return {}
                await asyncio.sleep(0.02)
    ending = host.agents.endings.get(key, Ending("The agent has exited."))
    return {"summary": ending.summary, "output": ending.output, "code": ending.code}


async def _shown(host: Host, tab: Tab) -> bool:
    """A process can outlive its terminal by a moment."""
    with suppress(Refused):
        return not (await host.agents.observe(tab)).dead
    return False
