from functools import partial
from typing import Any

from celery import shared_task
from django.utils import timezone

from maiterm.core.models import Tab
from maiterm.core.periodic import containing_failure, enqueue_on_commit, periodic
from maiterm.shifts.actions.moving import advance
from maiterm.shifts.actions.records import become, locked
from maiterm.shifts.models import Shift
from maiterm.shifts.planning import State
from maiterm.shifts.queries.shifts import under_way_on_tab, watched_shifts, with_id
from tasks_app.lanes import Lane


@periodic(seconds=4)
def sweep_shifts() -> None:
    for shift in watched_shifts():
        _advance(shift)


@shared_task
def advance_shift(shift_id: int) -> None:
    for shift in with_id(shift_id):
        _advance(shift)


def on_tab_changed(*, tab: Tab, **_: Any) -> None:
    """A turn that has handed its task in, or asked a question, should not wait for the next sweep."""
    for assignment in under_way_on_tab(tab.pk):
        if assignment.task and assignment.task.lane != Lane.ACTIVE:
            enqueue_on_commit(advance_shift, assignment.shift_id)


def _advance(shift: Shift) -> None:
    """One that fails is paused and shown, and holds up no other."""
    with containing_failure("advance", shift, partial(_pause, shift)):
        advance(shift, now=timezone.now())


def _pause(shift: Shift, cause: str) -> None:
    with locked(shift) as shift:
        if shift.state == State.RUNNING:
            become(shift, State.PAUSED, f"maiterm failed on it ({cause}). Its log has more.")
