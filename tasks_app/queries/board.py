"""Lists for people: across projects, filtered and counted."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from maiterm.common import limits
from maiterm.common.text import one_line, parse_id
from tasks_app import lanes, text_index
from tasks_app.folding import fold
from tasks_app.inputs import clean_workstream
from tasks_app.lanes import Lane
from tasks_app.models import Task, Workstream, key_of
from tasks_app.queries.rows import tasks_for

ORDER = ("rank", "id")
UNCLAIMED = "none"
_PAGE_CHARACTERS = 500_000
_TERM = re.compile(r'["“„]([^"“”„]+)["”“]|([^\s"“”„]+)')

# How long a row may go untouched. Backlog and finished work never go stale.
STALE_AFTER = {lane: timedelta(days=1 if lane == Lane.ACTIVE else 7) for lane in lanes.IN_FLIGHT}

# A parked row that waits on another shows as Blocked, and is still not in flight.
IN_FLIGHT = Q(rank__range=lanes.ranks("active", "todo")) & ~Q(stored_lane="backlog")
PARKED = Q(rank__range=lanes.ranks("blocked", "backlog"), stored_lane="backlog")


def in_lane(lane: str) -> Q:
    """By the lane that is shown. A range of ranks, since that is what the indexes hold."""
    return Q(rank__range=lanes.ranks(lane))


def matching(search: str) -> Q:
    """Every word and "quoted phrase" is in the title or the detail; or the search is the task's id."""
    return _search(search)[0]


def searched(tasks: QuerySet[Task], search: str, *, by_workstream: bool = False) -> QuerySet[Task]:
    """Those that match. Given a few ids and a project, SQLite would read the project, so it gets the ids alone."""
    found, are_few = _search(search)
    if found and by_workstream and (named := Workstream.objects.filter(name__icontains=search)).exists():
        found |= Q(workstream__in=named)
    return Task.objects.filter(found, Exists(tasks.filter(pk=OuterRef("pk")))) if are_few else tasks.filter(found)


def _search(search: str) -> tuple[Q, bool]:
    """The filter, and whether the text index has narrowed it to a few ids."""
    terms = [fold(one_line(phrase or word)) for phrase, word in _TERM.findall(limits.NAME.check("search", search))]
    found = candidates = text_index.candidates(terms)
    for term in terms:
        found &= Q(title__icontains=term) | Q(detail__icontains=term) | Q(folded__contains=term)
    return found | Q(pk=task_id) if (task_id := parse_id(search)) else found, bool(candidates)


def is_stale(task: Task, now: datetime) -> bool:
    in_flight = task.stored_lane in lanes.IN_FLIGHT and not task.archived
    return in_flight and task.updated_at <= now - STALE_AFTER[task.lane]


def _stale() -> Q:
    now = timezone.now()
    untouched = (Q(lane=lane, updated_at__lte=now - after) for lane, after in STALE_AFTER.items())
    in_flight = Q(lane__in=lanes.IN_FLIGHT, updated_at__lte=now - min(STALE_AFTER.values())) & ~Q(stored_lane="backlog")
    return in_flight & Q(*untouched, _connector=Q.OR)


VIEWS: dict[str, Callable[[], Q]] = {
    "in_flight": lambda: IN_FLIGHT,
    "parked": lambda: PARKED,
    "ready": lambda: Q(ready_for__isnull=False),
    "ready_to_start": lambda: in_lane("todo") & Q(ready_for__isnull=False),
    "review": lambda: in_lane("review"),
    "stale": _stale,
    "unfinished": lambda: Q(rank__range=lanes.ranks("active", "backlog")),
}


def filtered(
    user: User,
    *,
    project: int | None = None,
    lane: str = "",
    workstream: str = "",
    tab: int | str = "",
    or_unclaimed: bool = False,
    search: str = "",
    view: str = "",
) -> QuerySet[Task]:
    """In the order of every list. `tab` is an id, or UNCLAIMED."""
    wanted = Q()
    if project is not None:
        wanted &= Q(project_id=project)
    if lane:
        wanted &= in_lane(lane)
    if view:
        wanted &= VIEWS[view]()
    if workstream:
        name = clean_workstream(workstream)
        wanted &= Q(workstream__name_key=key_of(name)) if name else Q(workstream=None)
    if tab != "":
        owned = Q(tab=None if tab == UNCLAIMED else tab)
        wanted &= owned | Q(tab=None) if or_unclaimed else owned
    return searched(tasks_for(user).filter(wanted), search).order_by(*ORDER)


def after(tasks: QuerySet[Task], rank: int, task_id: int) -> QuerySet[Task]:
    """What follows a row. Unlike an offset, it skips and repeats nothing when earlier rows move."""
    return tasks.filter(Q(rank__gt=rank) | Q(pk__gt=task_id), rank__gte=rank)


def first_of(tasks: QuerySet[Task], limit: int) -> tuple[list[Task], bool]:
    """A page, and whether more follow. Long details end it early, as a reply is held in memory several times."""
    lengths = list(tasks.values_list(Length("detail"), flat=True)[: limit + 1])
    fitting = sum(before < _PAGE_CHARACTERS for before in accumulate(lengths[: limit - 1], initial=0))
    found = list(tasks[: fitting + 1])
    return found[:fitting], len(found) > fitting


def cell_counts(tasks: QuerySet[Task]) -> dict[tuple[int, str, int | None], int]:
    """By project, lane and workstream."""
    cells = tasks.order_by().values_list("project_id", "lane", "workstream_id").annotate(count=Count("*"))
    return {(project_id, lane, workstream_id): count for project_id, lane, workstream_id, count in cells}


def view_counts(user: User, cells: dict[tuple[int, str, int | None], int]) -> dict[str, int]:
    """Of the views that Home lists, given the `cell_counts` of all the user's tasks. Most follow from those."""

    def in_lanes(*wanted: str) -> int:
        return sum(count for (_, lane, _), count in cells.items() if lane in wanted)

    parked_and_held = tasks_for(user).filter(lane="blocked", stored_lane="backlog").count()
    return {
        "review": in_lanes("review"),
        "stale": filtered(user, view="stale").count(),
        "ready_to_start": in_lanes("todo"),
        "in_flight": in_lanes(*lanes.IN_FLIGHT) - parked_and_held,
    }


def lane_counts(tasks: QuerySet[Task]) -> dict[str, Any]:
    """The total, the count of each lane, and the same for each workstream that has rows."""
    cells = tasks.order_by().values_list("project_id", "workstream__name", "lane").annotate(count=Count("pk"))
    groups: dict[tuple[int, str], dict[str, int]] = {}
    for project_id, name, lane, count in cells:
        groups.setdefault((project_id, name or ""), dict.fromkeys(Lane.values, 0))[lane] = count
    totals = {lane: sum(group[lane] for group in groups.values()) for lane in Lane.values}
    named_first = sorted(groups, key=lambda key: (key[0], not key[1], key[1].casefold()))
    return {
        "total": sum(totals.values()),
        "lanes": [{"lane": lane, "label": lanes.LABELS[lane], "count": count} for lane, count in totals.items()],
        "workstreams": [
            {"name": key[1] or None, "project": key[0], "total": sum(groups[key].values()), "lanes": groups[key]}
            for key in named_first
        ],
    }
