from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest

from maiterm.common.text import parse_id, shorten
from maiterm.core.access import visible_projects
from maiterm.core.admin.base import ScopedAdmin, user_of
from maiterm.core.models import Change, Project


class LogFilter(admin.SimpleListFilter):
    title = parameter_name = "project"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[Any]:
        return list(visible_projects(user_of(request)).order_by("name").values_list("pk", "name"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Change]) -> QuerySet[Change]:
        return queryset.filter(counter=parse_id(self.value())) if self.value() else queryset


@admin.register(Change)
class ChangeAdmin(ScopedAdmin[Change]):
    project_field = "counter_id"
    list_display = ["at", "project", "by", "kind", "object_id", "action", "details"]
    list_filter = [LogFilter, "kind"]
    search_fields = ["by", "action", "=object_id"]
    fields = ["at", "project", "cursor", "by", "kind", "object_id", "action", "data"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Change]:
        changes = Change.objects.all() if user_of(request).is_superuser else super().get_queryset(request)
        return changes.annotate(project_name=Subquery(Project.objects.filter(pk=OuterRef("counter_id")).values("name")))

    def project(self, change: Any) -> str | None:
        name: str | None = change.project_name
        return name

    def details(self, change: Change) -> str:
        return shorten(", ".join(f"{name}: {value}" for name, value in change.data.items() if value != ""), 120)
