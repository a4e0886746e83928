from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView, Input, Serializer, Text
from tasks_app import diff_pages
from tasks_app.actions import reviewing
from tasks_app.api.render import render_told
from tasks_app.api.serializers import ToldSerializer
from tasks_app.queries.rows import task_for
from tasks_app.queries.work import GUESS


class DiffQuery(Serializer):
    by_file = fields.BooleanField(required=False, help_text="Give `files`, laid out for a page, and no `text`.")


class DiffSerializer(Serializer):
    text = fields.CharField(allow_blank=True, help_text="As git prints it, uncommitted and untracked files included.")
    commit = fields.CharField(allow_blank=True, help_text="The newest in it, to accept with.")
    remarks = fields.ListField(child=fields.CharField(), help_text="What it leaves out, or cannot be sure of.")
    files = fields.ListField(child=fields.DictField(), required=False)


class Acceptance(Input):
    commit = Text(required=False, help_text="The newest that you were shown; empty if none. Default: that of `work`.")


class SendingBack(Input):
    text = Text()


class TaskDiff(ApiView):
    @extend_schema(parameters=[DiffQuery], responses=DiffSerializer)
    def get(self, request: Request, id: int) -> Response:
        """What was changed for a task, read through its host. For that host's owner."""
        by_file = self.query(DiffQuery).get("by_file")
        work, changes = reviewing.read_diff(actor=self.actor, task=task_for(self.user, id))
        commit = next((each["sha"] for each in changes["reading"]["commits"]), "")
        body = {"text": "", "files": diff_pages.laid_out(changes["text"])} if by_file else {"text": changes["text"]}
        return Response({**body, "commit": commit, "remarks": changes["remarks"] + [GUESS] * work.guess})


class AcceptTask(ApiView):
    repeatable = True

    @extend_schema(request=Acceptance, responses=ToldSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Make a task in Review Done. It is refused if the task has commits that you were not shown."""
        told = reviewing.accept_task(actor=self.actor, task=task_for(self.user, id), **self.body(Acceptance))
        return Response(render_told(self.user, told))


class SendTaskBack(ApiView):
    @extend_schema(request=SendingBack, responses=ToldSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Make a task in Review Active, and type your words to its agent, which is woken or restarted for them."""
        told = reviewing.send_back_task(actor=self.actor, task=task_for(self.user, id), **self.body(SendingBack))
        return Response(render_told(self.user, told))
