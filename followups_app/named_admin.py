"""The console's pages for conditions and webhooks."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.cache import add_never_cache_headers
from django.utils.html import format_html

from followups_app import controls, values
from followups_app.actions import conditions, webhooks
from followups_app.models import Condition, Webhook
from followups_app.queries import named, words
from maiterm.common.errors import Refused
from maiterm.core.access import owns, visible_projects
from maiterm.core.admin.base import M, ProjectFilter, ScopedAdmin, actor_of, user_of
from maiterm.core.models import Host
from maiterm.stack.queries import usual_folder

_DELIVERIES_SHOWN = 20
_WIDE = {"class": "vLargeTextField"}


class NamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return " ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return (self.prepare_value(value) or "").replace(",", " ").split()

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(initial) != self.to_python(data))


class NamedForm(forms.ModelForm[Any]):
    def _post_clean(self) -> None:
        """The action checks the rules, in better words than a constraint's name."""


class ConditionForm(NamedForm):
    pass_env = NamesField(
        label="Variables",
        required=False,
        show_hidden_initial=True,
        help_text="Names alone, such as GH_TOKEN. The host reads their values from your login shell.",
    )

    class Meta:
        widgets = {
            "script": forms.Textarea({"rows": 8, "spellcheck": "false", **_WIDE}),
            "about": forms.TextInput(_WIDE),
        }


class TrialForm(forms.Form):
    value = forms.CharField(required=False)
    folder = forms.CharField(required=False, widget=forms.TextInput(_WIDE))


class NamedAdmin(ScopedAdmin[M]):
    addable = True
    list_filter = [("project", ProjectFilter)]
    search_fields = ["name"]
    ordering = ["project", "name_key"]

    def _choices(self, request: HttpRequest) -> dict[str, QuerySet[Any]]:
        user = user_of(request)
        return {"project": visible_projects(user).order_by("name"), "host": Host.objects.filter(owner=user)}

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        only = {name: rows[0].pk for name, rows in self._choices(request).items() if len(rows) == 1}
        return only | super().get_changeform_initial_data(request)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = self._choices(request)[db_field.name]
        return super().formfield_for_foreignkey(db_field, request, queryset=choices, **kwargs)

    def _page(self, request: HttpRequest, name: str, **context: Any) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"opts": self.opts}
        response = TemplateResponse(request, f"admin/followups_app/{name}.html", context)
        add_never_cache_headers(response)
        return response


@admin.register(Condition)
class ConditionAdmin(NamedAdmin[Condition]):
    editable = True
    form = ConditionForm
    list_display = ["name", "takes", "variables", "project", "host", "trial"]
    list_select_related = ["project", "host"]
    actions = ["remove"]

    def takes(self, condition: Condition) -> str:
        return values.takes(condition)

    def variables(self, condition: Condition) -> str:
        return ", ".join(condition.pass_env)

    @admin.display(description="Try")
    def trial(self, condition: Condition) -> str:
        return format_html('<a href="{}">Try it once</a>', reverse("admin:try_condition", args=[condition.pk]))

    def get_fields(self, request: HttpRequest, obj: Condition | None = None) -> list[Any]:
        return ["project", "host", *conditions.FIELDS, *["trial"] * bool(obj)]

    def get_readonly_fields(self, request: HttpRequest, obj: Condition | None = None) -> list[str]:
        return ["project", "host", "trial"] if obj else []

    def has_change_permission(self, request: HttpRequest, obj: Condition | None = None) -> bool:
        return super().has_change_permission(request) and (obj is None or owns(user_of(request), obj.host))

    def save_model(self, request: HttpRequest, obj: Condition, form: Any, change: bool) -> None:
        if change:
            changes = {name: form.cleaned_data[name] for name in form.changed_data}
            conditions.edit_condition(actor=actor_of(request), condition=obj, **changes)
        else:
            obj.pk = conditions.add_condition(actor=actor_of(request), **form.cleaned_data).pk
        obj.refresh_from_db()

    @admin.action(permissions=["operate"], description=controls.REMOVE_CONDITION.label)
    def remove(self, request: HttpRequest, rows: QuerySet[Condition]) -> HttpResponse | None:
        return self.carry_out(
            request,
            rows,
            controls.REMOVE_CONDITION,
            lambda row: conditions.remove_condition(actor=actor_of(request), condition=row),
        )

    def get_urls(self) -> list[URLPattern]:
        trial = path("<int:condition_id>/try/", self.admin_site.admin_view(self.trial_view), name="try_condition")
        return [trial, *super().get_urls()]

    def trial_view(self, request: HttpRequest, condition_id: int) -> HttpResponse:
        if (condition := self.get_queryset(request).filter(pk=condition_id).first()) is None:
            raise Http404
        form = TrialForm(request.POST or None, initial={"folder": usual_folder(condition.project_id, condition.host)})
        form.fields["value"].help_text = f"It takes {values.takes(condition)}."
        found: dict[str, Any] = {}
        if form.is_valid():
            try:
                trial = conditions.try_condition(actor=actor_of(request), condition=condition, **form.cleaned_data)
                found = {"trial": trial, "summary": words.trial_summary(trial)}
            except Refused as refusal:
                form.add_error(None, refusal.message)
        return self._page(request, "trial", title=f"Try {condition}", condition=condition, form=form, **found)


@admin.register(Webhook)
class WebhookAdmin(NamedAdmin[Webhook]):
    form = NamedForm
    list_display = ["name", "project", "last_called", "last_delivery"]
    list_select_related = ["project"]
    fields = ["project", "name"]
    actions = ["rotate", "remove"]
    change_form_template = "admin/followups_app/webhook.html"

    def last_called(self, webhook: Webhook) -> object:
        return last.received_at if (last := webhook.deliveries.last()) else None

    def last_delivery(self, webhook: Webhook) -> str | None:
        return words.delivery_summary(last) if (last := webhook.deliveries.last()) else None

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if webhook := context["original"]:
            newest = webhook.deliveries.order_by("-pk")[:_DELIVERIES_SHOWN]
            context["address"] = named.address_of(webhook, request)
            context["deliveries"] = [(each, words.delivery_summary(each)) for each in newest]
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Webhook, form: Any, change: bool) -> None:
        obj.pk = webhooks.add_webhook(actor=actor_of(request), **form.cleaned_data).pk
        obj.refresh_from_db()

    def response_add(self, request: HttpRequest, obj: Webhook, post_url_continue: str | None = None) -> HttpResponse:
        return self._secrets(request, [obj])

    @admin.action(permissions=["operate"], description=controls.ROTATE_WEBHOOK.label)
    def rotate(self, request: HttpRequest, rows: QuerySet[Webhook]) -> HttpResponse:
        control = controls.ROTATE_WEBHOOK
        return self.confirm(request, rows, verb=control.label, loss=str(control.confirm)) or self._secrets(
            request, [webhooks.rotate_webhook(actor=actor_of(request), webhook=row) for row in rows]
        )

    @admin.action(permissions=["operate"], description=controls.REMOVE_WEBHOOK.label)
    def remove(self, request: HttpRequest, rows: QuerySet[Webhook]) -> HttpResponse | None:
        return self.carry_out(
            request,
            rows,
            controls.REMOVE_WEBHOOK,
            lambda row: webhooks.remove_webhook(actor=actor_of(request), webhook=row),
        )

    def _secrets(self, request: HttpRequest, rows: list[Webhook]) -> HttpResponse:
        shown = [(webhook, named.address_of(webhook, request)) for webhook in rows]
        return self._page(request, "secrets", title="Give these to the sender", webhooks=shown)
