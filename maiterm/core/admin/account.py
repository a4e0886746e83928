import secrets
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.cache import add_never_cache_headers

from maiterm.common.errors import Refused
from maiterm.core.actions import tokens
from maiterm.core.actions.hosts import add_host, remove_host
from maiterm.core.actions.idempotency import once
from maiterm.core.admin.base import M, ScopedAdmin, actor_of, user_of
from maiterm.core.models import Host, Token
from maiterm.core.queries.hosts import hosts_for
from maiterm.core.queries.tokens import tokens_for

_SECRET = "maiterm.secret"
_ADDED = "“{name}” was already added, and its token cannot be shown again. If you did not copy it, add another {noun}."


class IssuingForm(forms.ModelForm[Any]):
    key = forms.CharField(widget=forms.HiddenInput, required=False, initial=secrets.token_hex)


class IssuingAdmin(ScopedAdmin[M]):
    """Adding a row makes a secret. It is shown in the reply, and kept nowhere, not even in the session."""

    addable = True
    form = IssuingForm
    advice = ""

    def get_fields(self, request: HttpRequest, obj: M | None = None) -> Any:
        return self.list_display if obj else ["name", "key"]

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        """The secret's page is the reply to a POST, which a reload sends again. The receipt commits with the row."""
        if key := form.cleaned_data["key"]:
            name = form.cleaned_data["name"]
            try:
                once(user=user_of(request), key=f"{key} {name}", request="", write=lambda: (201, None), secret=True)
            except Refused as refusal:
                raise Refused(refusal.code, _ADDED.format(name=name, noun=self.opts.verbose_name)) from None
        return super().save_form(request, form, change)

    def response_add(self, request: HttpRequest, obj: M, post_url_continue: str | None = None) -> HttpResponse:
        context = {
            "title": f"Token for {obj}",
            "secret": request.META[_SECRET],
            "advice": self.advice,
            "opts": self.opts,
        }
        response = TemplateResponse(request, "admin/secret.html", self.admin_site.each_context(request) | context)
        add_never_cache_headers(response)
        return response


@admin.register(Host)
class HostAdmin(IssuingAdmin[Host]):
    list_display = ["name", "owner", "connected", "seen_at", "version", "time_zone"]
    search_fields = ["name", "owner__username"]
    actions = ["remove"]
    advice = "On that machine, run “maiterm host --server URL” and give it this token."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Host]:
        return hosts_for(user_of(request))

    @admin.display(boolean=True)
    def connected(self, host: Host) -> bool:
        return host.online

    def save_model(self, request: HttpRequest, obj: Host, form: Any, change: bool) -> None:
        host, request.META[_SECRET] = add_host(owner=user_of(request), name=obj.name)
        obj.pk = host.pk

    @admin.action(permissions=["operate"], description="Remove selected hosts")
    def remove(self, request: HttpRequest, rows: QuerySet[Host]) -> HttpResponse | None:
        loss = "Each one's token stops working, and the scripts that were allowed on it are forgotten."
        if asking := self.confirm(request, rows, verb="Remove", loss=loss):
            return asking
        self.apply(request, rows, lambda host: remove_host(user=user_of(request), host=host), "Removed")
        return None


@admin.register(Token)
class TokenAdmin(IssuingAdmin[Token]):
    list_display = ["name", "kind", "user", "created_at", "works"]
    list_filter = ["kind", ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "user__username"]
    actions = ["revoke"]
    advice = "Send it as “Authorization: Bearer …”. It can do all that you can."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        return tokens_for(user_of(request)).select_related("user")

    @admin.display(boolean=True, ordering="revoked_at")
    def works(self, token: Token) -> bool:
        return token.revoked_at is None

    def save_model(self, request: HttpRequest, obj: Token, form: Any, change: bool) -> None:
        issued = tokens.issue_operator_token(actor=actor_of(request), user=user_of(request), name=obj.name)
        obj.pk, request.META[_SECRET] = issued[0].pk, issued[1]

    @admin.action(permissions=["operate"], description="Revoke selected tokens")
    def revoke(self, request: HttpRequest, rows: QuerySet[Token]) -> HttpResponse | None:
        loss = "Whatever uses these tokens is cut off at once. A revoked token cannot be brought back."
        if asking := self.confirm(request, rows, verb="Revoke", loss=loss):
            return asking
        self.apply(request, rows, lambda token: tokens.revoke_token(actor=actor_of(request), token=token), "Revoked")
        return None
