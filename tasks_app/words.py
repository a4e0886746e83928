"""What people read about a task, and what they may do to it. Every surface shows these as they are."""

from django.contrib.auth.models import User

from maiterm.common.text import plural, shorten
from maiterm.core.access import can_operate, owns
from maiterm.core.models import Tab
from tasks_app import lanes
from tasks_app.lanes import Lane
from tasks_app.models import Question, Task
from tasks_app.queries.graph import Blocker

CONTROLS = {
    "add": "Add a task",
    "start": "Do it",
    "advance": "Advance",
    "back": "Move back",
    "park": "Park",
    "unpark": "Unpark",
    "drop": "Drop",
    "claim": "Claim",
    "assign": "Assign",
    "unassign": "Unassign",
    "edit": "Edit",
    "note": "Add a note",
    "delete": "Delete",
    "answer": "Answer",
    "dismiss": "Dismiss",
}
# The one-tap answer of each kind of question that has one.
CONFIRMATIONS: dict[str, str] = {Question.Kind.ACTION: "I've done it", Question.Kind.EXTERNAL: "It arrived"}
PANEL_LANES = lanes.LABELS | {"backlog": "Parked"}

_BLOCKERS_NAMED = 5


def quoted(title: str) -> str:
    return f"“{shorten(title, 80)}”"


def about_blocker(blocker: Blocker) -> str:
    title = quoted(blocker.title)
    if blocker.lane is None:
        return f"Waited on {title}, which was deleted."
    if not blocker.unmet:
        return f"Waited on {title}, which is done."
    parked = f", parked with archived tab {blocker.tab_name}" if blocker.state == "parked" else ""
    never = " That was retracted, so this will not clear by itself." if blocker.lane == Lane.DROPPED else ""
    return f"Waiting on {title} ({lanes.LABELS[blocker.lane]}){parked}.{never}"


def hold(blockers: list[Blocker]) -> str:
    """Why a row is held. A dropped prerequisite comes first, since it is the one that needs a decision."""
    unmet = sorted((blocker for blocker in blockers if blocker.unmet), key=lambda each: each.lane != Lane.DROPPED)
    more = [f"And on {len(unmet) - _BLOCKERS_NAMED:,} more."] * (len(unmet) > _BLOCKERS_NAMED)
    return " ".join([*map(about_blocker, unmet[:_BLOCKERS_NAMED]), *more])


def elsewhere(count: int) -> str:
    return f"{plural(count, 'task')} in flight on other tabs." if count else "Nothing in flight on other tabs."


def moves(task: Task) -> list[str]:
    """The lanes that a human may move it to."""
    if task.archived:
        return []
    return [Lane.DROPPED.value] if task.held else [lane for lane in Lane.values if lane != task.lane]


def step(task: Task, *, forward: bool) -> str | None:
    lane = lanes.step_from(task.lane, forward=forward)
    return lane if lane in moves(task) else None


def task_controls(user: User, task: Task, tab: Tab | None) -> list[str]:
    """`tab` is its assignee."""
    if task.archived or not can_operate(user):
        return []
    possible = moves(task)
    allowed = {
        "start": not task.held and not task.finished and (tab is None or owns(user, tab.host)),
        "advance": step(task, forward=True),
        "back": step(task, forward=False),
        "park": Lane.BACKLOG in possible and not task.finished,
        "unpark": task.lane == Lane.BACKLOG,
        "drop": Lane.DROPPED in possible,
        "claim": tab is None,
        "unassign": tab is not None,
    }
    return [control for control, can in allowed.items() if can] + ["assign", "edit", "note", "delete"]


def question_controls(user: User, task: Task, tab: Tab | None) -> list[str]:
    """`tab` is the one that would get the answer."""
    if task.archived or not can_operate(user):
        return []
    return ["answer", "dismiss"] if tab is None or owns(user, tab.host) else ["dismiss"]
