"""What a human can do to a shift, and to a task that it could not finish."""

from dataclasses import replace

from django.utils import timezone

from maiterm.common.errors import Refused
from maiterm.core.actors import Actor
from maiterm.core.controls import Already, Control, Moot, Rule, owns_host
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import Stage, State
from tasks_app.models import Task


def _leads_to(state: State, *, only_from: State | None = None) -> Rule[Shift]:
    def rule(actor: Actor, shift: Shift) -> None:
        if shift.state == state:
            raise Already
        if not shift.watched or (only_from and shift.state != only_from):
            raise Moot("shift_over", f"Shift {shift.pk} is {shift.state}.")

    return rule


def _unread(actor: Actor, shift: Shift) -> None:
    if shift.unread_since is None:
        raise Already


def takes_more(actor: Actor, shift: Shift) -> None:
    owns_host(actor, shift)
    if shift.state == State.STOPPED or (shift.ended_at and not shift.begun):
        raise Moot("shift_over", f"Shift {shift.pk} is {shift.state}. Start another.")
    if shift.until and shift.until <= timezone.now():
        raise Refused("shift_over", f"Shift {shift.pk} is past its stop time. Start another.")


def _may_go_again(actor: Actor, assignment: Assignment) -> None:
    takes_more(actor, assignment.shift)
    task = assignment.task
    if assignment.stage != Stage.FAILED or assignment.superseded or task is None or task.finished or task.archived:
        raise Moot("settled", f"#{assignment.number} has been settled since it failed.")
    if task.held or task.tab_id not in (None, assignment.tab_id):
        raise Refused("task_moved", f"#{task.pk} now waits on another task, or belongs to another tab.")


PAUSE = Control[Shift](
    "pause",
    "Pause",
    "POST shifts/{id}/pause/",
    [owns_host, _leads_to(State.PAUSED, only_from=State.RUNNING)],
    done="Paused.",
    hint="It starts no agent and types nothing. Turns that are running go on.",
)
RESUME = Control[Shift](
    "resume",
    "Resume",
    "POST shifts/{id}/resume/",
    [owns_host, _leads_to(State.RUNNING, only_from=State.PAUSED)],
    done="Resumed.",
    style="primary",
)
STOP = Control[Shift](
    "stop",
    "Stop",
    "POST shifts/{id}/stop/",
    [owns_host, _leads_to(State.STOPPED)],
    confirm="Its agents are interrupted, and nothing more is merged. All work stays where it is.",
    done="Stopped.",
    style="danger",
)
DISMISS = Control[Shift]("dismiss", "Dismiss", "POST shifts/{id}/dismiss/", [owns_host, _unread], style="quiet")
SHIFT_CONTROLS = [PAUSE, RESUME, STOP, DISMISS]

REPEAT = Control[Shift](
    "repeat", "Start a shift", "POST shifts/{id}/repeat/", [owns_host], done="The shift has started."
)


def repeating_on(shift: Shift, workstream: str) -> Control[Shift]:
    agents = ", ".join(map(str, shift.pools.all()))
    commands = [f"{name}: {text}" for name, text in (("Set-up", shift.setup), ("Check", shift.check_command)) if text]
    terms = [f"As shift {shift.pk}: {agents}, in {shift.checkout}.", *(commands or ["Nothing is checked."])]
    return replace(REPEAT, body=lambda _: {"workstream": workstream}, confirm="\n".join(terms))


def including(task: Task) -> Control[Shift]:
    body = {"task": task.pk, "version": task.version}
    return Control("include", "Add to the shift", "POST shifts/{id}/include/", [takes_more], lambda _: body)


TRY_AGAIN = Control[Assignment](
    "try_again",
    "Try again",
    "POST assignments/{id}/try-again/",
    [_may_go_again],
    confirm="Its tab is closed, and a new agent starts in the same worktree.",
    done="It is To-do again.",
)
DISMISS_FAILURE = Control[Assignment](
    "dismiss",
    "Dismiss",
    "POST assignments/{id}/dismiss/",
    [lambda actor, assignment: owns_host(actor, assignment.shift)],
    style="quiet",
)
FAILURE_CONTROLS = [TRY_AGAIN, DISMISS_FAILURE]
