"""What people read about a task, and what they may do to it. Every surface shows these as they are."""

from django.contrib.auth.models import User

from maiterm.common.text import plural, shorten
from maiterm.core.actors import Actor
from maiterm.core.controls import allowed
from maiterm.core.models import Tab
from tasks_app import controls, lanes
from tasks_app.lanes import Lane
from tasks_app.models import Question, Task
from tasks_app.queries.graph import Blocker

CONTROLS = {"add": "Add a task", "assign": "Assign", "answer": "Answer"} | {
    control.name: control.label for control in (*controls.TASK_CONTROLS, controls.DISMISS)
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
    names = allowed(controls.TASK_CONTROLS, Actor.human(user), controls.Placed(task, tab))
    if "edit" not in names:
        return []
    # These two need a tab to be named, so they are no request of their own.
    place = names.index("edit")
    return [*names[:place], *["claim"] * (tab is None), "assign", *names[place:]]


def question_controls(user: User, task: Task, tab: Tab | None) -> list[str]:
    """`tab` is the one that would get the answer."""
    return allowed([controls.ANSWER, controls.DISMISS], Actor.human(user), controls.Placed(task, tab))
