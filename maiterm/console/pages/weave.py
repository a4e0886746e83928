from collections import defaultdict
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from maiterm.console.drawing import Link, draw
from maiterm.console.pages.base import number, projects_of, render_page, workstream_filter
from maiterm.core.admin.base import user_of
from maiterm.core.models import Project, Tab
from maiterm.core.queries.tabs import all_tabs
from tasks_app.lanes import FINISHED, Lane
from tasks_app.models import Dependency, Task
from tasks_app.queries.board import ORDER, filtered
from tasks_app.queries.rows import open_questions

MOST_TASKS = 150  # of one project; a drawing of more tells nobody anything
_MOST_ALONE_IN_A_CROWD = 24  # tasks with no arrow, which would push the arrows out of sight


def weave(request: HttpRequest) -> HttpResponse:
    user, chosen = user_of(request), number(request, "project")
    projects = projects_of(user)
    drawn = [project for project in projects if chosen in (0, project.pk)]
    workstreams = workstream_filter(request, drawn)
    weaves = [_weave(user, project, workstreams["workstream"]) for project in drawn]
    weaves = [each for each in weaves if each["drawing"].bands]
    return render_page(request, "weave", title="Weave", projects=projects, chosen=chosen, weaves=weaves, **workstreams)


def _weave(user: User, project: Project, workstream: str) -> dict[str, Any]:
    in_flight = filtered(user, project=project.pk, view="in_flight", workstream=workstream)
    telling = in_flight.alias(unclaimed=Q(tab=None)).order_by("-asking", "unclaimed", *ORDER)
    ids = list(telling.values_list("pk", flat=True))
    linked, links = _linked(project, ids)
    alone = [task_id for task_id in ids if task_id not in linked]
    room = len(alone) if len(linked) + len(alone) <= MOST_TASKS else _MOST_ALONE_IN_A_CROWD
    tasks = list(Task.objects.filter(pk__in=[*linked, *alone[:room]]).order_by("pk"))
    found = {task.pk for task in tasks}  # one may have just been deleted
    assignees = {task.tab_id for task in tasks if task.tab_id}
    idle_too = Q() if workstream else Q(state=Tab.State.OPEN)
    tabs = all_tabs().filter(idle_too | Q(pk__in=assignees), project=project).order_by("pk")
    questions = {question.task_id: question for question in open_questions(user).filter(task__project=project)}
    return {
        "project": project,
        "drawing": draw(list(tabs), tasks, [link for link in links if found.issuperset(link)], questions),
        "left_out": len(set(ids) - found),
    }


def _linked(project: Project, in_flight: list[int]) -> tuple[set[int], list[Link]]:
    """Those that are held up, and all that holds them, however far back: parked, dropped or archived work too."""
    unmet = Dependency.objects.filter(task__project=project, task__waiting=True, prerequisite__isnull=False)
    unmet = unmet.exclude(prerequisite__lane=Lane.DONE).exclude(task__lane__in=FINISHED)
    waits_on = defaultdict(list)
    for task_id, prerequisite_id in unmet.order_by("pk").values_list("task_id", "prerequisite_id"):
        waits_on[task_id].append(prerequisite_id)
    linked: dict[int, None] = {}
    for task_id in in_flight:
        chain = [task_id] if task_id in waits_on and len(linked) < MOST_TASKS else []
        while chain and len(linked) < 2 * MOST_TASKS:
            if (reached := chain.pop()) not in linked:
                linked[reached] = None
                chain += waits_on.get(reached, [])
    return set(linked), [(start, end) for end in linked for start in waits_on.get(end, []) if start in linked]
