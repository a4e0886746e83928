"""Starting an agent again on its session: for a reload, a wake, a fork, a follow-up, or `maiterm attach`."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from maiterm.common import wire
from maiterm.common.errors import Refused, Unavailable
from maiterm.host import environments, panes, places, processes
from maiterm.host.daemon import Host
from maiterm.host.login import login_environment
from maiterm.host.records import Record
from maiterm.host.runtimes.registry import find_runtime
from maiterm.host.tabs import Tab


class Held(Refused):
    """Not now. The human can mend this, so it does not use up the one attempt."""


@dataclass(frozen=True)
class Restart:
    environment: dict[str, str]
    resume: str  # empty for a new session
    fork: bool
    note: str


async def prepare(
    host: Host, tab: Tab, *, source: Tab, unattended: bool, environment: dict[str, str] | None = None
) -> Restart:
    """Check all that can be checked while the old agent, if any, still runs. `source` differs for a fork."""
    fork, runtime = source is not tab, tab.runtime
    if fork and not runtime.can_fork:
        raise Refused("cannot_fork", f"{runtime.label} cannot fork a session. Start another with `maiterm run`.")
    if source.running:
        places.catch_up(host.link, source)
    if fork:
        places.note_folder(host.link, tab, source.record.session_folder)
    _check_folder(host, tab, unattended=unattended)
    try:
        environment = environment or await environments.for_restart(source)
        if not os.access(tab.record.executable, os.X_OK):  # an upgrade has moved it
            tab.record.executable = runtime.find(environment)
        host.agents.check_settings(tab, environment)
    except Refused as refusal:
        raise Held(refusal.code, refusal.message) from refusal
    session = source.record.session_id
    if await asyncio.to_thread(_resumable, source):
        if not fork and (place := await live_elsewhere(host, tab, session)):
            raise Held("session_live", f"This session is open {place}. Quit the agent there first.")
        return Restart(environment, session, fork, "")
    if not source.record.prompted:
        return Restart(environment, "", False, "The session had no conversation yet, so a new one was started.")
    if unattended or fork:
        raise Refused("session_gone", f"{runtime.label} does not have this tab's session on this machine.")
    return Restart(environment, "", False, f"{runtime.label} no longer has the session, so a new one was started.")


def _check_folder(host: Host, tab: Tab, *, unattended: bool) -> None:
    """An agent that worked in a worktree is not let loose in the main checkout without the human's word."""
    record = tab.record
    if Path(record.working_folder).is_dir():
        return
    if not Path(record.folder).is_dir():
        raise Held("folder_gone", f"The folder {record.working_folder} is gone. Put it back, or close the tab.")
    if unattended:
        advice = f"Put it back, or run `maiterm attach {tab.id}` to go on in {record.folder}."
        raise Held("folder_gone", f"The agent last worked in {record.working_folder}, which is gone. {advice}")
    places.note_folder(host.link, tab, record.folder)


async def carry_out(host: Host, tab: Tab, restart: Restart, size: Sequence[int] = panes.DEFAULT_SIZE) -> None:
    await _renew_token(host, tab)
    await host.agents.stop(tab)
    tab.new = False
    tab.record.prompted = bool(restart.resume) and not restart.fork
    await host.agents.start(
        tab,
        environment=restart.environment,
        arguments=[
            *tab.record.flags,
            *([] if restart.resume or tab.record.session_folder else tab.record.worktree_flags),
        ],
        resume=restart.resume,
        fork=restart.fork,
        size=size,
    )


async def _renew_token(host: Host, tab: Tab) -> None:
    """One that was revoked would leave the new agent without its tools. With no server there is no telling."""
    with suppress(Unavailable):
        try:
            await host.link.request(wire.tab_identify(token=tab.record.token, live=True))
        except Unavailable:
            raise
        except Refused:
            tab.record.token = (await host.link.request(wire.tab_token(tab=tab.id)))["token"]


async def rebuild(host: Host, row: wire.TabRow) -> Tab:
    """A tab whose launch record is lost can still be started from what the server knows, without its flags."""
    for pane in host.tabs.strays.values():
        cause = f"An agent that may be this tab's runs with no launch record (process {pane.pid})."
        raise Held("record_lost", f"{cause} If this lasts, end that process.")
    runtime, login = find_runtime(host.home, row["runtime"]), await login_environment()
    record = Record(row["id"], "", runtime.name, runtime.find(login), row["folder"], session_id=row["session_id"])
    record.prompted = bool(record.session_id)
    environments.note_in(record, login, runtime)
    return await _adopt(host, record)


async def branch_off(host: Host, source: Tab, tab_id: int) -> Tab:
    return await _adopt(host, replace(source.record, tab=tab_id, session_id="", prompted=False, launch=""))


async def _adopt(host: Host, record: Record) -> Tab:
    record.token = (await host.link.request(wire.tab_token(tab=record.tab)))["token"]
    tab = host.tabs.get(record.tab) or host.tabs.add(record)
    tab.outdated_rows = host.link.rows(wire.TABS)
    return tab


def _resumable(tab: Tab) -> bool:
    record = tab.record
    return tab.runtime.valid_session(record.session_id) and tab.runtime.has_session(
        record.session_id, folder=Path(record.working_folder), environment=record.variables
    )


async def live_elsewhere(host: Host, tab: Tab, session: str) -> str:
    """Where, in words; empty if nowhere. Two agents on one session would each overwrite the other's turns."""
    for other in host.tabs:
        if other is not tab and other.running and other.record.session_id == session:
            return f"in tab {other.id}"
    ours = {each.pane.pid for each in host.tabs if each.running and each.pane}
    pid = await asyncio.to_thread(_outside_process, tab, session, ours)
    return f"outside maiterm (process {pid})" if pid else ""


def _outside_process(tab: Tab, session: str, ours: set[int]) -> int | None:
    recorded = tab.runtime.session_process(session, environment=tab.record.variables)
    named = (pid for pid, arguments in processes.mentioning(session) if _resumes(tab, arguments, session))
    return next((pid for pid in [recorded, *named] if pid and processes.leader_of(pid) not in {None, *ours}), None)


def _resumes(tab: Tab, arguments: list[str], session: str) -> bool:
    # The agent's own arguments follow whatever runs it, such as `node /path/to/codex`.
    return any(tab.runtime.split_arguments(arguments[skipped:]).session_id == session for skipped in range(4))
