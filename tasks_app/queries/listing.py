"""Lists for agents. Each is one index scan that stops at its limit, however large the project is."""

import itertools
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from tasks_app import lanes
from tasks_app.inputs import clean_workstream
from tasks_app.models import Task
from tasks_app.queries.board import IN_FLIGHT, ORDER, in_lane, searched
from tasks_app.queries.rows import workstream_named


class Row(NamedTuple):
    """What a task's line needs. Rows sort in the order of a list."""

    rank: int
    id: int
    title: str
    lane: str
    priority: int | None
    tab_id: int | None
    workstream_id: int | None
    asking: bool
    imported: bool


def listed(
    tab: Tab, *, own: bool, ready: bool, lane: str, workstream: str, search: str, offset: int, limit: int
) -> list[Row]:
    narrowed = _narrowed(tab, workstream) & (in_lane(lane) if lane else Q())
    if not ready:
        scope = Q(tab_id=tab.pk) if own else Q(project_id=tab.project_id, archived=False)
        return _rows(searched(Task.objects.filter(scope & narrowed), search), offset, offset + limit)
    # One scan for the tab's rows and one for the unclaimed, merged here: with an OR, the database would sort them all.
    scans = [
        _rows(searched(_ready_tasks(tab.project_id, ready_for, narrowed), search), 0, offset + limit)
        if search
        else _ready(tab.project_id, ready_for, narrowed=narrowed, limit=offset + limit)
        for ready_for in ([tab.pk] if own else [tab.pk, Task.ANYONE])
    ]
    return list(map(Row._make, sorted(itertools.chain(*scans))[offset : offset + limit]))


def in_flight_on(tab: Tab, limit: int) -> list[Row]:
    return _rows(Task.objects.filter(IN_FLIGHT, tab_id=tab.pk), 0, limit)


def next_to_claim(tab: Tab, workstream: str) -> int | None:
    """Active work that was released comes first, then To-do rows: the tab's own, or unclaimed."""
    tasks = Task.objects.filter(_narrowed(tab, workstream), project_id=tab.project_id)
    wanted = [(Task.ANYONE, "active"), (Task.ANYONE, "todo"), (tab.pk, "todo")]
    firsts = [
        row
        for ready_for, lane in wanted
        for row in _rows(tasks.filter(ready_for=ready_for, rank__range=lanes.ranks(lane)), 0, 1)
    ]
    return min(firsts).id if firsts else None


def details_of(task_ids: list[int]) -> dict[int, str]:
    return dict(Task.objects.filter(pk__in=task_ids).values_list("pk", "detail"))


def _narrowed(tab: Tab, workstream: str) -> Q:
    if not workstream:
        return Q()
    name = clean_workstream(workstream)
    return Q(workstream=workstream_named(tab.project_id, name) if name else None)


@prepared
def _ready(project_id: int, ready_for: int, *, narrowed: Q, limit: int) -> QuerySet[Task, tuple[Any, ...]]:
    return _columns(_ready_tasks(project_id, ready_for, narrowed))[:limit]


def _ready_tasks(project_id: int, ready_for: int, narrowed: Q) -> QuerySet[Task]:
    return Task.objects.filter(narrowed, project_id=project_id, ready_for=ready_for)


def _columns(tasks: QuerySet[Task]) -> QuerySet[Task, tuple[Any, ...]]:
    return tasks.order_by(*ORDER).values_list(*Row._fields)


def _rows(tasks: QuerySet[Task], start: int, stop: int) -> list[Row]:
    return list(map(Row._make, _columns(tasks)[start:stop]))
