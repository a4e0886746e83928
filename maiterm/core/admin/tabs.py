from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from maiterm.core.actions import lifecycle
from maiterm.core.actions.tabs import edit_tab
from maiterm.core.admin.base import ProjectFilter, ScopedAdmin, actor_of, user_of
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import status_words, tabs_in_reach
from maiterm.core.tab_controls import LIFECYCLE


def _list_action(verb: str, act: Callable[..., object]) -> Any:
    def run(page: "TabAdmin", request: HttpRequest, tabs: QuerySet[Tab]) -> HttpResponse | None:
        return page.carry_out(request, tabs, LIFECYCLE[verb], lambda tab: act(actor=actor_of(request), tab=tab))

    run.__name__ = verb
    return admin.action(run, permissions=["operate"], description=LIFECYCLE[verb].label)


@admin.register(Tab)
class TabAdmin(ScopedAdmin[Tab]):
    editable = True
    list_display = ["name", "project", "status", "runtime", "host", "folder", "branch", "terminal"]
    list_filter = [("project", ProjectFilter), "state", "agent", "exempt"]
    list_select_related = ["project", "host"]
    search_fields = ["name", "folder", "branch", "session_id"]
    readonly_fields = [
        "project",
        "status",
        "agent_detail",
        "runtime",
        "runtime_version",
        "host",
        "folder",
        "branch",
        "session_id",
    ]
    fields = ["name", "exempt", "supervisor", *readonly_fields]
    actions = [_list_action(verb, act) for verb, act in (lifecycle.VERBS | {"delete": lifecycle.delete_tab}).items()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tab]:
        return tabs_in_reach(user_of(request))

    def status(self, tab: Tab) -> str:
        return status_words(tab)

    @admin.display(description="")
    def terminal(self, tab: Tab) -> str:
        return format_html('<a href="{}">Tab page</a>', reverse("admin:tab", args=[tab.pk]))

    def save_model(self, request: HttpRequest, obj: Tab, form: Any, change: bool) -> None:
        edit_tab(actor=actor_of(request), tab=obj, **{name: form.cleaned_data[name] for name in form.changed_data})
