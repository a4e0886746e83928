"""The routes that read many tasks, and the one that adds a task."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from maiterm.common.errors import Invalid
from maiterm.common.text import parse_id
from maiterm.core.api.base import ApiView, page_of
from maiterm.core.queries.projects import project_for
from maiterm.core.queries.tabs import tab_for
from tasks_app.actions.human import add_task
from tasks_app.api import serializers as shapes
from tasks_app.api.render import render_task, render_tasks
from tasks_app.models import Task
from tasks_app.queries import board
from tasks_app.queries.unattended import unattended

_PAGE = page_of(shapes.TaskSerializer)


def cursor_after(task: Task) -> str:
    return f"{task.rank}.{task.pk}"


class _TaskList(ApiView):
    def tasks_page(self, *, cursor: str = "", limit: int = 100, here: int | None = None, **filters: Any) -> Response:
        """DRF's cursor holds one column and an offset, and many tasks share a rank."""
        tasks = board.filtered(self.user, **filters)
        if cursor:
            rank, task_id = map(parse_id, cursor.partition(".")[::2])
            if rank is None or task_id is None:
                raise Invalid("invalid", "That cursor is not one of ours. Follow `next` as it was given.")
            tasks = board.after(tasks, rank, task_id)
        found, more = board.first_of(tasks, limit)
        following = (
            replace_query_param(self.request.build_absolute_uri(), "cursor", cursor_after(found[-1])) if more else None
        )
        rows = render_tasks(self.user, found, here=tab_for(self.user, here) if here else None)
        return Response({"results": rows, "next": following})


class Tasks(_TaskList):
    @extend_schema(operation_id="tasks_list", parameters=[shapes.TaskQuery], responses=_PAGE)
    def get(self, request: Request) -> Response:
        """The tasks of your projects: active first, then by priority."""
        return self.tasks_page(**self.query(shapes.TaskQuery))


class ProjectTasks(_TaskList):
    @extend_schema(operation_id="projects_tasks_list", parameters=[shapes.ProjectTaskQuery], responses=_PAGE)
    def get(self, request: Request, id: int) -> Response:
        """A project's tasks: active first, then by priority."""
        return self.tasks_page(project=project_for(self.user, id).pk, **self.query(shapes.ProjectTaskQuery))

    @extend_schema(request=shapes.NewTask, responses={201: shapes.TaskSerializer, 200: shapes.TaskSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Add a task. If an unfinished one of that title is already there, the reply is 200 and that task."""
        filed = add_task(actor=self.actor, project_id=project_for(self.user, id).pk, **self.body(shapes.NewTask))
        return Response(render_task(self.user, filed.task), 201 if filed.is_new else 200)


class TaskCounts(ApiView):
    @extend_schema(parameters=[shapes.CountQuery], responses=shapes.TaskCountsSerializer)
    def get(self, request: Request) -> Response:
        """How many tasks match, by lane and by workstream."""
        return Response(board.lane_counts(board.filtered(self.user, **self.query(shapes.CountQuery))))


class UnattendedTasks(ApiView):
    @extend_schema(parameters=[shapes.InProject], responses=page_of(shapes.UnattendedSerializer))
    def get(self, request: Request) -> Response:
        """Work that nothing will wake, with the request that fixes each: the first 100 for each reason."""
        found = unattended(self.user, **self.query(shapes.InProject))
        results = [
            {"reason": each.reason, "words": each.words, "task": task, "fix": each.fix and asdict(each.fix)}
            for each, task in zip(found, render_tasks(self.user, [each.task for each in found]), strict=True)
        ]
        return Response({"results": results, "next": None})
