from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from maiterm.common import limits
from maiterm.common.text import one_line, parse_id
from maiterm.console.pages.base import VIEWS, number, projects_of, render_page, workstream_filter
from maiterm.console.swimlanes import Board, lay_out
from maiterm.core.access import can_operate
from maiterm.core.actors import Actor
from maiterm.core.admin.base import user_of
from maiterm.core.controls import offer
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import tabs_for
from maiterm.shifts.controls import repeating_on
from maiterm.shifts.queries.shifts import latest_own
from tasks_app.api.render import render_tasks
from tasks_app.lanes import Lane
from tasks_app.queries.board import UNCLAIMED, filtered
from tasks_app.queries.rows import tasks_for


def board(request: HttpRequest) -> HttpResponse:
    user, filters = user_of(request), _filters(request)
    projects = projects_of(user)
    chosen = [project for project in projects if filters.get("project") in (None, project.pk)]
    workstreams = workstream_filter(request, chosen)
    if workstreams["workstream"]:
        filters["workstream"] = workstreams["workstream"]
    tasks, added = filtered(user, **filters), tasks_for(user).filter(pk=number(request, "added"))
    unmatched = added.exclude(pk__in=tasks.filter(pk=number(request, "added"))).first()
    layout = lay_out(tasks | added if unmatched else tasks, projects, partial(number, request))
    _fill(user, layout)
    _offer_shifts(user, layout)
    present = Q(project__in=chosen, state__in=Tab.PRESENT)
    return render_page(
        request,
        "board",
        title="Board",
        board=layout,
        filters=filters,
        projects=projects,
        unmatched=unmatched,
        **workstreams,
        tabs=tabs_for(user).filter(present | Q(pk=number(request, "tab"))).order_by("name_key"),
        views=VIEWS,
        can_add=can_operate(user),
    )


def _filters(request: HttpRequest) -> dict[str, Any]:
    """Those of the query's filters that make sense."""
    tab, view = request.GET.get("tab", ""), request.GET.get("view", "")
    given = {
        "search": one_line(request.GET.get("search", ""))[: limits.NAME.size],
        "project": number(request, "project"),
        "tab": tab if tab == UNCLAIMED else parse_id(tab),
        "view": view if view in VIEWS else "",
    }
    return {name: value for name, value in given.items() if value}


def _fill(user: User, layout: Board) -> None:
    shown = tasks_for(user).filter(pk__in=[task_id for cell in layout.cells for task_id in cell.shown])
    rows = {row["id"]: row for row in render_tasks(user, list(shown))}
    for cell in layout.cells:
        cell.tasks = [rows[task_id] for task_id in cell.shown if task_id in rows]  # one may have just been deleted


def _offer_shifts(user: User, layout: Board) -> None:
    latest = latest_own(user)
    for swimlane in layout.swimlanes:
        has_work = any(cell.ids for cell in swimlane.cells if cell.lane == Lane.TODO)
        if swimlane.workstream and has_work and (shift := latest.get(swimlane.project.pk)):
            control = repeating_on(shift, swimlane.workstream)
            swimlane.actions = offer([control], Actor.human(user), shift, shift.pk)["actions"]
