"""What the owner does to a shift that has begun."""

from django.utils import timezone

from followups_app.actions.recovery import withdraw_recovery
from maiterm.common import worktree_names
from maiterm.common.errors import Refused
from maiterm.core.actions.lifecycle import close_tab
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.controls import Control
from maiterm.core.models import Tab
from maiterm.core.queries.changes import cursors
from maiterm.shifts import controls
from maiterm.shifts.actions.moving import advance
from maiterm.shifts.actions.records import (
    become,
    enter,
    locked,
    mark_task,
    save_assignment,
    save_shift,
    take_back_messages,
)
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import Stage, State
from maiterm.shifts.queries.shifts import watched_shifts
from maiterm.shifts.queries.standing import assignments_of
from maiterm.steering.actions import interrupt_soon
from tasks_app.actions.human import edit_task
from tasks_app.lanes import Lane
from tasks_app.queries.rows import task_in


def pause_shift(*, actor: Actor, shift: Shift) -> Shift:
    return _switch(actor, shift, controls.PAUSE, State.PAUSED)


def resume_shift(*, actor: Actor, shift: Shift) -> Shift:
    return _switch(actor, shift, controls.RESUME, State.RUNNING)


def stop_shift(*, actor: Actor, shift: Shift) -> Shift:
    with locked(shift, actor) as shift:
        shift = _switch(actor, shift, controls.STOP, State.STOPPED)
        for tab in _let_go(shift, actor):
            interrupt_soon(actor=actor, tab=tab)
    return shift


def stop_all(why: str) -> None:
    for shift in watched_shifts():
        with locked(shift) as shift:
            become(shift, State.STOPPED, why)
            _let_go(shift, SYSTEM)


def _let_go(shift: Shift, actor: Actor) -> list[Tab]:
    tabs = []
    for assignment in assignments_of(shift):
        enter(shift, assignment, Stage.LEFT, detail="The shift was stopped.")
        take_back_messages(assignment, "Its shift was stopped.")
        if assignment.tab:
            branch = worktree_names.branch_of(assignment.worktree)
            mark_task(shift, assignment, f"It was stopped. The work so far is in the worktree of {branch}.")
            withdraw_recovery(actor=actor, tab=assignment.tab)
            tabs.append(assignment.tab)
    return tabs


def dismiss_report(*, actor: Actor, shift: Shift) -> Shift:
    with locked(shift, actor) as shift:
        controls.DISMISS.check(actor, shift)
        if shift.unread_since:
            save_shift(shift, "read", actor, unread_since=None)
    return shift


def include_task(*, actor: Actor, shift: Shift, task: int, version: int | None = None) -> Shift:
    """The owner's word for a task as it now stands."""
    with locked(shift, actor) as shift:
        controls.takes_more(actor, shift)
        if version not in (None, task_in(shift.project_id, task).version):
            raise Refused("stale_version", f"#{task} has changed since you saw it. Look again, then retry.")
        included = shift.included | {str(task): cursors([shift.project_id])[shift.project_id]}
        save_shift(shift, "included", actor, included=included, watched=True)
        advance(shift, now=timezone.now())
    return shift


def try_again(*, actor: Actor, assignment: Assignment) -> None:
    """A new agent, in the worktree that the last one left."""
    with locked(assignment.shift, actor) as shift:
        assignment.refresh_from_db()
        controls.TRY_AGAIN.check(actor, assignment)
        assert assignment.task
        save_assignment(shift, assignment, superseded=True, unread=False)
        if assignment.tab and assignment.tab.state in Tab.PRESENT:
            close_tab(actor=actor, tab=assignment.tab)
        edit_task(actor=actor, task=assignment.task, lane=Lane.TODO.value, tab=None)
        include_task(actor=actor, shift=shift, task=assignment.number)


def dismiss_failure(*, actor: Actor, assignment: Assignment) -> None:
    with locked(assignment.shift, actor) as shift:
        controls.DISMISS_FAILURE.check(actor, assignment)
        save_assignment(shift, assignment, unread=False)


def _switch(actor: Actor, shift: Shift, control: Control[Shift], state: State) -> Shift:
    with locked(shift, actor) as shift:
        control.check(actor, shift)
        if shift.state != state:
            shift.early_failures = 0
            shift.save(update_fields=["early_failures"])
            become(shift, state, actor=actor)
    return shift
