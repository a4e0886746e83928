from typing import Any

from django.db.models import QuerySet

from followups_app.models import FollowUp, ScriptRun
from followups_app.queries.follow_ups import approval_of, awaits_approval, paused, waiting
from maiterm.core.models import Host


def leased_runs() -> QuerySet[ScriptRun]:
    return ScriptRun.objects.filter(leased_until__isnull=False).select_related("follow_up__tab", "follow_up__approval")


def run_on(host: Host, run_id: int) -> ScriptRun | None:
    return ScriptRun.objects.select_related("follow_up__tab").filter(follow_up__tab__host=host, pk=run_id).first()


def why_not_run(follow_up: FollowUp) -> str:
    return "it is waiting for approval" if awaits_approval(follow_up) else paused(follow_up)


def runs_for(host: Host) -> list[dict[str, Any]]:
    return [
        {
            "id": run.pk,
            "follow_up": run.follow_up_id,
            "tab": run.follow_up.tab_id,
            "script": approval_of(run.follow_up).script,
            "folder": approval_of(run.follow_up).folder,
            "timeout_seconds": run.follow_up.timeout_seconds,
        }
        for run in sorted(leased_runs().filter(follow_up__tab__host=host), key=lambda run: run.pk)
    ]


def watches_for(host: Host) -> list[dict[str, Any]]:
    """The scripts whose state files the host must keep."""
    scripts = waiting().filter(trigger=FollowUp.Trigger.SCRIPT, tab__host=host)
    return [{"follow_up": pk} for pk in scripts.values_list("pk", flat=True)]
