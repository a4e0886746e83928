from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from maiterm.common.errors import Refused
from maiterm.common.text import shorten
from maiterm.core.access import owns, visible_projects
from maiterm.core.actors import Actor
from maiterm.core.admin.base import ProjectFilter, ScopedAdmin, actor_of, user_of
from maiterm.core.models import Host
from maiterm.stack import queries
from maiterm.stack.actions import definitions, lookups, procfile, running
from maiterm.stack.models import Service


def _choices(user: User) -> dict[str, QuerySet[Any]]:
    return {"project": visible_projects(user).order_by("name"), "host": Host.objects.filter(owner=user).order_by("pk")}


def _preselected(user: User) -> dict[str, Any]:
    return {name: rows[0].pk for name, rows in _choices(user).items() if len(rows) == 1}


def _start(*, actor: Actor, service: Service) -> None:
    """The action takes a repeat in silence, and the list would then claim to have started it."""
    if "restart" in queries.possible_verbs(service):
        raise Refused("already_running", f"It is already running ({queries.status_words(service)}). Use Restart.")
    running.start_service(actor=actor, service=service)


def _stop(*, actor: Actor, service: Service) -> None:
    if "start" in queries.possible_verbs(service):
        raise Refused("not_running", f"It is not running ({queries.status_words(service)}).")
    running.stop_service(actor=actor, service=service)


class ServiceForm(forms.ModelForm[Service]):
    class Meta:
        model = Service
        fields = ["project", "host", *definitions.FIELDS]
        widgets = {
            "command": forms.Textarea({"rows": 3, "class": "vLargeTextField"}),
            **{name: forms.TextInput({"class": "vLargeTextField"}) for name in ("folder", "url", "pattern")},
        }

    def _post_clean(self) -> None:
        """The action checks the rules, in better words than a constraint's name."""


class ProcfileForm(forms.Form):
    path = forms.CharField(
        required=False,
        widget=forms.TextInput({"class": "vLargeTextField"}),
        help_text="The file or its folder. By default, the folder of the project's newest tab on the host.",
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data, initial=_preselected(user))
        self.fields = {name: forms.ModelChoiceField(rows) for name, rows in _choices(user).items()} | self.fields


@admin.register(Service)
class ServiceAdmin(ScopedAdmin[Service]):
    addable = editable = True
    form = ServiceForm
    list_display = ["name", "status", "log", "runs", "project", "host"]
    list_filter = [("project", ProjectFilter), "state"]
    list_select_related = ["project", "host"]
    search_fields = ["name", "command"]
    ordering = ["project", "pk"]
    actions = ["start", "stop", "restart", "remove"]

    @admin.display(ordering="state")
    def status(self, service: Service) -> str:
        return queries.status_words(service)

    @admin.display(description="command")
    def runs(self, service: Service) -> str:
        if not service.command:
            return f"watched: {shorten(queries.check_words(service), 60)}"
        return format_html("<code>{}</code>", shorten(service.command, 60))

    def log(self, service: Service) -> str:
        address = reverse("admin:stack_service_log", args=[service.pk])
        return format_html('<a href="{}">Log</a>', address) if service.command else ""

    def get_fields(self, request: HttpRequest, obj: Service | None = None) -> list[Any]:
        return [*ServiceForm.Meta.fields, *(["status", "since", "log"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Service | None = None) -> list[str]:
        return ["project", "host", "status", "since", "log"] if obj else []

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return _preselected(user_of(request)) | super().get_changeform_initial_data(request)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = _choices(user_of(request))[db_field.name]
        return super().formfield_for_foreignkey(db_field, request, queryset=choices, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Service | None = None) -> bool:
        return super().has_change_permission(request) and (obj is None or owns(user_of(request), obj.host))

    def save_model(self, request: HttpRequest, obj: Service, form: Any, change: bool) -> None:
        if change:
            changes = {name: form.cleaned_data[name] for name in form.changed_data}
            definitions.edit_service(actor=actor_of(request), service=obj, **changes)
        else:
            obj.pk = definitions.add_service(actor=actor_of(request), **form.cleaned_data).pk
        obj.refresh_from_db()

    @admin.action(description="Start", permissions=["operate"])
    def start(self, request: HttpRequest, rows: QuerySet[Service]) -> None:
        self._each(request, rows, _start, "Starting")

    @admin.action(description="Stop", permissions=["operate"])
    def stop(self, request: HttpRequest, rows: QuerySet[Service]) -> None:
        self._each(request, rows, _stop, "Stopping")

    @admin.action(description="Restart", permissions=["operate"])
    def restart(self, request: HttpRequest, rows: QuerySet[Service]) -> None:
        self._each(request, rows, running.restart_service, "Restarting")

    @admin.action(description="Remove", permissions=["operate"])
    def remove(self, request: HttpRequest, rows: QuerySet[Service]) -> HttpResponse | None:
        question = self.confirm(request, rows, verb="Remove", loss="Each is stopped, and its log is deleted.")
        if question is None:
            self._each(request, rows, definitions.remove_service, "Removed")
        return question

    def _each(self, request: HttpRequest, rows: QuerySet[Service], action: Callable[..., None], done: str) -> None:
        self.apply(request, rows, lambda service: action(actor=actor_of(request), service=service), done)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("import/", guarded(self.import_view), name="stack_service_import"),
            path("<int:service_id>/log/", guarded(self.log_view), name="stack_service_log"),
            *super().get_urls(),
        ]

    def log_view(self, request: HttpRequest, service_id: int) -> HttpResponse:
        if (service := self.get_queryset(request).filter(pk=service_id).first()) is None:
            raise Http404
        try:
            found = lookups.read_log(actor=actor_of(request), service=service)
        except Refused as refusal:
            found = {"problem": refusal.message}
        status = queries.status_words(service)
        return self._page(request, "log", title=f"Log of {service}", service=service, status=status, live=True, **found)

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = ProcfileForm(user_of(request), request.POST or None)
        if form.is_valid():
            try:
                imported = procfile.import_procfile(actor=actor_of(request), **form.cleaned_data)
            except Refused as refusal:
                form.add_error(None, refusal.message)
            else:
                for outcome, service in imported:
                    self.message_user(request, f"{outcome} {service}: {service.command}", messages.SUCCESS)
                return redirect("admin:stack_service_changelist")
        return self._page(request, "import", title="Import a Procfile", form=form)

    def _page(self, request: HttpRequest, name: str, **context: Any) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"opts": self.opts}
        return TemplateResponse(request, f"admin/stack/service/{name}.html", context)
