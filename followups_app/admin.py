from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from followups_app import named_admin  # noqa: F401  (it registers its pages)
from followups_app.actions.repeats import pause_repeat, resume_repeat
from followups_app.actions.scheduling import cancel_follow_up, send_now
from followups_app.controls import PAUSE, REMOVE, RESUME, SEND
from followups_app.models import FollowUp, ScriptRun
from followups_app.queries import words
from followups_app.queries.follow_ups import follow_ups_for
from maiterm.common.text import shorten
from maiterm.core.admin.base import ProjectFilter, ScopedAdmin, actor_of, user_of


@admin.register(FollowUp)
class FollowUpAdmin(ScopedAdmin[FollowUp]):
    list_display = ["summary", "tab", "trigger", "state", "waits_for", "held_by", "added_by", "created_at"]
    list_filter = [("tab__project", ProjectFilter), "trigger", "stage", "message__state"]
    search_fields = ["prompt", "subject", "tab__name"]
    fields = [
        "prompt",
        "tab",
        "trigger",
        "state",
        "waits_for",
        "held_by",
        "added_by",
        "created_at",
        "result",
        "approval",
        "last_check",
    ]
    actions = ["send", "pause", "resume", "remove"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[FollowUp]:
        return follow_ups_for(user_of(request)).order_by("-pk")

    @admin.display(description="Prompt")
    def summary(self, follow_up: FollowUp) -> str:
        return shorten(follow_up.prompt, 70)

    def waits_for(self, follow_up: FollowUp) -> str:
        return words.waits_for(follow_up, timezone.now())

    def held_by(self, follow_up: FollowUp) -> str:
        return words.held_by(follow_up, timezone.now())

    def added_by(self, follow_up: FollowUp) -> str:
        return follow_up.added_by

    @admin.display(description="Outcome")
    def result(self, follow_up: FollowUp) -> str:
        return words.outcome(follow_up)

    @admin.action(permissions=["operate"], description=SEND.label)
    def send(self, request: HttpRequest, rows: QuerySet[FollowUp]) -> HttpResponse | None:
        return self.carry_out(request, rows, SEND, lambda row: send_now(actor=actor_of(request), follow_up=row))

    @admin.action(permissions=["operate"], description=PAUSE.label)
    def pause(self, request: HttpRequest, rows: QuerySet[FollowUp]) -> HttpResponse | None:
        return self.carry_out(request, rows, PAUSE, lambda row: pause_repeat(actor=actor_of(request), follow_up=row))

    @admin.action(permissions=["operate"], description=RESUME.label)
    def resume(self, request: HttpRequest, rows: QuerySet[FollowUp]) -> HttpResponse | None:
        return self.carry_out(request, rows, RESUME, lambda row: resume_repeat(actor=actor_of(request), follow_up=row))

    @admin.action(permissions=["operate"], description=REMOVE.label)
    def remove(self, request: HttpRequest, rows: QuerySet[FollowUp]) -> HttpResponse | None:
        return self.carry_out(
            request, rows, REMOVE, lambda row: cancel_follow_up(actor=actor_of(request), follow_up=row)
        )


@admin.register(ScriptRun)
class ScriptRunAdmin(ScopedAdmin[ScriptRun]):
    project_field = "follow_up__tab__project"
    list_display = ["script", "follow_up__tab", "started_at", "result", "exit_code", "seconds", "detail"]
    list_filter = [("follow_up__tab__project", ProjectFilter), "result"]
    list_select_related = ["follow_up__tab"]
    search_fields = ["follow_up__subject", "output"]
    fields = ["follow_up", "started_at", "finished_at", "result", "exit_code", "seconds", "detail", "output"]

    def script(self, run: ScriptRun) -> str:
        return run.follow_up.subject or str(run.follow_up)
