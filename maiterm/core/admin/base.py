"""The base of the admin's model pages: scoped to the user's projects, and unable to write but through actions."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import camel_case_to_spaces

from maiterm.common.errors import Refused
from maiterm.common.text import plural
from maiterm.core import access
from maiterm.core.actors import Actor
from maiterm.core.controls import Control

M = TypeVar("M", bound=Model)


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def actor_of(request: HttpRequest) -> Actor:
    return Actor.human(user_of(request))


class ProjectFilter(admin.RelatedFieldListFilter):
    """Offers only the projects that the user belongs to."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        return list(access.visible_projects(user_of(request)).order_by("name").values_list("pk", "name"))


class ScopedAdmin(admin.ModelAdmin[M]):
    """Read-only unless a subclass sets `editable` or `addable` and routes `save_model` to an action.

    Mark list actions with `permissions=["operate"]`.
    """

    project_field = "project"
    editable = False
    addable = False
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        visible = access.visible_projects(user_of(request))
        return super().get_queryset(request).filter(**{f"{self.project_field}__in": visible.values_list("pk")})

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return request.user.is_staff

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, User) and access.can_operate(request.user)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.addable and self.has_operate_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self.editable and self.has_operate_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """An action's refusal in `save_model` comes back as an error on the form, with what was typed still in it."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            request.META["maiterm.refusal"] = refusal.message
            return super().changeform_view(request, *args, **kwargs)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """Django's own knows only of edits made on these pages. The audit log has everyone's."""
        kind = camel_case_to_spaces(self.model.__name__).replace(" ", "_")
        return redirect(
            f"{reverse('admin:core_change_changelist')}?{urlencode({'kind': kind, 'object_id': object_id})}"
        )

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """So that `changed_data` is what the user edited, and a stale form undoes nobody else's change."""
        return super().formfield_for_dbfield(db_field, request, show_hidden_initial=True, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """The action in `save_model` has written all there is to write."""

    def get_form(self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if refusal := request.META.get("maiterm.refusal"):
            return type(form.__name__, (form,), {"clean": lambda bound: bound.add_error(None, refusal)})
        return form

    def apply(self, request: HttpRequest, rows: Iterable[M], action: Callable[[M], object], done: str) -> None:
        """Run an action on each row, and say how many it took and why any was refused."""
        if took := self._take(request, rows, action):
            self.message_user(request, f"{done} {took}.", messages.SUCCESS)

    def carry_out(
        self,
        request: HttpRequest,
        rows: QuerySet[M],
        control: Control[Any],
        action: Callable[[M], object],
        seen: Callable[[M], Any] = lambda row: row,
    ) -> HttpResponse | None:
        """A list action, in the words of its control. `seen` gives a row as the control takes it."""
        losses = dict.fromkeys(control.action(seen(row), row.pk)["confirm"] for row in rows)
        if (loss := "\n".join(filter(None, losses))) and (
            asking := self.confirm(request, rows, verb=control.label, loss=loss)
        ):
            return asking
        if took := self._take(request, rows, action):
            self.message_user(request, f"{took}: {control.done or 'Done.'}", messages.SUCCESS)
        return None

    def _take(self, request: HttpRequest, rows: Iterable[M], action: Callable[[M], object]) -> str:
        """How many rows took the action, in words; "" for none."""
        count = 0
        for row in rows:
            try:
                action(row)
                count += 1
            except Refused as refusal:
                self.message_user(request, f"{row}: {refusal.message}", messages.ERROR)
        return plural(count, str(self.opts.verbose_name), str(self.opts.verbose_name_plural)) if count else ""

    def confirm(self, request: HttpRequest, rows: QuerySet[M], *, verb: str, loss: str) -> HttpResponse | None:
        """The page that asks before a destructive list action, or None once the user has said yes."""
        if request.POST.get("confirmed"):
            return None
        context = {"title": f"{verb}?", "verb": verb, "loss": loss, "rows": rows, "opts": self.opts}
        return TemplateResponse(request, "admin/confirm_action.html", self.admin_site.each_context(request) | context)
