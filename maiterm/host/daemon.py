"""The host process: its shared parts, and the duties that run on them."""

import asyncio
import importlib
import pkgutil
from functools import partial

from maiterm.common.home import Home
from maiterm.host import duties
from maiterm.host.agents import Agents
from maiterm.host.crew import Job, keep_trying
from maiterm.host.link import Link
from maiterm.host.local import LocalSocket
from maiterm.host.tabs import Tabs
from maiterm.host.tmux import Tmux


class Host:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.link = Link(home)
        self.local = LocalSocket(home)
        self.tmux = Tmux(home)
        self.tabs = Tabs(home)
        self.agents = Agents(home, self.link, self.tmux, self.tabs)

    async def run(self) -> None:
        """Work until cancelled. Agents belong to tmux, and go on running afterwards."""
        jobs: dict[str, Job] = {
            found.name: partial(importlib.import_module(f"{duties.__name__}.{found.name}").run, self)
            for found in pkgutil.iter_modules(duties.__path__)
        }
        await self.tabs.find_panes(self.tmux)
        async with asyncio.TaskGroup() as tasks:
            # The duties come first, so that each has named its local requests before the socket opens.
            for name, job in (jobs | {"link": self.link.run, "local socket": self.local.run}).items():
                tasks.create_task(keep_trying(name, job), name=name)
