"""The tmux pane beside an agent in which its side panel runs."""

from dataclasses import dataclass

from maiterm import __version__
from maiterm.common.environment import python_module
from maiterm.host.tabs import Tab
from maiterm.host.terminal_preferences import NARROWEST
from maiterm.host.tmux import Tmux

# A pane option, set on a panel's pane alone, to the version of maiterm that runs in it.
PANEL_OPTION = "@maiterm_panel"
# The key that makes a panel that is already open show each thing.
VIEW_KEYS = {"waiting": "F11", "follow-ups": "F12"}
# In a narrow window the agent keeps the larger part.
_LARGEST_SHARE = 0.43


@dataclass(frozen=True)
class SidePane:
    id: str
    active: bool
    version: str


async def find(tmux: Tmux, tab: Tab) -> SidePane | None:
    columns = f"#{{pane_id}} #{{pane_active}} #{{{PANEL_OPTION}}}"
    listed = await tmux.run("list-panes", "-t", _active_pane(tab), "-f", f"#{{{PANEL_OPTION}}}", "-F", columns)
    return SidePane(words[0], words[1] == "1", words[2]) if (words := listed.split()) else None


async def open_beside(tmux: Tmux, tab: Tab, *, view: str, width: int) -> None:
    window = int(await tmux.run("display-message", "-p", "-t", _active_pane(tab), "#{window_width}"))
    columns = min(width, max(NARROWEST, int(window * _LARGEST_SHARE), window - 81))
    await tmux.batch(
        ["split-window", "-h", "-l", str(columns), "-t", _active_pane(tab), *_command(tab, view)],
        ["set-option", "-p", "-t", _active_pane(tab), PANEL_OPTION, __version__],
        ["select-pane", "-t", _active_pane(tab), "-T", "maiterm"],
    )


async def show(tmux: Tmux, pane: SidePane, view: str) -> None:
    keys = [["send-keys", "-t", pane.id, VIEW_KEYS[view]]] if view in VIEW_KEYS else []
    await tmux.batch(["select-pane", "-t", pane.id], *keys)


async def close(tmux: Tmux, pane: SidePane) -> None:
    await tmux.run("kill-pane", "-t", pane.id)


async def renew(tmux: Tmux, tab: Tab) -> None:
    """After an upgrade, the server would turn the old panel away."""
    if (pane := await find(tmux, tab)) and pane.version != __version__:
        await tmux.batch(
            ["respawn-pane", "-k", "-t", pane.id, *_command(tab, "tasks")],
            ["set-option", "-p", "-t", pane.id, PANEL_OPTION, __version__],
        )


def _active_pane(tab: Tab) -> str:
    return f"={tab.session}:"


def _command(tab: Tab, view: str) -> list[str]:
    return ["-e", f"MAITERM_HOME={tab.home.path}", "--", *python_module("maiterm.cli.panel", tab.key, view)]
