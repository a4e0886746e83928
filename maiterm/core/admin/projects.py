from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest

from maiterm.core.actions import projects
from maiterm.core.admin.base import ScopedAdmin, actor_of, user_of
from maiterm.core.models import Project, Tab


@admin.register(Project)
class ProjectAdmin(ScopedAdmin[Project]):
    project_field = "pk"
    editable = addable = True
    list_display = ["name", "open_tabs", "places", "created_at"]
    search_fields = ["name", "locations__key"]
    ordering = ["name"]
    filter_horizontal = ["members", "groups"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        tab_count = Count("tabs", filter=Q(tabs__state=Tab.State.OPEN), distinct=True)
        return super().get_queryset(request).annotate(tab_count=tab_count).prefetch_related("locations")

    def get_fields(self, request: HttpRequest, obj: Project | None = None) -> Any:
        return ["name", "members", "groups"] if obj and user_of(request).is_superuser else ["name"]

    @admin.display(ordering="tab_count")
    def open_tabs(self, project: Any) -> int:
        return int(project.tab_count)

    @admin.display(description="Folders and remotes")
    def places(self, project: Project) -> str:
        return ", ".join(location.key for location in project.locations.all())

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        given = form.cleaned_data
        if not change:
            obj.pk = projects.create_project(user=user_of(request), name=given["name"]).pk
        elif "name" in form.changed_data:
            projects.rename_project(actor=actor_of(request), project=obj, name=given["name"])
        if {"members", "groups"} & set(form.changed_data):
            projects.set_members(user=user_of(request), project=obj, members=given["members"], groups=given["groups"])
