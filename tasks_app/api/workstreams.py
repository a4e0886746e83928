from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView, PageQuery, page_of
from maiterm.core.api.projects import NameInput
from maiterm.core.queries.projects import project_for
from tasks_app.actions.workstreams import rename_workstream
from tasks_app.api.serializers import WorkstreamSerializer
from tasks_app.queries.rows import workstream_among, workstreams_for


class Workstreams(ApiView):
    @extend_schema(parameters=[PageQuery], responses=page_of(WorkstreamSerializer))
    def get(self, request: Request, id: int) -> Response:
        """A project's workstreams."""
        workstreams = project_for(self.user, id).workstreams.all()
        return self.page(workstreams, lambda page: WorkstreamSerializer(page, many=True).data)


class OneWorkstream(ApiView):
    @extend_schema(request=NameInput, responses=WorkstreamSerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Rename a workstream. Its tasks stay in it."""
        workstream = workstream_among(workstreams_for(self.user), id)
        renamed = rename_workstream(actor=self.actor, workstream=workstream, **self.body(NameInput))
        return Response(WorkstreamSerializer(renamed).data)
