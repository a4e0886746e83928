"""A shift's two kinds of decision: its report, and a task that it could not finish."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from approvals_app.kinds import Kind
from approvals_app.queries.decisions import Decision, on_tab, open_ids
from maiterm.core.actors import Actor
from maiterm.core.controls import offer, part
from maiterm.shifts.controls import FAILURE_CONTROLS, SHIFT_CONTROLS
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.queries.report import report_of
from maiterm.shifts.queries.shifts import assignments_for, shifts_for
from tasks_app.lanes import FINISHED

SHIFT_LETTER = "n"


def heading(shift: Shift) -> str:
    return f"The shift on {shift.name} is {shift.state}"


def summary(shift: Shift) -> str:
    return f"{shift.detail} {report_of(shift).summary}".strip()


def _reports(user: User, tab_id: int | None) -> list[Decision]:
    return [
        Decision(
            kind=REPORT.name,
            id=shift.pk,
            at=shift.unread_since,
            title=heading(shift),
            text=summary(shift),
            icon="done",
            tone="yellow" if shift.detail else "good",
            parts=[
                *part("code", shift.output),
                *part("command", f"maiterm shifts report {shift.pk}"),
                *part("fine", f"On branch {shift.branch}, in {shift.checkout}."),
            ],
            tab=None,
            tab_name=None,
            **_project(shift),
            **offer(SHIFT_CONTROLS, Actor.human(user), shift, shift.pk, letter=SHIFT_LETTER),
        )
        for shift in ([] if tab_id else shifts_for(user).filter(unread_since__isnull=False))
        if shift.unread_since
    ]


def _unsettled(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    return assignments.filter(unread=True, task__archived=False).exclude(task__stored_lane__in=FINISHED)


def _failures(user: User, tab_id: int | None) -> list[Decision]:
    return [
        Decision(
            kind=FAILURE.name,
            id=each.pk,
            at=each.stage_at,
            title="A shift could not finish a task",
            text=each.detail,
            tone="bad",
            task=each.number,
            task_title=each.title,
            parts=part("folded", each.output, "The command's output"),
            tab=each.tab_id,
            tab_name=each.tab.name if each.tab else None,
            **_project(each.shift),
            **offer(FAILURE_CONTROLS, Actor.human(user), each, each.pk, letter="f"),
        )
        for each in _unsettled(assignments_for(user)).filter(**on_tab(tab_id))
    ]


def _project(shift: Shift) -> dict[str, Any]:
    return {"project": shift.project_id, "project_name": shift.project.name}


REPORT = Kind("shift", _reports, lambda ids: open_ids(Shift.objects.filter(unread_since__isnull=False), ids))
# It does not ring: the report will.
FAILURE = Kind("shift_task", _failures, lambda ids: open_ids(_unsettled(Assignment.objects.all()), ids))
