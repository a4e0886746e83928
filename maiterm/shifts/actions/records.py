"""What the other actions share: the lock, and storing a change so that the host and every page hear of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from approvals_app.actions.notifications import notify
from maiterm.common import wire
from maiterm.core import wakeups
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.delivery.actions.outbox import cancel_message, queue_message
from maiterm.delivery.models import Message
from maiterm.delivery.queries import due_messages
from maiterm.shifts import cards, messages
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import LIVE, Stage, State
from maiterm.shifts.queries.shifts import current, recoveries_of
from tasks_app import inputs
from tasks_app.actions import steps
from tasks_app.actions.batch import editing
from tasks_app.actions.own_notes import add_own_note


@contextmanager
def locked(shift: Shift, actor: Actor = SYSTEM) -> Iterator[Shift]:
    with changing(shift.project_id, actor):
        yield current(shift)


def save_shift(shift: Shift, action: str, actor: Actor = SYSTEM, **values: Any) -> None:
    """The caller holds the lock, and has read `shift` under it."""
    with changing(shift.project_id, actor) as log:
        for name, value in values.items():
            setattr(shift, name, value)
        shift.save(update_fields=list(values))
        log.record("shift", shift.pk, action, state=shift.state)
        wakeups.wake_host(shift.host_id)


def become(shift: Shift, state: State, why: str = "", actor: Actor = SYSTEM) -> None:
    """It rings when it has come to rest by itself."""
    now, by_itself = timezone.now(), state != State.RUNNING and not actor.user
    values = {
        "state": state.value,
        "detail": why,
        "watched": state != State.STOPPED,
        "ended_at": now if state in (State.FINISHED, State.STOPPED) else None,
        "unread_since": now if by_itself else None,
    }
    save_shift(shift, state.value, actor, **values)
    if by_itself:
        title, body = cards.heading(shift), cards.summary(shift)
        notify(user=shift.host.owner, kind=cards.REPORT.name, subject_id=shift.pk, title=title, body=body)


def enter(shift: Shift, assignment: Assignment, stage: Stage, **values: Any) -> None:
    """A new stage, which voids whatever the host was doing for the last."""
    now = timezone.now()
    if assignment.stage == Stage.WORKING:
        values["recoveries"] = recoveries_of(assignment)
    if stage not in LIVE:
        values["timeline"] = [*assignment.timeline, ["", now.timestamp()]]
    save_assignment(shift, assignment, stage=stage.value, step=assignment.step + 1, stage_at=now, **values)


def save_assignment(shift: Shift, assignment: Assignment, **values: Any) -> None:
    with changing(shift.project_id, SYSTEM) as log:
        for name, value in values.items():
            setattr(assignment, name, value)
        assignment.save(update_fields=list(values))
        log.record("shift", shift.pk, assignment.stage, task=assignment.number, tab=assignment.tab_id)
        if values.keys() & {"stage", "step"}:
            wakeups.wake_host(shift.host_id, wire.SHIFTS.name)


def mark_task(shift: Shift, assignment: Assignment, note: str, lane: str = "") -> None:
    if assignment.task:
        add_own_note(task=assignment.task, text=inputs.clean_note(f"Shift {shift.pk}: {note}"[:1500]))
        if lane:
            with editing(shift.project_id, SYSTEM) as batch:
                steps.move(batch, batch.row(assignment.number), lane)


def tell(assignment: Assignment, text: str, output: str = "") -> Message:
    assert assignment.tab
    return queue_message(
        actor=SYSTEM,
        tab=assignment.tab,
        kind=messages.SHIFT,
        by_human=False,
        heading=messages.HEADING,
        text=text,
        output=output,
    )


def take_back_messages(assignment: Assignment, why: str) -> None:
    for message in due_messages().filter(tab_id=assignment.tab_id or 0, kind=messages.SHIFT.name):
        cancel_message(actor=SYSTEM, message=message, outcome=why)
