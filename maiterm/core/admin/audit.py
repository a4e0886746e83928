from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest
from django.utils.html import format_html_join

from maiterm.common.text import parse_id, shorten
from maiterm.core.access import visible_projects
from maiterm.core.admin.base import ScopedAdmin, user_of
from maiterm.core.models import Change, Project


@dataclass(frozen=True)
class Subject:
    """What an app knows about the entries of one kind."""

    lines: Callable[[Change], list[str]]  # an entry, in words
    ids_matching: Callable[[str], QuerySet[Any, Any]]  # the rows that a search names


SUBJECTS: dict[str, Subject] = {}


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
    search_help_text = "A task's title or #number, a name, who acted, or what they did."
    fields = ["at", "project", "cursor", "by", "kind", "object_id", "action", "details", "data"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Change]:
        changes = Change.objects.all() if user_of(request).is_superuser else super().get_queryset(request)
        return changes.annotate(project_name=Subquery(Project.objects.filter(pk=OuterRef("counter_id")).values("name")))

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Change], search_term: str) -> Any:
        found, _ = super().get_search_results(request, queryset, search_term)
        if not (search := search_term.strip()):
            return found, False
        named = Q(data__title__icontains=search) | Q(data__name__icontains=search)
        for kind, subject in SUBJECTS.items():
            named |= Q(kind=kind, object_id__in=subject.ids_matching(search))
            if row_id := parse_id(search):  # even of a row that is deleted
                named |= Q(kind=kind, object_id=row_id) | Q(**{f"data__{kind}": row_id})
        return found | queryset.filter(named), False

    def project(self, change: Any) -> str | None:
        name: str | None = change.project_name
        return name

    def details(self, change: Change) -> str:
        if subject := SUBJECTS.get(change.kind):
            return format_html_join("", "<div>{}</div>", ((line,) for line in subject.lines(change)))
        return shorten(", ".join(f"{name}: {value}" for name, value in change.data.items() if value != ""), 120)
