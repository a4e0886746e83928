"""Makes good what was lost from the data folder: a launch record, or the socket of tmux."""

import asyncio
import logging
from contextlib import suppress

from maiterm.common import wire
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.protocol import TAB_TOKEN_VARIABLE
from maiterm.host import environments, hook, processes, tmux_socket
from maiterm.host.daemon import Host
from maiterm.host.records import Record
from maiterm.host.runtimes.registry import find_runtime
from maiterm.host.tabs import Pane

logger = logging.getLogger(__name__)

LOOK_SECONDS = 5
RETRY_SECONDS = 1


async def run(host: Host) -> None:
    async with asyncio.TaskGroup() as tasks:
        for key, pane in host.tabs.strays.items():
            tasks.create_task(_adopt(host, key, pane))
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            for tab in host.tabs:
                if Record.load(tab.files) is None:
                    with suppress(OSError):
                        tab.save()
            if any(tab.running for tab in host.tabs):
                await asyncio.to_thread(tmux_socket.restore, host.tmux.socket)


async def _adopt(host: Host, key: str, pane: Pane) -> None:
    """The agent's own environment and the server have all of a record but its flags."""
    while True:
        await host.link.online.wait()
        try:
            record = await _record_of(host, processes.environment_of(pane.pid))
        except Unavailable:
            await asyncio.sleep(RETRY_SECONDS)
        except Refused as refusal:
            logger.warning("Process %s has no launch record, and is left alone: %s", pane.pid, refusal.message)
            return
        else:
            host.tabs.adopt(key, record).outdated_rows = host.link.rows(wire.TABS)
            return


async def _record_of(host: Host, environment: dict[str, str]) -> Record:
    token, launch = environment.get(TAB_TOKEN_VARIABLE), environment.get(hook.LAUNCH_VARIABLE)
    if not (token and launch):
        raise Refused("unreadable", "Its environment does not say which tab it is.")
    row = await host.link.request(wire.tab_identify(token=token))
    if host.tabs.get(row["id"]):
        raise Refused("twice", f"Tab {row['id']} has another terminal.")
    runtime = find_runtime(host.home, row["runtime"])
    environment = environments.from_caller(environment, tmux_socket=host.tmux.socket)
    record = Record(row["id"], token, runtime.name, runtime.find(environment), row["folder"], launch=launch)
    record.session_id, record.prompted = row["session_id"], bool(row["session_id"])
    environments.note_in(record, environment, runtime)
    return record
