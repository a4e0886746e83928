"""The tmux pane that the panel runs in."""

from maiterm.common.home import Home
from maiterm.host.terminal_preferences import NARROWEST, WIDEST, TerminalPreferences
from maiterm.host.tmux import Tmux


class Pane:
    def __init__(self, home: Home, pane_id: str) -> None:
        self._home = home
        self._id = pane_id
        self._tmux = Tmux(home)
        self._widths: tuple[int, int] | None = None  # the window's and ours, at the last look

    async def leave(self) -> None:
        """Give the keyboard back to the agent."""
        await self._tmux.run("select-pane", "-L", "-t", self._id)

    async def resize(self, columns: int) -> None:
        await self._tmux.run("resize-pane", "-t", self._id, "-L" if columns > 0 else "-R", str(abs(columns)))

    async def zoom(self) -> None:
        await self._tmux.run("resize-pane", "-Z", "-t", self._id)

    async def remember_width(self) -> None:
        """Only a width that the human chose: not a zoom, nor what a smaller window left of it."""
        columns = "#{window_zoomed_flag} #{window_width} #{pane_width}"
        zoomed, window, width = map(int, (await self._tmux.run("display", "-p", "-t", self._id, columns)).split())
        if zoomed:
            return
        before, self._widths = self._widths, (window, width)
        if before and before[0] == window and before[1] != width:
            kept = min(max(width, NARROWEST), WIDEST)
            TerminalPreferences.load(self._home).changed(panel_width=kept).save(self._home)
