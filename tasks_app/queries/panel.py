"""What one tab is doing."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, OuterRef, Q, Subquery

from maiterm.core.models import Tab
from tasks_app.models import Question, Task
from tasks_app.queries.board import IN_FLIGHT, ORDER, PARKED, in_lane

ROWS_SHOWN = 200


@dataclass(frozen=True)
class Panel:
    tasks: list[Task]  # the first of the tab's work in flight
    sizes: dict[int | None, int]  # how much of that work each workstream has in all
    counts: dict[str, int]  # unclaimed, parked, done, dropped, and elsewhere


def panel_of(tab: Tab) -> Panel:
    board = Task.objects.filter(project_id=tab.project_id, archived=False)
    work = Task.objects.filter(IN_FLIGHT, tab=tab, archived=False)
    within_reach = Q(tab=tab) | Q(tab=None)
    counted = {
        "unclaimed": IN_FLIGHT & Q(tab=None),
        "parked": PARKED & within_reach,
        "done": in_lane("done") & within_reach,
        "dropped": in_lane("dropped") & within_reach,
        "elsewhere": IN_FLIGHT & ~within_reach,
    }
    return Panel(
        tasks=list(work.order_by(*ORDER)[:ROWS_SHOWN]),
        sizes=dict(work.values_list("workstream_id").annotate(Count("pk"))),
        counts=board.aggregate(**{key: Count("pk", filter=which) for key, which in counted.items()}),
    )


def current_tasks(tabs: list[Tab]) -> dict[int, Any]:
    """Each tab's first Active row."""
    first = Task.objects.filter(in_lane("active"), tab=OuterRef("pk")).order_by(*ORDER).values("pk")[:1]
    ids = Tab.objects.filter(pk__in=[tab.pk for tab in tabs]).values(task=Subquery(first))
    found = Task.objects.filter(pk__in=ids).values_list("tab_id", "pk", "title", "lane")
    return {tab_id: {"id": pk, "title": title, "lane": lane} for tab_id, pk, title, lane in found}


def open_question_counts(tabs: list[Tab]) -> dict[int, Any]:
    asked = Question.objects.filter(tab__in=tabs, state=Question.State.OPEN, task__archived=False)
    return {tab.pk: 0 for tab in tabs} | dict(asked.values_list("tab_id").annotate(Count("pk")))
