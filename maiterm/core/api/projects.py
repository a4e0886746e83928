from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.access import visible_projects
from maiterm.core.actions.projects import create_project, rename_project
from maiterm.core.api.base import ApiView, Input, PageQuery, Serializer, Text, page_of
from maiterm.core.models import Change, Project
from maiterm.core.queries.changes import as_event, cursors
from maiterm.core.queries.projects import project_for


class ProjectSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    cursor = serializers.IntegerField(help_text="The newest change. Stream from here.")


class NameInput(Input):
    name = Text(allow_blank=False)


class ChangeSerializer(Serializer):
    cursor = serializers.IntegerField()
    kind = serializers.CharField()
    id = serializers.IntegerField(allow_null=True)
    project = serializers.IntegerField(allow_null=True)
    action = serializers.CharField()
    by = serializers.CharField()
    at = serializers.DateTimeField()


def render(projects: list[Project]) -> list[dict[str, Any]]:
    newest = cursors(project.pk for project in projects)
    return [{"id": project.pk, "name": project.name, "cursor": newest[project.pk]} for project in projects]


class Projects(ApiView):
    @extend_schema(operation_id="projects_list", parameters=[PageQuery], responses=page_of(ProjectSerializer))
    def get(self, request: Request) -> Response:
        """The projects that you belong to."""
        return self.page(visible_projects(self.user), render)

    @extend_schema(request=NameInput, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Create a project."""
        return Response(render([create_project(user=self.user, **self.body(NameInput))])[0], 201)


class OneProject(ApiView):
    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One project."""
        return Response(render([project_for(self.user, id)])[0])

    @extend_schema(request=NameInput, responses=ProjectSerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Rename a project."""
        project = project_for(self.user, id)
        rename_project(actor=self.actor, project=project, **self.body(NameInput))
        return Response(render([project])[0])


class ProjectChanges(ApiView):
    @extend_schema(parameters=[PageQuery], responses=page_of(ChangeSerializer))
    def get(self, request: Request, id: int) -> Response:
        """The project's audit log, newest first."""
        log = Change.objects.filter(counter_id=project_for(self.user, id).pk)
        return self.page(log, lambda page: [as_event(change) for change in page], ordering="-cursor")
