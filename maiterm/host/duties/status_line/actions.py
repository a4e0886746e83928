"""What each key and click does."""

import asyncio
from contextlib import suppress

from maiterm.common import local_wire
from maiterm.common.errors import Refused
from maiterm.host import side_panes
from maiterm.host.daemon import Host
from maiterm.host.duties.status_line.lines import Lines
from maiterm.host.local import ask_host
from maiterm.host.tabs import Tab
from maiterm.host.terminal_preferences import TerminalPreferences
from maiterm.host.tmux import TmuxFailed, literal

_NOTICE_MILLISECONDS = 2500
_VIEWS = {"panel": "tasks", "toggle": "tasks", "waiting": "waiting", "pill": "waiting", "follow-ups": "follow-ups"}


class Actions:
    def __init__(self, host: Host, lines: Lines) -> None:
        self._host = host
        self._lines = lines
        self._lock = asyncio.Lock()  # two quick presses must not open two panels

    async def press(self, *, action: str, session: str) -> None:
        if (tab := next((tab for tab in self._host.tabs if tab.session == session), None)) is None:
            return
        try:
            if action == "paste" or (action == "pill" and self._lines.offers_paste(tab)):
                await self._paste(tab)
                return
            async with self._lock:
                await self._move_panel(tab, action)
        except Refused as refusal:
            await self._tell(tab, refusal.message)

    async def _move_panel(self, tab: Tab, action: str) -> None:
        """The key brings the keyboard to a panel that is open but has not got it, and otherwise toggles."""
        tmux = self._host.tmux
        if (pane := await side_panes.find(tmux, tab)) is None:
            width = TerminalPreferences.load(self._host.home).panel_width
            await side_panes.open_beside(tmux, tab, view=_VIEWS[action], width=width)
        elif action == "toggle" or (action == "panel" and pane.active):
            await side_panes.close(tmux, pane)
        else:
            await side_panes.show(tmux, pane, _VIEWS[action])

    async def _paste(self, tab: Tab) -> None:
        if (held := self._lines.unrecognised.get(tab.key)) is None or tab.pane is None:
            raise Refused("nothing_held", "No message is held by a screen that maiterm does not know.")
        await ask_host(self._host.home, local_wire.paste(message=held.message))
        await self._host.tmux.run("select-pane", "-t", tab.pane.id)

    async def _tell(self, tab: Tab, words: str) -> None:
        with suppress(TmuxFailed):
            clients = await self._host.tmux.run("list-clients", "-t", f"={tab.session}", "-F", "#{client_name}")
            for client in clients.splitlines():
                notice = literal(words).replace("%", "%%")
                await self._host.tmux.run("display-message", "-d", str(_NOTICE_MILLISECONDS), "-c", client, notice)
