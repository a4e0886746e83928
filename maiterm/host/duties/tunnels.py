"""Keeps this machine's SSH tunnels open, through sleeps and changes of network."""

import asyncio
import logging
import time
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

from maiterm.common import local_wire
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.common.ssh import ssh_command, tunnels
from maiterm.common.text import one_line
from maiterm.host.daemon import Host

logger = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 15
_OPTIONS = [
    f"-o{option}"
    for option in (
        "BatchMode=yes",
        "ControlPath=none",  # a shared connection would keep the forward after we have gone
        "ExitOnForwardFailure=yes",
        "ConnectTimeout=15",
        "ServerAliveInterval=10",
        "ServerAliveCountMax=2",
    )
]


async def run(host: Host) -> None:
    changed = asyncio.Event()

    async def read_again() -> None:
        changed.set()

    host.local.handle(local_wire.tunnels, read_again)
    kept: dict[tuple[str, ...], asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as tasks:
        while True:
            changed.clear()
            try:
                wanted = {(destination, *forward) for destination, forward in tunnels(host.home).items()}
            except Refused as refusal:
                logger.warning("%s", refusal.message)
                wanted = set(kept)
            for tunnel in kept.keys() - wanted:
                kept.pop(tunnel).cancel()
            for tunnel in wanted - kept.keys():
                kept[tunnel] = tasks.create_task(_keep_open(host.home, *tunnel))
            await changed.wait()


async def _keep_open(home: Home, destination: str, *forward: str) -> None:
    pause, last_complaint = 0.5, ""
    while True:
        started = time.monotonic()
        try:
            complaint = await _open_once(home, destination, *forward)
        except (OSError, Refused) as failure:
            complaint = str(failure)
        if complaint != last_complaint:
            logger.warning("The tunnel to %s closed, and will be opened again: %s", destination, complaint)
        last_complaint = complaint
        pause = 0.5 if time.monotonic() - started > LONGEST_PAUSE_SECONDS else min(pause * 2, LONGEST_PAUSE_SECONDS)
        await asyncio.sleep(pause)


async def _open_once(home: Home, destination: str, *forward: str) -> str:
    # `cat` ends with our end of its pipe, so even a killed host leaves no ssh behind to hold the port.
    command = [*ssh_command(home, destination, "-T", *_OPTIONS, *forward), "cat"]
    ssh = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=DEVNULL, stderr=PIPE)
    assert ssh.stderr is not None
    try:
        return one_line((await ssh.stderr.read()).decode(errors="replace"))
    finally:
        with suppress(ProcessLookupError):
            ssh.terminate()
        await ssh.wait()
