"""The tabs that have, or have had, a terminal on this host."""

import asyncio
import logging
import secrets
import shutil
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from maiterm.common.home import Home
from maiterm.common.protocol import AgentState
from maiterm.host import processes
from maiterm.host.latest import Latest
from maiterm.host.records import Record
from maiterm.host.runtimes.base import Runtime
from maiterm.host.runtimes.registry import find_runtime
from maiterm.host.tmux import Tmux, TmuxFailed, TmuxLost, TmuxSilent
from maiterm.host.turns import Turn

logger = logging.getLogger(__name__)

# A pane option, set on the agent's pane alone, to the tab's key. Pane ids start again with each tmux server.
AGENT_OPTION = "@maiterm_agent"
_SECOND_LOOK_SECONDS = 0.3


@dataclass(frozen=True)
class Pane:
    id: str
    pid: int
    dead: bool = False  # its process has been seen to end, so the pid may be another's


@dataclass(eq=False)
class Tab:
    home: Home
    key: str  # names the tab's folder and tmux session, and stays when the tab's id changes
    record: Record
    pane: Pane | None = None  # stays, dead, after the agent has exited
    states: Latest[AgentState] = field(default_factory=Latest)
    new: bool = False  # opened by `run` a moment ago, and never started before
    version: str = ""
    agent_since: float = 0
    environment: dict[str, str] | None = field(default=None, repr=False)
    turn: Turn = field(default_factory=Turn)
    # The server's list of tabs as it stood when this one was opened or woken, which cannot know of that yet.
    outdated_rows: object = None
    # Set by whatever may have opened the gate, to cut short the wait of a held message.
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    # Held while the agent is started, stopped or typed into.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    _runtime: Runtime | None = None
    asking: int = 0  # how many of its permission requests have a card, which stands for their dialog
    dialog_withheld: int = 0  # how many of those keep the CLI from drawing that dialog

    @property
    def id(self) -> int:
        return self.record.tab

    @property
    def agent(self) -> AgentState:
        return self.states.value or AgentState.EXITED

    @property
    def running(self) -> bool:
        return self.pane is not None and bool(self.record.launch)

    @property
    def session(self) -> str:
        """The name of the tmux session."""
        return f"tab-{self.key}"

    @property
    def files(self) -> Path:
        return self.home.path / "host" / "tabs" / self.key

    @property
    def runtime(self) -> Runtime:
        if self._runtime is None:
            self._runtime = find_runtime(self.home, self.record.runtime)
        return self._runtime

    def save(self) -> None:
        self.files.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.record.save(self.files)

    def save_if_possible(self) -> None:
        """For a change that has happened whether or not the disk has room for it."""
        try:
            self.record.save(self.files)
        except OSError as error:
            logger.warning("Could not save the launch record of tab %s: %s", self.id, error.strerror)


class Tabs:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._tabs = {
            files.name: Tab(home, files.name, record, turn=Turn.load(files))
            for files in home.folder("host", "tabs").iterdir()
            if (record := Record.load(files))
        }
        self._strays: dict[str, Pane] = {}
        self._latest: Latest[list[Tab]] = Latest()
        self.changed()

    def __iter__(self) -> Iterator[Tab]:
        return iter(list(self._tabs.values()))

    @property
    def strays(self) -> dict[str, Pane]:
        """By key, the agents that run with no launch record, and so may be any tab's."""
        return {key: pane for key, pane in self._strays.items() if processes.is_alive(pane.pid)}

    def get(self, tab_id: int) -> Tab | None:
        return next((tab for tab in self if tab.id == tab_id), None)

    def by_key(self, key: str) -> Tab | None:
        return self._tabs.get(key)

    def follow(self) -> AsyncIterator[list[Tab]]:
        """All tabs, at once and whenever one comes, goes, or gets another id, pane or agent process."""
        return self._latest.follow()

    def changed(self) -> None:
        self._latest.set(list(self))

    def add(self, record: Record) -> Tab:
        tab = Tab(self._home, secrets.token_hex(6), record)
        tab.save()
        self._tabs[tab.key] = tab
        self.changed()
        return tab

    def adopt(self, key: str, record: Record) -> Tab:
        tab = Tab(self._home, key, record, self._strays[key])
        tab.turn = Turn.load(tab.files)
        tab.save()
        self._tabs[key] = tab
        del self._strays[key]
        self.changed()
        return tab

    def forget(self, tab: Tab) -> None:
        self._tabs.pop(tab.key, None)
        shutil.rmtree(tab.files, ignore_errors=True)
        self.changed()

    async def find_panes(self, tmux: Tmux) -> None:
        """Adopt the panes that outlived the last host."""
        lines = await _list_panes(tmux)
        if not lines and any(tab.record.launch for tab in self):  # their sessions would be killed, so make sure
            await asyncio.sleep(_SECOND_LOOK_SECONDS)
            lines = await _list_panes(tmux)
        for line in lines:
            pane, pid, dead, key = line.split(" ")
            if tab := self.by_key(key):
                tab.pane = Pane(pane, int(pid), dead == "1")
            elif key and dead != "1":
                self._strays[key] = Pane(pane, int(pid))
        self.changed()


async def _list_panes(tmux: Tmux) -> list[str]:
    columns = f"#{{pane_id}} #{{pane_pid}} #{{pane_dead}} #{{{AGENT_OPTION}}}"
    while True:
        try:
            return (await tmux.run("list-panes", "-a", "-F", columns)).splitlines()
        except TmuxSilent:
            await asyncio.sleep(1)  # taking a slow tmux for a missing one would start its agents a second time
        except TmuxLost:
            raise
        except TmuxFailed:
            return []
