"""The routes of one task, and of questions."""

from collections.abc import Callable
from functools import partial

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView, page_of
from maiterm.core.queries.recipes import recipe_for
from tasks_app.actions import answers, deleting, human
from tasks_app.api import serializers as shapes
from tasks_app.api.render import render_questions, render_task, render_told
from tasks_app.models import Task
from tasks_app.queries.rows import open_questions, question_for, task_for

MOVES: dict[str, Callable[..., Task]] = {
    "advance": partial(human.step_task, forward=True),
    "back": partial(human.step_task, forward=False),
    "park": human.park_task,
    "unpark": human.unpark_task,
}


class OneTask(ApiView):
    @extend_schema(responses=shapes.TaskSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One task."""
        return Response(render_task(self.user, task_for(self.user, id)))

    @extend_schema(request=shapes.TaskEdit, responses=shapes.TaskSerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Edit, move, assign or unassign a task, or change what it waits on. A held task can only be dropped."""
        task = human.edit_task(actor=self.actor, task=task_for(self.user, id), **self.body(shapes.TaskEdit))
        return Response(render_task(self.user, task))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Delete a task for good. Its agent is told."""
        deleting.delete_task(actor=self.actor, task=task_for(self.user, id))
        return Response(status=204)


class MoveTask(ApiView):
    verb = ""

    @extend_schema(request=shapes.Versioned, responses=shapes.TaskSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Step a task along the flow, or between Backlog and To-do by parking and unparking it."""
        task = MOVES[self.verb](actor=self.actor, task=task_for(self.user, id), **self.body(shapes.Versioned))
        return Response(render_task(self.user, task))


class StartTask(ApiView):
    @extend_schema(request=shapes.Start, responses=shapes.ToldSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Do it: move a task to Active and tell its agent. It moves even if the agent cannot be told."""
        told = human.start_task(actor=self.actor, task=task_for(self.user, id), **self.body(shapes.Start))
        return Response(render_told(self.user, told))


class LaunchOnTask(ApiView):
    @extend_schema(request=shapes.NewAgentOnTask, responses=shapes.ToldSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Do it in a new agent, which is started as one of your `recipes/` was."""
        task, asked = task_for(self.user, id), self.body(shapes.NewAgentOnTask)
        recipe = recipe_for(self.user, asked.pop("recipe"))
        told = human.start_task_in_new_agent(actor=self.actor, task=task, recipe=recipe, **asked)
        return Response(render_told(self.user, told))


class TaskNotes(ApiView):
    @extend_schema(request=shapes.NewNote, responses=shapes.TaskSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Append a line to a task's log."""
        task = human.add_note(actor=self.actor, task=task_for(self.user, id), **self.body(shapes.NewNote))
        return Response(render_task(self.user, task))


class Questions(ApiView):
    @extend_schema(parameters=[shapes.QuestionQuery], responses=page_of(shapes.QuestionSerializer))
    def get(self, request: Request) -> Response:
        """The open questions, oldest first."""
        query = self.query(shapes.QuestionQuery)
        lookups = {"project": "task__project", "tab": "tab"}
        questions = open_questions(self.user).filter(**{lookups[key]: query[key] for key in lookups if key in query})
        return self.page(questions, partial(render_questions, self.user))


class AnswerQuestion(ApiView):
    for_answerers = ("POST",)

    @extend_schema(request=shapes.Answer, responses=shapes.ToldSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Answer with an option or your own words, or with an empty body for the question's `confirm` button."""
        question = question_for(self.user, id)
        told = answers.answer_question(actor=self.actor, question=question, **self.body(shapes.Answer))
        return Response(render_told(self.user, told) | ({"remedy": None} if self.answerer else {}))


class DismissQuestion(ApiView):
    @extend_schema(request=None, responses=shapes.TaskSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Close a question that was handled in the tab. Nothing is sent to the agent."""
        task = answers.dismiss_question(actor=self.actor, question=question_for(self.user, id))
        return Response(render_task(self.user, task))
