from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from maiterm.common.text import shorten
from maiterm.core.admin.base import ProjectFilter, ScopedAdmin, actor_of, user_of
from maiterm.delivery import queries
from maiterm.delivery.actions.outbox import resend_message
from maiterm.delivery.controls import RESEND
from maiterm.delivery.models import Message


@admin.register(Message)
class MessageAdmin(ScopedAdmin[Message]):
    list_display = ["summary", "tab", "kind", "state", "progress", "due_at"]
    list_filter = [("tab__project", ProjectFilter), "state", "kind"]
    search_fields = ["text", "tab__name"]
    fields = ["tab", "kind", "text", "output", "state", "progress", "due_at", "typed_at", "delivered_at"]
    actions = ["resend"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Message]:
        return queries.messages_for(user_of(request))

    @admin.display(description="Text")
    def summary(self, message: Message) -> str:
        return shorten(message.text, 70)

    def progress(self, message: Message) -> str:
        return queries.progress(message)

    @admin.action(permissions=["operate"], description=RESEND.label)
    def resend(self, request: HttpRequest, rows: QuerySet[Message]) -> HttpResponse | None:
        return self.carry_out(request, rows, RESEND, lambda row: resend_message(actor=actor_of(request), message=row))
