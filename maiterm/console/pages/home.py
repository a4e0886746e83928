from collections import Counter
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from maiterm.console.pages.base import VIEWS, projects_of, render_page
from maiterm.core.admin.base import user_of
from maiterm.core.api import tabs as tabs_api
from maiterm.core.api.recipes import RecipeSerializer
from maiterm.core.models import Project, Tab
from maiterm.core.queries.health import beat_state
from maiterm.core.queries.hosts import hosts_for
from maiterm.core.queries.recipes import recipes_for
from maiterm.core.queries.tabs import tabs_for
from maiterm.stack import queries as stack
from tasks_app.api.render import render_tasks
from tasks_app.lanes import Lane
from tasks_app.queries.board import cell_counts, filtered, view_counts
from tasks_app.queries.unattended import MOST_OF_EACH, unattended
from tasks_app.queries.workstreams import names_in

ROWS = 8


def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    present = tabs_for(user).filter(state__in=Tab.PRESENT)
    left_alone, projects = unattended(user), projects_of(user)
    cells = cell_counts(filtered(user))
    tabs = tabs_api.render(user, list(present.order_by("state", "project__name_key", "name_key")))
    return render_page(
        request,
        "home",
        title="Home",
        tabs=tabs,
        stalled=[row["name"] for row in tabs if row["stall"]],
        unattended=left_alone,
        unattended_cut=MOST_OF_EACH in Counter(each.reason for each in left_alone).values(),
        shown_unattended=len(left_alone) if request.GET.get("unattended") else ROWS,
        lists=[_first_tasks(user, view, count) for view, count in view_counts(user, cells).items()],
        recipes=RecipeSerializer(recipes_for(user)[:ROWS], many=True, context={"user": user}).data,
        beat=beat_state(),
        hosts=hosts_for(user).order_by("name", "pk"),
        services=_services(user),
        projects=projects,
        summaries=_summaries(cells, projects),
        workstreams=names_in(projects),
    )


def _first_tasks(user: User, view: str, count: int) -> dict[str, Any]:
    first = render_tasks(user, filtered(user, view=view)[: min(count, ROWS)])
    return {"view": view, "label": VIEWS[view], "count": count, "tasks": first}


def _services(user: User) -> list[dict[str, Any]]:
    return [
        {
            "service": service,
            "status": stack.status_words(service),
            "verbs": [verb for verb in stack.service_controls(user, service) if verb in ("start", "stop")],
        }
        for service in stack.services_for(user).order_by("project__name_key", "pk")
    ]


def _summaries(cells: dict[tuple[int, str, int | None], int], projects: list[Project]) -> list[dict[str, Any]]:
    counts = Counter[tuple[int, str]]()
    for (project_id, lane, _), count in cells.items():
        counts[project_id, lane] += count
    return [
        {
            "project": project,
            "lanes": [
                {"lane": lane, "label": label, "count": counts[project.pk, lane]}
                for lane, label in Lane.choices
                if (project.pk, lane) in counts
            ],
        }
        for project in projects
    ]
