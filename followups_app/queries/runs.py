from django.db.models import QuerySet

from followups_app.models import FollowUp, ScriptRun
from followups_app.queries.follow_ups import approval_of, awaits_approval, paused, waiting
from maiterm.common import wire
from maiterm.core.models import Host
from maiterm.core.prepared import prepared


def leased_runs() -> QuerySet[ScriptRun]:
    related = ("follow_up__tab", "follow_up__approval", "follow_up__condition")
    return ScriptRun.objects.filter(leased_until__isnull=False).select_related(*related)


def run_on(host: Host, run_id: int) -> ScriptRun | None:
    return ScriptRun.objects.select_related("follow_up__tab").filter(follow_up__tab__host=host, pk=run_id).first()


def why_not_run(follow_up: FollowUp) -> str:
    return "it is waiting for approval" if awaits_approval(follow_up) else paused(follow_up)


def runs_for(host: Host) -> list[wire.RunRow]:
    return [_row(run) for run in sorted(_leased_on(host.pk), key=lambda run: run.pk)]


def script_and_folder(follow_up: FollowUp) -> tuple[str, str]:
    """A condition runs wherever its tab now is. An agent's script runs where it was allowed to."""
    if follow_up.condition:
        return follow_up.condition.script, follow_up.tab.folder
    return approval_of(follow_up).script, approval_of(follow_up).folder


def watches_for(host: Host) -> list[wire.WatchRow]:
    """The scripts whose state files the host must keep."""
    return [{"follow_up": pk} for pk in _watching_on(host.pk)]


def _row(run: ScriptRun) -> wire.RunRow:
    follow_up = run.follow_up
    script, folder = script_and_folder(follow_up)
    row: wire.RunRow = {
        "id": run.pk,
        "follow_up": follow_up.pk,
        "tab": follow_up.tab_id,
        "script": script,
        "folder": folder,
        "timeout_seconds": follow_up.timeout_seconds or 0,  # every script has one
    }
    if condition := follow_up.condition:
        row["given"] = {"condition": condition.pk, "value": follow_up.value, "names": condition.pass_env}
    return row


@prepared
def _leased_on(host_id: int) -> QuerySet[ScriptRun]:
    return leased_runs().filter(follow_up__tab__host_id=host_id)


@prepared
def _watching_on(host_id: int) -> QuerySet[FollowUp, int]:
    return waiting().filter(trigger__in=FollowUp.SCRIPT_TRIGGERS, tab__host_id=host_id).values_list("pk", flat=True)
