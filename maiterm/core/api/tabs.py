from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from maiterm.core.access import visible_projects
from maiterm.core.actions import lifecycle
from maiterm.core.actions.tabs import edit_tab
from maiterm.core.actors import Actor
from maiterm.core.api.base import ApiView, Id, Input, PageQuery, Text, page_of
from maiterm.core.api.controls import OfferingModel
from maiterm.core.controls import Offer, offer
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import TAB_FIELDS, status_since, status_words, tab_controls, tab_in_reach, tabs_in_reach
from maiterm.core.tab_controls import TAB_CONTROLS


class TabSerializer(OfferingModel):
    id = serializers.IntegerField()
    name = serializers.CharField()
    project = serializers.IntegerField(source="project_id")
    project_name = serializers.CharField(source="project.name")
    host = serializers.IntegerField(source="host_id")
    host_name = serializers.CharField(source="host.name")
    state = serializers.ChoiceField(Tab.State.choices)
    agent = serializers.CharField(help_text="starting, idle, busy, dialog or exited; empty with no terminal.")
    status = serializers.SerializerMethodField(help_text="The state of the tab and its agent, in words.")
    since = serializers.SerializerMethodField(
        help_text="Since when it has had that status, if it is open and has a terminal."
    )
    unread = serializers.BooleanField(help_text="Its turn has ended, and nobody has looked since.")
    detail = serializers.CharField(source="agent_detail")
    runtime = serializers.CharField()
    runtime_version = serializers.CharField()
    session_id = serializers.CharField()
    folder = serializers.CharField()
    branch = serializers.CharField()
    exempt = serializers.BooleanField()
    supervisor = serializers.BooleanField()
    controls = serializers.SerializerMethodField(help_text="The lifecycle verbs that you may use now.")

    def get_fields(self) -> dict[str, Any]:
        added = {name: serializers.JSONField(required=False, allow_null=True) for name in TAB_FIELDS}
        return (own := super().get_fields()) | added | own

    def offer(self, actor: Actor, tab: Tab) -> Offer:
        return offer(TAB_CONTROLS, actor, tab, tab.pk)

    def get_status(self, tab: Tab) -> str:
        return status_words(tab)

    def get_since(self, tab: Tab) -> datetime | None:
        return status_since(tab)

    def get_controls(self, tab: Tab) -> list[str]:
        return tab_controls(self.context["user"], tab)


class TabQuery(PageQuery):
    project = Id(required=False)
    host = Id(required=False)
    state = serializers.ChoiceField(Tab.State.choices, required=False, help_text="By default, all but closed.")


class TabEdit(Input):
    name = Text(required=False)
    exempt = serializers.BooleanField(required=False)
    supervisor = serializers.BooleanField(required=False)


def render(user: User, tabs: list[Tab]) -> list[dict[str, Any]]:
    joined = set(visible_projects(user).filter(pk__in={tab.project_id for tab in tabs}).values_list("pk", flat=True))
    readable = [tab for tab in tabs if tab.project_id in joined]
    added = {name: provider(readable) for name, provider in TAB_FIELDS.items()}
    rows = TabSerializer(tabs, many=True, context={"user": user}).data
    return [{**row, **_added_to(row, added)} for row in rows]


def _added_to(row: dict[str, Any], added: dict[str, dict[int, Any]]) -> dict[str, Any]:
    own = {name: row[name] for name in added if name in TabSerializer._declared_fields}
    return {name: values.get(row["id"], own.get(name)) for name, values in added.items()}


class Tabs(ApiView):
    @extend_schema(operation_id="tabs_list", parameters=[TabQuery], responses=page_of(TabSerializer))
    def get(self, request: Request) -> Response:
        """The tabs of your projects, and of your hosts."""
        query = self.query(TabQuery)
        tabs = tabs_in_reach(self.user).filter(
            **{key: query[key] for key in ("project", "host", "state") if key in query}
        )
        if "state" not in query:
            tabs = tabs.exclude(state=Tab.State.CLOSED)
        return self.page(tabs, lambda page: render(self.user, page))


class OneTab(ApiView):
    @extend_schema(responses=TabSerializer)
    def get(self, request: Request, id: int) -> Response:
        """One tab."""
        return Response(render(self.user, [tab_in_reach(self.user, id)])[0])

    @extend_schema(request=TabEdit, responses=TabSerializer)
    def patch(self, request: Request, id: int) -> Response:
        """Rename a tab, exempt it from Overlord, or make it your one supervisor."""
        tab = edit_tab(actor=self.actor, tab=tab_in_reach(self.user, id), **self.body(TabEdit))
        return Response(render(self.user, [tab])[0])

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """Destroy an archived tab, with its tasks and follow-ups."""
        lifecycle.delete_tab(actor=self.actor, tab=tab_in_reach(self.user, id))
        return Response(status=204)


class TabVerb(ApiView):
    verb = ""

    @extend_schema(request=None, responses=TabSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Apply a lifecycle verb. The reply is the tab, or for a fork the new tab. Its host acts soon after."""
        tab = lifecycle.VERBS[self.verb](actor=self.actor, tab=tab_in_reach(self.user, id))
        return Response(render(self.user, [tab])[0])
