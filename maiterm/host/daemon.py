"""The host process: its shared parts, and the duties that run on them."""

import asyncio
import importlib
import logging
import pkgutil
from collections.abc import Awaitable, Callable
from functools import partial

from maiterm.common.home import Home
from maiterm.host import duties
from maiterm.host.link import Link
from maiterm.host.local import LocalSocket
from maiterm.host.tabs import Tabs
from maiterm.host.tmux import Tmux

logger = logging.getLogger(__name__)

RESTART_SECONDS = 1


class Host:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.link = Link(home)
        self.local = LocalSocket(home)
        self.tmux = Tmux(home)
        self.tabs = Tabs(home)

    async def run(self) -> None:
        """Work until cancelled. Agents belong to tmux, and go on running afterwards."""
        jobs: dict[str, Callable[[], Awaitable[None]]] = {
            found.name: partial(importlib.import_module(f"{duties.__name__}.{found.name}").run, self)
            for found in pkgutil.iter_modules(duties.__path__)
        }
        await self.tabs.find_panes(self.tmux)
        async with asyncio.TaskGroup() as tasks:
            # The duties come first, so that each has named its local requests before the socket opens.
            for name, job in (jobs | {"link": self.link.run, "local socket": self.local.run}).items():
                tasks.create_task(_keep_running(name, job), name=name)


async def _keep_running(name: str, job: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await job()
        except Exception:
            logger.exception("The host's %s duty failed, and starts again.", name)
        await asyncio.sleep(RESTART_SECONDS)
