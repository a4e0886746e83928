from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.api.base import ApiView, PageQuery, Serializer, page_of
from maiterm.core.queries.projects import project_for
from maiterm.stack import queries
from maiterm.stack.actions import definitions, lookups, procfile, running
from maiterm.stack.api import serializers
from maiterm.stack.api.serializers import ServiceSerializer


class _View(ApiView):
    def render(self, found: object, *, many: bool = False) -> Any:
        return ServiceSerializer(found, many=many, context={"user": self.user}).data

    def placed(self, project_id: int, shape: type[Serializer]) -> dict[str, Any]:
        """The body, with the actor, the project and the host that an action needs."""
        project, body = project_for(self.user, project_id), self.body(shape)
        host = queries.host_to_run_on(self.user, project.pk, body.get("host"))
        return body | {"actor": self.actor, "project": project, "host": host}


class Services(_View):
    @extend_schema(operation_id="project_services_list", parameters=[PageQuery], responses=page_of(ServiceSerializer))
    def get(self, request: Request, id: int) -> Response:
        """A project's services."""
        return self.page(queries.services_of(project_for(self.user, id).pk), lambda page: self.render(page, many=True))

    @extend_schema(request=serializers.NewService, responses={201: ServiceSerializer})
    def post(self, request: Request, id: int) -> Response:
        """Add a service on a host of yours. With no command it is only watched, by its port or URL."""
        return Response(self.render(definitions.add_service(**self.placed(id, serializers.NewService))), 201)


class Procfile(_View):
    repeatable = True  # it waits on the host, and a second copy of the same file changes nothing

    @extend_schema(request=serializers.ProcfileInput, responses=serializers.ImportedSerializer(many=True))
    def post(self, request: Request, id: int) -> Response:
        """Have a host of yours read a Procfile, and copy its commands in. None is started."""
        imported = procfile.import_procfile(**self.placed(id, serializers.ProcfileInput))
        return Response([{"outcome": outcome, "service": self.render(service)} for outcome, service in imported])


class OneService(_View):
    @extend_schema(responses=ServiceSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One service."""
        return Response(self.render(queries.service_for(self.user, id)))

    @extend_schema(request=serializers.ServiceEdit, responses=ServiceSerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Change a service that is not running."""
        service, changes = queries.service_for(self.user, id), self.body(serializers.ServiceEdit)
        return Response(self.render(definitions.edit_service(actor=self.actor, service=service, **changes)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Stop a service, and remove it and its log."""
        definitions.remove_service(actor=self.actor, service=queries.service_for(self.user, id))
        return Response(status=204)


class ServiceVerb(_View):
    verb = ""

    @extend_schema(request=None, responses=ServiceSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Ask the service's host to start, stop or restart it. `state` says when it has."""
        service = queries.service_for(self.user, id)
        running.VERBS[self.verb](actor=self.actor, service=service)
        return Response(self.render(queries.current(service)))


class ServiceLog(_View):
    @extend_schema(parameters=[serializers.LogQuery], responses=serializers.ServiceLogSerializer)
    def get(self, request: Request, id: int) -> Response:
        """Up to the last 64 kB of a service's output, fetched from its host. For that host's owner."""
        service = queries.service_for(self.user, id)
        return Response(lookups.read_log(actor=self.actor, service=service, **self.query(serializers.LogQuery)))
