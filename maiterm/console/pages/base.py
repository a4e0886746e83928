"""What the pages that show tasks share: their words, and the drawer that `?task=ID` opens."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from maiterm.common import limits
from maiterm.common.errors import NotFound
from maiterm.common.text import one_line, parse_id
from maiterm.core.access import visible_projects
from maiterm.core.admin.base import user_of
from maiterm.core.models import Project, Tab
from tasks_app import lanes, words
from tasks_app.api.render import render_tasks
from tasks_app.models import Workstream
from tasks_app.queries import history
from tasks_app.queries.rows import task_for, workstream_names
from tasks_app.queries.workstreams import name_now, names_in

VIEWS = {
    "unfinished": "Unfinished",
    "in_flight": "In flight",
    "review": "To review",
    "ready_to_start": "Ready to start",
    "stale": "Gone stale",
}
_HISTORY_SHOWN = 10
_WORDS = {
    "labels": words.CONTROLS,
    "lanes": lanes.Lane.choices,
    "panel_lanes": words.PANEL_LANES,
    "add_lanes": [(lane, words.PANEL_LANES[lane]) for lane in lanes.STARTING],
    "priorities": lanes.PRIORITIES,
}


def render_page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    opened = _opened(user_of(request), number(request, "task"), context.get("tab")) if request.GET.get("task") else None
    return render(request, f"console/{name}.html", {**_WORDS, "opened": opened, **context})


def number(request: HttpRequest, name: str) -> int:
    """A number from the query; 0 if it is missing or is none."""
    return parse_id(request.GET.get(name, "")) or 0


def projects_of(user: User) -> list[Project]:
    return list(visible_projects(user).order_by("name_key"))


def workstream_filter(request: HttpRequest, projects: list[Project]) -> dict[str, Any]:
    """For tasks/workstream_filter.html. One that is in force stays among the choices, whichever project is picked."""
    chosen = name_now(projects, one_line(request.GET.get("workstream", ""))[: limits.NAME.size])
    names = names_in(projects)
    choices = dict.fromkeys([*names, chosen or Workstream.NONE, Workstream.NONE])
    return {"workstream": chosen, "workstreams": names, "workstream_choices": list(choices)}


def _opened(user: User, task_id: int, here: Tab | None) -> dict[str, Any]:
    try:
        task = task_for(user, task_id)
    except NotFound:
        return {"task": None}
    assignable = Q(state__in=Tab.PRESENT) | Q(pk=task.tab_id or 0)
    return {
        "task": render_tasks(user, [task], here=here)[0],
        "history": history.entries(history.history_of(task)[:_HISTORY_SHOWN]),
        "tabs": Tab.objects.filter(assignable, project_id=task.project_id).order_by("name_key"),
        "workstreams": workstream_names(task.project_id).values(),
    }
