"""What runs on this machine for a data folder. It is read from the folder and from tmux, so it needs no server."""

import asyncio
import os
import signal
import time
from contextlib import suppress
from dataclasses import replace

from maiterm.common import local_wire
from maiterm.common.client import Client
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Home
from maiterm.host import processes
from maiterm.host.local import HostDown, ask_host
from maiterm.host.services.files import ServiceFiles
from maiterm.host.services.keeper import GRACE_SECONDS
from maiterm.host.tabs import Tab, Tabs
from maiterm.host.tmux import Tmux, TmuxFailed

HOST_SECONDS = 60
_SOCKET_SECONDS = 5
_LOOK_SECONDS = 0.1
_NAME_SECONDS = 2


def tabs(home: Home) -> list[Tab]:
    """Every tab that has a launch record here."""
    return sorted(_found(home) or [], key=lambda tab: tab.id)


def strays(home: Home) -> list[int]:
    """The process of each agent that runs with no launch record."""
    return [pane.pid for pane in found.strays.values()] if (found := _found(home)) else []


def _found(home: Home) -> Tabs | None:
    if not ((home.path / "host").is_dir() or home.host_lock.path.exists()):
        return None
    recorded = Tabs(home)
    asyncio.run(recorded.find_panes(Tmux(home)))
    return recorded


def agent_runs(tab: Tab) -> bool:
    return tab.pane is not None and not tab.pane.dead


def services(home: Home) -> dict[int, int]:
    """The process that keeps each running service, by the service's id."""
    keepers = {folder.name: ServiceFiles(folder).lock.holder() for folder in home.path.glob("services/[0-9]*")}
    return {int(name): pid for name, pid in keepers.items() if pid}


def names(home: Home, paths: list[str]) -> dict[str, str]:
    """What the server calls each tab or service, as far as it can say. One that hangs is asked only once."""
    found = {}
    for path in paths:
        try:
            found[path] = replace(Client.connect(home), timeout=_NAME_SECONDS).get(path)["name"]
        except Unavailable:
            break
        except Refused:
            continue
    return found


async def stop_everything(home: Home, agents: list[Tab], keepers: list[int]) -> None:
    """With no host running. The terminals go too, so the next host does not take these exits for the human quitting."""
    for tab in agents:  # nor for a reboot, after which they would be started again
        tab.record.stopped = tab.record.launch
        tab.save_if_possible()
    for name in services(home):
        with suppress(OSError):
            ServiceFiles(home.path / "services" / str(name)).stopped_by_hand.touch()
    panes = [tab.pane for tab in agents if tab.pane]
    await asyncio.gather(*(processes.end_group(pane.pid) for pane in panes), *map(_stop_service, keepers))
    if (home.path / "host").is_dir():
        with suppress(TmuxFailed):
            await Tmux(home).run("kill-server")


async def _stop_service(keeper: int) -> None:
    with suppress(ProcessLookupError, TimeoutError):
        os.kill(keeper, signal.SIGTERM)
        await asyncio.wait_for(processes.exited(keeper), 2 * GRACE_SECONDS)


def host_state(home: Home) -> local_wire.State:
    """The running host's `version`, and whether it is `online`."""
    deadline = time.monotonic() + _SOCKET_SECONDS
    while True:
        try:
            return asyncio.run(ask_host(home, local_wire.state()))
        except HostDown:  # one that runs is about to make its socket, or to make it again
            if time.monotonic() > deadline or not home.host_lock.holder():
                raise
        time.sleep(_LOOK_SECONDS)


def wait_for_host(home: Home) -> None:
    deadline = time.monotonic() + HOST_SECONDS
    while time.monotonic() < deadline:
        with suppress(HostDown):
            if host_state(home)["online"]:
                return
        time.sleep(_LOOK_SECONDS)
    raise Refused("host_down", "The terminal host has not connected to the server. Try: maiterm doctor")


def inherit_server_settings(home: Home) -> None:
    """Take on the running server's MAITERM_* variables, so that its successor opens the same database."""
    if pid := home.server_lock.holder():
        for name, value in processes.environment_of(pid).items():
            if name.startswith("MAITERM_"):
                os.environ.setdefault(name, value)


def own_process(home: Home) -> str:
    """What `up` and `down` start and stop here, in a word."""
    return "host" if home.has_joined() else "server"
