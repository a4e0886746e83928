"""All that a shift types to its agents."""

from maiterm.common import worktree_names
from maiterm.delivery.kinds import Kind
from maiterm.delivery.models import Message
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import BOUNCES_ALLOWED, Stage
from maiterm.shifts.queries.shifts import paused_among
from tasks_app import briefs
from tasks_app.messages import tracking_off
from tasks_app.models import Task

HEADING = "from maiterm, for the shift that the user started"


def _held(message: Message) -> str:
    return "its shift is paused" if paused_among([message.tab_id]) else tracking_off(message.tab)


SHIFT = Kind("shift", "SHIFT", held=_held)


def first_prompt(shift: Shift, assignment: Assignment, task: Task) -> str:
    branch = worktree_names.branch_of(assignment.worktree)
    check = f" It is then merged with the others' work, which must pass: {shift.check_command}"
    terms = (
        f"Nobody is watching. You have a worktree of your own, on branch {branch}; stay in it, push nothing, and claim "
        f"no other task. When it is finished, set #{task.pk} to review with a closing note, and end your turn: "
        f"maiterm commits what you have not.{check * bool(shift.check_command)}\n"
        "If only the user can settle something, ask on the task. To give up, set it to blocked with a note."
    )
    if shift.assignments.filter(number=task.pk, tab__isnull=False).exclude(pk=assignment.pk).exists():
        terms += "\nAnother agent has tried this here. Look at its work first: it may hold a merge with conflicts."
    merged = set(shift.assignments.filter(stage=Stage.DONE).values_list("number", flat=True))
    return f"{briefs.whole_task(task, at_hand=merged)}\n\n{terms}"


def nudge(assignment: Assignment) -> str:
    return (
        f"You stopped, and task #{assignment.number} is still Active; listTasks with its id has all of it. Finish it "
        "and set it to review; or ask the user on the task; or give up, by setting it to blocked with a note."
    )


def bounce(assignment: Assignment) -> str:
    return (
        f"Task #{assignment.number} is Active again. {assignment.detail}\n"
        "Keep both sides' intent, and then set the task to review again. "
        f"This was try {assignment.bounces} of {BOUNCES_ALLOWED}."
    )


def leaving(assignment: Assignment) -> str:
    return f"Task #{assignment.number} has left the shift. {assignment.detail} Stop work on it; your files are kept."
