from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from maiterm.console.drawing import draw
from maiterm.console.pages.base import number, projects_of, render_page
from maiterm.core.admin.base import user_of
from maiterm.core.models import Project, Tab
from maiterm.core.queries.tabs import all_tabs
from tasks_app.lanes import Lane
from tasks_app.models import Dependency, Task
from tasks_app.queries.board import ORDER, filtered
from tasks_app.queries.rows import open_questions

MOST_TASKS = 150  # of one project; a drawing of more tells nobody anything


def weave(request: HttpRequest) -> HttpResponse:
    user, chosen = user_of(request), number(request, "project")
    projects = projects_of(user)
    weaves = [_weave(user, project) for project in projects if chosen in (0, project.pk)]
    weaves = [each for each in weaves if each["drawing"].bands]
    return render_page(request, "weave", title="Weave", projects=projects, chosen=chosen, weaves=weaves)


def _weave(user: User, project: Project) -> dict[str, Any]:
    in_flight = filtered(user, project=project.pk, view="in_flight")
    # Where there are too many, a drawing is most use for questions, then tabs' own work, then what is held up.
    telling = in_flight.alias(unclaimed=Q(tab=None)).order_by("-asking", "unclaimed", "-waiting", *ORDER)
    tasks: dict[int, Task] = {task.pk: task for task in telling[:MOST_TASKS]}
    links = []
    # A prerequisite that is parked, dropped or archived is drawn too, since it still holds a task up.
    unmet = Dependency.objects.filter(task__in=list(tasks)).exclude(prerequisite__lane=Lane.DONE)
    for dependency in unmet.select_related("prerequisite").order_by("pk"):
        if prerequisite := dependency.prerequisite:
            if len(tasks) < 2 * MOST_TASKS:
                tasks.setdefault(prerequisite.pk, prerequisite)
            if prerequisite.pk in tasks:
                links.append((prerequisite.pk, dependency.task_id))
    assignees = {task.tab_id for task in tasks.values() if task.tab_id}
    tabs = all_tabs().filter(Q(state=Tab.State.OPEN) | Q(pk__in=assignees), project=project).order_by("pk")
    questions = {question.task_id: question for question in open_questions(user).filter(task__project=project)}
    return {
        "project": project,
        "drawing": draw(list(tabs), [tasks[pk] for pk in sorted(tasks)], links, questions),
        "left_out": in_flight.exclude(pk__in=list(tasks)).count(),
    }
