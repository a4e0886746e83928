from django.db.models import QuerySet

from followups_app.models import FollowUp, ScriptRun
from followups_app.queries.follow_ups import approval_of, awaits_approval, paused, waiting
from maiterm.common import wire
from maiterm.core.models import Host
from maiterm.core.prepared import prepared


def leased_runs() -> QuerySet[ScriptRun]:
    return ScriptRun.objects.filter(leased_until__isnull=False).select_related("follow_up__tab", "follow_up__approval")


def run_on(host: Host, run_id: int) -> ScriptRun | None:
    return ScriptRun.objects.select_related("follow_up__tab").filter(follow_up__tab__host=host, pk=run_id).first()


def why_not_run(follow_up: FollowUp) -> str:
    return "it is waiting for approval" if awaits_approval(follow_up) else paused(follow_up)


def runs_for(host: Host) -> list[wire.RunRow]:
    return [
        {
            "id": run.pk,
            "follow_up": run.follow_up_id,
            "tab": run.follow_up.tab_id,
            "script": approval_of(run.follow_up).script,
            "folder": approval_of(run.follow_up).folder,
            "timeout_seconds": run.follow_up.timeout_seconds or 0,  # every script has one
        }
        for run in sorted(_leased_on(host.pk), key=lambda run: run.pk)
    ]


def watches_for(host: Host) -> list[wire.WatchRow]:
    """The scripts whose state files the host must keep."""
    return [{"follow_up": pk} for pk in _watching_on(host.pk)]


@prepared
def _leased_on(host_id: int) -> QuerySet[ScriptRun]:
    return leased_runs().filter(follow_up__tab__host_id=host_id)


@prepared
def _watching_on(host_id: int) -> QuerySet[FollowUp, int]:
    return waiting().filter(trigger=FollowUp.Trigger.SCRIPT, tab__host_id=host_id).values_list("pk", flat=True)
