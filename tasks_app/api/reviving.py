from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView
from tasks_app.actions.reviving import restart_on_task
from tasks_app.api.render import render_told
from tasks_app.api.serializers import ToldSerializer
from tasks_app.queries.rows import task_for


class RestartOnTask(ApiView):
    @extend_schema(request=None, responses=ToldSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Restart the exited agent that has this Active task, and tell it to carry on."""
        return Response(render_told(self.user, restart_on_task(actor=self.actor, task=task_for(self.user, id))))
