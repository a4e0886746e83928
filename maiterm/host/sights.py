"""The last look at each agent, and the signs of life that looks add up to."""

import re
import time
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from maiterm.common.protocol import AgentState
from maiterm.host.runtimes.base import Box
from maiterm.host.runtimes.screen import Screen
from maiterm.host.screens import Look
from maiterm.host.tabs import Tab
from maiterm.host.turns import Turn

_LINES_KEPT = 2000
# What a CLI redraws while nothing happens: the line with its spinner and its rotating words, tips, and running times.
_RESTLESS_LINE = re.compile(r"(?i)esc (?:again )?to (?:interrupt|cancel)|^[·✢✳✶✻✽*] \S+…|\bTip: |tab to focus")
_TIMES = re.compile(r"\b\d+(?:\.\d+)?(?:ms|[hms])\b|\b\d\d?:\d\d(?::\d\d)?\b")
_WORD = re.compile(r"\w+")


@dataclass
class Sight:
    turn: Turn
    look: Look
    at: float
    second: int  # the same moment, as tmux counts
    lines: set[str] = field(default_factory=set)  # all that this turn has shown


class Sights:
    def __init__(self) -> None:
        self._sights: WeakKeyDictionary[Tab, Sight] = WeakKeyDictionary()

    def of(self, tab: Tab) -> Sight | None:
        """None if this run of its agent has not been looked at."""
        sight = self._sights.get(tab)
        return sight if sight and sight.turn is tab.turn else None

    def note(self, tab: Tab, look: Look, *, at: float) -> None:
        turn, before = tab.turn, self.of(tab)
        sight = self._sights[tab] = Sight(turn, look, at, int(time.time() - (time.monotonic() - at)))
        known = turn.moved_at, turn.entered_at
        typed = before is not None and look.last_key_at != before.look.last_key_at
        if tab.agent is AgentState.BUSY:
            shown, seen = _lines(look.screen), before.lines if before else set()
            sight.lines = shown | seen if len(seen) < _LINES_KEPT else shown
            missed = before is None and not turn.halted  # what it printed while no host ran cannot be known
            if missed or (seen and not shown <= seen):
                turn.moved_at = at
        elif typed:
            turn.moved_at = at
        unknown = look.reading.box in (Box.UNKNOWN, Box.STARTING) and look.status is not AgentState.BUSY
        # Someone who is working their way through a dialog needs no card. One that is up stays until it closes.
        if unknown != turn.unknown_screen or (typed and not turn.halted):
            turn.unknown_screen, turn.entered_at = unknown, at
        if known != (turn.moved_at, turn.entered_at):
            turn.save(tab.files)


def _lines(screen: Screen) -> set[str]:
    steady = (_TIMES.sub("", line) for line in screen.lines if not _RESTLESS_LINE.search(line))
    return {"".join(_WORD.findall(line)) for line in steady}
