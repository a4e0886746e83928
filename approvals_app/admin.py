from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from approvals_app.actions.scripts import revoke_script
from approvals_app.controls import REVOKE, Shown
from approvals_app.models import ScriptApproval
from approvals_app.queries.scripts import approvals_for
from maiterm.common.text import shorten
from maiterm.core.admin.base import ProjectFilter, ScopedAdmin, actor_of, user_of


@admin.register(ScriptApproval)
class ScriptApprovalAdmin(ScopedAdmin[ScriptApproval]):
    """There is no Allow here: that is for the card, which shows the whole script."""

    list_display = ["summary", "folder", "host", "state", "answered_by", "answered_at"]
    list_filter = [("project", ProjectFilter), "state"]
    search_fields = ["script", "folder"]
    fields = ["whole_script", "folder", "host", "state", "answered_by", "answered_at"]
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ScriptApproval]:
        return approvals_for(user_of(request)).order_by("-pk")

    @admin.display(description="Script")
    def summary(self, approval: ScriptApproval) -> str:
        return shorten(approval.script, 70)

    @admin.display(description="Script")
    def whole_script(self, approval: ScriptApproval) -> str:
        return format_html("<pre>{}</pre>", approval.script)

    @admin.action(permissions=["operate"], description=REVOKE.label)
    def revoke(self, request: HttpRequest, rows: QuerySet[ScriptApproval]) -> HttpResponse | None:
        return self.carry_out(
            request, rows, REVOKE, lambda row: revoke_script(actor=actor_of(request), approval=row), Shown
        )
