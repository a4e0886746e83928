"""Whether a message may be typed now. Anything that is not known to be safe holds it."""

from maiterm.common.protocol import AgentState, Hold
from maiterm.host.runtimes.base import Box
from maiterm.host.screens import Look
from maiterm.host.turns import Turn

QUIET_SECONDS = 2
# A screen that is not recognised this long after a launch is no longer put down to a slow start.
START_SECONDS = 30
# But an agent that shows that it is still starting is not called idle. On a crowded machine that can take minutes.
SLOW_START_SECONDS = 300
# Where a hook announces the start: how long after the box it may come, and how long the screen may take to follow it.
ANNOUNCEMENT_SECONDS, SETTLE_SECONDS = 20, 1
# How far a screen or a status file may lag behind a hook that says that a turn is running.
LAG_SECONDS = 1.5
# How long a dialog may take to appear after a hook that only may lead to one, and after one that announces it.
POSSIBLE_DIALOG_SECONDS = 3
ANNOUNCED_DIALOG_SECONDS = 10

_BOX_HOLDS = {Box.DRAFT: Hold.DRAFT, Box.STARTING: Hold.STARTING, Box.UNKNOWN: Hold.UNRECOGNISED}


def agent_state(look: Look, turn: Turn, *, now: float) -> AgentState:
    box = look.reading.box
    if box is Box.DIALOG or look.status is AgentState.DIALOG:
        return AgentState.DIALOG
    unready = box is Box.STARTING or (box is Box.UNKNOWN and not turn.up)
    allowed = SLOW_START_SECONDS if box is Box.STARTING and not (turn.up or turn.state_at) else START_SECONDS
    if (unready and now - turn.launched_at < allowed) or _drawn_but_not_ready(turn, now):
        return AgentState.STARTING
    return AgentState.BUSY if _busy(look, turn, now) else AgentState.IDLE


def _drawn_but_not_ready(turn: Turn, now: float) -> bool:
    if turn.ready_at is None:
        return turn.up and now - turn.up_at < ANNOUNCEMENT_SECONDS
    return bool(turn.ready_at) and now - turn.ready_at < SETTLE_SECONDS


def _busy(look: Look, turn: Turn, now: float) -> bool:
    by_hooks = turn.state is not AgentState.IDLE
    if by_hooks and now - turn.state_at < LAG_SECONDS:
        return True
    if look.status is AgentState.BUSY and turn.background:  # that status does not tell a turn from background work
        by_hooks = turn.in_turn
    elif look.status is not None:
        return look.status is not AgentState.IDLE
    return by_hooks if look.reading.busy is None else look.reading.busy


def dialog_may_follow(turn: Turn, *, marked_at: float, now: float) -> bool:
    """`marked_at` is when a hook last passed the interlock."""
    announced = turn.state is AgentState.DIALOG and turn.state_at > turn.no_dialog_at
    if announced and now - turn.state_at < ANNOUNCED_DIALOG_SECONDS:
        return True
    return marked_at > turn.no_dialog_at and 0 <= now - marked_at < POSSIBLE_DIALOG_SECONDS


def obstacle(look: Look, turn: Turn, *, now: float) -> Hold | None:
    """What would make any key unsafe, whatever is in the box."""
    state = agent_state(look, turn, now=now)
    if look.dead:
        return Hold.EXITED
    if state is AgentState.DIALOG:
        return Hold.DIALOG
    if state is AgentState.STARTING:
        return Hold.STARTING
    if look.copy_mode:
        return Hold.COPY_MODE
    return None


def someone_types(look: Look) -> bool:
    return look.has_keyboard and look.quiet_seconds < QUIET_SECONDS


def hold(look: Look, turn: Turn, *, mid_turn: bool, marked_at: float, now: float) -> Hold | None:
    """None opens the gate. `mid_turn` is for an urgent message to a runtime that has the interlock."""
    if found := obstacle(look, turn, now=now) or _BOX_HOLDS.get(look.reading.box):
        overdue = now - turn.launched_at >= START_SECONDS and not _drawn_but_not_ready(turn, now)
        return Hold.UNRECOGNISED if found is Hold.STARTING and overdue else found
    # The human has submitted one that was given up on. If they have asked for it again too, it is among those due.
    mid_turn = mid_turn and turn.heard.keys() <= turn.awaited.keys()
    # A message with no receipt yet is a turn that is about to begin.
    if not mid_turn and (turn.awaited or _busy(look, turn, now)):
        return Hold.BUSY
    if dialog_may_follow(turn, marked_at=marked_at, now=now):
        return Hold.BUSY
    return Hold.TYPING if someone_types(look) else None
