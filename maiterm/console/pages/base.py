"""What the pages that show tasks share: their words, and the drawer that `?task=ID` opens."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from maiterm.common.errors import NotFound
from maiterm.common.text import parse_id
from maiterm.core.access import visible_projects
from maiterm.core.admin.base import user_of
from maiterm.core.models import Project, Tab
from tasks_app import lanes, words
from tasks_app.api.render import render_task
from tasks_app.queries.rows import task_for, workstream_names

VIEWS = {"unfinished": "Unfinished", "in_flight": "In flight", "stale": "Gone stale"}
_WORDS = {
    "labels": words.CONTROLS,
    "lanes": lanes.Lane.choices,
    "panel_lanes": words.PANEL_LANES,
    "add_lanes": [(lane, words.PANEL_LANES[lane]) for lane in lanes.STARTING],
    "priorities": lanes.PRIORITIES,
}


def render_page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    opened = _opened(user_of(request), number(request, "task")) if request.GET.get("task") else None
    return render(request, f"console/{name}.html", {**_WORDS, "opened": opened, **context})


def number(request: HttpRequest, name: str) -> int:
    """A number from the query; 0 if it is missing or is none."""
    return parse_id(request.GET.get(name, "")) or 0


def projects_of(user: User) -> list[Project]:
    return list(visible_projects(user).order_by("name_key"))


def _opened(user: User, task_id: int) -> dict[str, Any]:
    try:
        task = task_for(user, task_id)
    except NotFound:
        return {"task": None}
    assignable = Q(state__in=Tab.PRESENT) | Q(pk=task.tab_id or 0)
    return {
        "task": render_task(user, task),
        "tabs": Tab.objects.filter(assignable, project_id=task.project_id).order_by("name_key"),
        "workstreams": workstream_names(task.project_id).values(),
    }
