"""One look at an agent: its screen, and what else tells whether it is working."""

import logging
import time
from dataclasses import dataclass

from maiterm.common.protocol import AgentState
from maiterm.host.panes import PIECES_VARIABLE
from maiterm.host.runtimes.base import Box, Reading
from maiterm.host.runtimes.screen import Screen
from maiterm.host.tabs import AGENT_OPTION, Tab
from maiterm.host.tmux import Tmux, TmuxFailed

logger = logging.getLogger(__name__)

_NUMBERS = "pane_dead pane_in_mode pane_active session_attached session_activity cursor_x cursor_y cursor_flag"
_FORMAT = " ".join(f"#{{{name}}}" for name in [AGENT_OPTION, PIECES_VARIABLE, *_NUMBERS.split(), "pane_title"])


@dataclass(frozen=True)
class Look:
    screen: Screen
    reading: Reading
    status: AgentState | None = None  # from the runtime's own record, where it keeps one
    dead: bool = False
    copy_mode: bool = False
    has_keyboard: bool = False  # someone is attached, and their keys go to the agent's pane
    quiet_seconds: float = 0  # at least this long since anyone's last key in the session
    last_key_at: int = 0  # the second of that key, as tmux has it
    pieces_pasted: int = 0  # of the last message that tmux pasted any of


async def look(tmux: Tmux, tab: Tab) -> Look:
    if (pane := tab.pane) is None:
        raise TmuxFailed("The tab has no terminal.")
    now = time.time()
    answer = await tmux.batch(
        ["display-message", "-p", "-t", pane.id, _FORMAT], ["capture-pane", "-p", "-e", "-t", pane.id]
    )
    facts, _, capture = answer.partition("\n")
    key, pieces, *numbers, title = facts.split(" ", len(_NUMBERS.split()) + 2)
    if key != tab.key:
        raise TmuxFailed("The agent's pane is gone.")
    dead, in_mode, active, attached, activity, x, y, cursor = map(int, numbers)
    screen = Screen(capture, x, y, bool(cursor), title)
    return Look(
        screen,
        _read(tab, screen),
        status(tab),
        dead=bool(dead),
        copy_mode=bool(in_mode),
        has_keyboard=bool(active and attached),
        # tmux gives whole seconds. A time far ahead is from before the clock was set back.
        quiet_seconds=abs(now - activity) - 1,
        last_key_at=activity,
        pieces_pasted=int(pieces or 0),
    )


def _read(tab: Tab, screen: Screen) -> Reading:
    try:
        return tab.runtime.read(screen)
    except Exception:  # a user's runtime may raise anything
        logger.exception("The %s runtime could not read a screen.", tab.record.runtime)
        return Reading(Box.UNKNOWN)


def status(tab: Tab) -> AgentState | None:
    if tab.pane is None:
        return None
    if tab.dialog_withheld:
        return AgentState.DIALOG
    try:
        return tab.runtime.status(pid=tab.pane.pid, session_id=tab.record.session_id, environment=tab.record.variables)
    except Exception:
        logger.exception("The %s runtime could not tell its status.", tab.record.runtime)
        return None
