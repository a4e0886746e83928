"""How an agent has stopped. The server decides, from the tab's work, whether that is a stall.

Spans are on the monotonic clock, so a laptop's sleep adds nothing to them.
"""

import time
from dataclasses import asdict, dataclass, field
from weakref import WeakKeyDictionary

from maiterm.common import wire
from maiterm.common.protocol import AgentState
from maiterm.common.stalls import SILENT_FACTOR, Cause
from maiterm.common.text import shorten
from maiterm.host import dialogs, faults, gate
from maiterm.host.link import Link
from maiterm.host.runtimes.screen import Screen
from maiterm.host.sights import Sight, Sights
from maiterm.host.tabs import Tab

DIALOG_SECONDS = 4
FAULT_SECONDS = 0.4  # for the CLI to log what kind it was
_START_DIALOG_SECONDS = 5  # some draw their box first
_SCREEN_LINES = 24
_FRAME = " │┃─╌▀▄╭╮╰╯"
_ERROR_WIDTH = 500


@dataclass(frozen=True)
class Halt:
    cause: Cause
    at: float
    detail: str = field(default="", compare=False)  # a dialog's may hold a running time
    digest: str = ""
    in_turn: bool = True
    again: bool = False
    needs_human: bool = False
    resets_at: float | None = None
    resumes: bool = False


class Halts:
    def __init__(self, link: Link, sights: Sights) -> None:
        self._link = link
        self._sights = sights
        self._told: WeakKeyDictionary[Tab, Halt | None] = WeakKeyDictionary()

    @property
    def patience(self) -> wire.PatienceRow | None:
        return next(iter(self._link.rows(wire.PATIENCE)), None)

    def is_news(self, tab: Tab, halt: Halt | None) -> bool:
        if halt is None:  # a host that has just started cannot yet tell that one is over
            return tab.turn.halted and self.patience is not None and self._sights.of(tab) is not None
        return not tab.turn.halted or halt != self._told.get(tab)

    def of(self, tab: Tab) -> Halt | None:
        turn, sight, now = tab.turn, self._sights.of(tab), time.monotonic()
        if tab.asking:  # a permission card stands for that dialog
            turn.entered_at = turn.moved_at = now
        if tab.asking or sight is None or not tab.running or tab.agent in (AgentState.STARTING, AgentState.EXITED):
            return None
        if halt := _at_a_dialog(tab, sight) or _at_a_fault(tab, now):
            return halt
        if (patience := self.patience) is None or turn.fault:
            return None
        if tab.agent is AgentState.BUSY and now - turn.moved_at >= SILENT_FACTOR * patience["seconds"]:
            return Halt(Cause.SILENT, turn.moved_at)
        at_rest = tab.agent is AgentState.IDLE and turn.active_at and not turn.background
        if at_rest and now - (since := max(turn.moved_at, turn.active_at)) >= patience["seconds"]:
            return Halt(Cause.IDLE, since, in_turn=False)
        return None

    def review(self, tab: Tab) -> Halt | None:
        """Tell the server of any change, but for an idle agent, whose last reply has to be read first."""
        halt = self.of(tab)
        if self.is_news(tab, halt) and not (halt and halt.cause is Cause.IDLE):
            self.tell(tab, halt)
        return halt

    def tell(self, tab: Tab, halt: Halt | None, *, reply: str = "") -> None:
        self._told[tab], tab.turn.halted = halt, halt is not None
        tab.turn.save(tab.files)
        if halt is None:
            self._link.report(wire.tab_halt(tab=tab.id))
            return
        sight, facts = self._sights.of(tab), asdict(halt)
        at = facts.pop("at")
        facts |= {
            "key": f"{at:.3f}/{halt.resets_at or 0:.0f}{'/dialog' * bool(halt.digest)}",
            "since": self._link.server_now() - (time.monotonic() - at),
            "attended": bool(sight and sight.look.has_keyboard),
            "detail": reply or halt.detail,
        }
        self._link.report(wire.tab_halt(tab=tab.id, **facts))


def _at_a_dialog(tab: Tab, sight: Sight) -> Halt | None:
    turn, screen = tab.turn, sight.look.screen
    # A screen that no runtime knows may be a way of watching a turn that goes on.
    since = max(turn.entered_at, turn.moved_at) if tab.agent is AgentState.BUSY else turn.entered_at
    if not (tab.agent is AgentState.DIALOG or turn.unknown_screen) or sight.at - since < DIALOG_SECONDS:
        return None
    if not screen.text.strip() and sight.at - since < gate.SLOW_START_SECONDS:  # it has yet to draw anything
        return None
    at_start = not turn.up or (not turn.state_at and turn.entered_at - turn.up_at < _START_DIALOG_SECONDS)
    in_turn = at_start or turn.in_turn or turn.state is AgentState.DIALOG or turn.fault is not None
    if not (in_turn or turn.active_at):
        return None
    limit = sight.look.reading.limit or faults.at_its_limit(tab)  # Claude Code asks what to do about a long one
    cause = Cause.USAGE_LIMIT if limit else Cause.DIALOG
    return Halt(cause, since, _excerpt(screen), dialogs.digest(screen), in_turn)


def _excerpt(screen: Screen) -> str:
    """Without its frames, which a card would wrap. A key may approve what is shown, so a cut is marked."""
    lines = [kept for line in screen.lines if (kept := line.rstrip(_FRAME)).strip()]
    return "\n".join(["[The top of the screen is left out.]"] * (len(lines) > _SCREEN_LINES) + lines[-_SCREEN_LINES:])


def _at_a_fault(tab: Tab, now: float) -> Halt | None:
    turn = tab.turn
    just_heard = turn.fault_at == turn.state_at and now - turn.fault_at < FAULT_SECONDS
    if just_heard or (fault := faults.current(tab)) is None:
        return None
    if (tab.agent is AgentState.BUSY and not fault.waits) or (tab.agent is AgentState.DIALOG and not turn.halted):
        return None
    return Halt(
        Cause.USAGE_LIMIT if fault.limit else Cause.ERROR,
        turn.fault_at,
        shorten(fault.text, _ERROR_WIDTH),
        again=turn.failed_before,
        needs_human=fault.needs_human,
        resets_at=fault.resets_at or None,
        resumes=fault.waits,
    )
