"""Writes rows straight into an installation's database. It runs in a process of that installation: see `seeded`."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from uuid import uuid4

from django.contrib.auth.models import Group, User
from django.db import connections, transaction
from django.utils import timezone

from benchmarks import data
from followups_app.models import FollowUp
from maiterm.core.actions.operators import OPERATORS, first_operator
from maiterm.core.actions.projects import project_named
from maiterm.core.actions.tokens import issue_host_token, issue_tab_token
from maiterm.core.actors import SYSTEM
from maiterm.core.bulk import insert_rows
from maiterm.core.models import Host, Project, Tab
from maiterm.mcp.briefing import briefing
from tasks_app.models import Dependency, Question, Task, Workstream, key_of


def _fields(model):
    return [field for field in model._meta.concrete_fields if not field.primary_key]


@transaction.atomic
def tasks(project, count):
    """In an empty installation, a task's id is its number."""
    rows, fields = data.rows(count), _fields(Task)
    task = Task(project_id=project)  # one serves for all, which halves the time

    def values(row):
        task.title, task.detail, task.stored_lane = row.title, row.description, row.lane
        task.waiting = bool(row.waits_on) and rows[row.waits_on - 1].lane != "done"
        task.derive()
        return [getattr(task, field.attname) for field in fields]

    list(insert_rows(connections["default"], fields, map(values, rows)))
    ids = list(Task.objects.filter(project_id=project).order_by("pk").values_list("pk", flat=True))
    edges = ([ids[row.number - 1], ids[row.waits_on - 1], None, ""] for row in rows if row.waits_on)
    list(insert_rows(connections["default"], _fields(Dependency), edges))
    return [ids[number - 1] for number in data.free_to_start(rows)[:100]]


@transaction.atomic
def job(project, tab, count, detail_bytes=50, chained=False, asking=False):
    """To-do tasks of one tab, in a new workstream. Returns its name and their ids."""
    name = f"Job {uuid4().hex[:6]}"
    workstream = Workstream.objects.create(project_id=project, name=name, name_key=key_of(name))
    detail = ("Keep the **old** flag working, and see `setup.py`.\n\n" * (detail_bytes // 50))[:detail_bytes]
    task, fields = Task(project_id=project, tab_id=tab, workstream=workstream, detail=detail), _fields(Task)
    task.stored_lane, task.asking = "blocked" if asking else "todo", asking

    def values(number):
        task.title, task.waiting = f"Step {number} of {name}", chained and number > 0
        task.derive()
        return [getattr(task, field.attname) for field in fields]

    list(insert_rows(connections["default"], fields, map(values, range(count))))
    ids = list(workstream.tasks.order_by("pk").values_list("pk", flat=True))
    Dependency.objects.bulk_create(Dependency(task_id=b, prerequisite_id=a) for a, b in pairwise(ids * chained))
    asked = {"tab_id": tab, "kind": "decision", "text": "Which one?", "options": ["This", "That"]}
    Question.objects.bulk_create(Question(task_id=each, **asked) for each in ids * asking)
    return name, ids


@transaction.atomic
def machines(count, tabs_each, tasks_each):
    """Hosts that nothing runs, each with a project of its own and its tabs' tokens."""
    operator, made = first_operator(), []
    for number in range(count):
        host = Host.objects.create(name=f"machine-{number}", owner=operator)
        project = project_named(user=operator, reference=f"project-{number}")
        tabs = Tab.objects.bulk_create(
            Tab(project=project, host=host, name=name, name_key=name, folder="/", runtime="demo", agent="idle")
            for name in (f"tab-{index}" for index in range(tabs_each))
        )
        made.append(
            {
                "token": issue_host_token(actor=SYSTEM, host=host),
                "tabs": [[tab.pk, issue_tab_token(tab=tab)] for tab in tabs],
                "tasks": tasks(project.pk, tasks_each),
            }
        )
    return made


def ordinary_owners():
    """Unlike a superuser's, their rights are looked up on each call."""
    for user in User.objects.all():
        user.groups.add(Group.objects.get(name=OPERATORS))
        for project in Project.objects.all():
            project.members.add(user)
    User.objects.update(is_superuser=False)


def briefing_of(tab):
    """As it would be with a terminal."""
    row = Tab.objects.get(pk=tab)
    row.runtime = "claude"
    return briefing(row)


def distant_follow_ups(tabs):
    """As many as each tab may have, due over the next days."""
    tomorrow = timezone.now() + timedelta(days=1)
    FollowUp.objects.bulk_create(
        FollowUp(
            tab_id=tab, prompt="Look again.", trigger="time", due_at=tomorrow + timedelta(hours=hours, seconds=tab)
        )
        for tab in tabs
        for hours in range(FollowUp.MOST_PENDING)
    )


def near_follow_ups(tabs, prompt, after, apart):
    """One for each tab. No tool takes a time under a minute away. Returns when they are due."""
    times = [timezone.now().timestamp() + after + index * apart for index in range(len(tabs))]
    FollowUp.objects.bulk_create(
        FollowUp(tab_id=tab, prompt=prompt, trigger="time", due_at=datetime.fromtimestamp(at, UTC))
        for tab, at in zip(tabs, times, strict=True)
    )
    return times
