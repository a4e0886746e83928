"""Leasing watch-script runs to hosts, and taking their results. No worker waits on a script."""

from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from approvals_app.actions.scripts import announce_card, request_approval
from approvals_app.models import ScriptApproval
from followups_app.actions.firing import fire
from followups_app.actions.records import locked, save, stop_script, store
from followups_app.models import FollowUp, ScriptRun
from followups_app.queries.follow_ups import waiting_where
from followups_app.queries.runs import leased_runs, why_not_run
from maiterm.common.errors import Refused
from maiterm.core import wakeups
from maiterm.core.access import owner_left
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.models import Host
from maiterm.delivery.actions.snags import sweep_each

Result = ScriptRun.Result

BROKEN_RUNS_ALLOWED = 3
RUNS_KEPT = 20  # of each follow-up
RUNS_KEPT_FOR = timedelta(days=7)
# Beyond the script's own limit: for a slow login shell before the claim, and for the clean-up after the run.
LEASE_SLACK = timedelta(seconds=45)


def review_scripts(**lookups: Any) -> None:
    """Stop each of these scripts that may no longer run, and start each that now may. The caller holds the locks."""
    for follow_up in waiting_where(trigger__in=FollowUp.SCRIPT_TRIGGERS, **lookups):
        scheduled = follow_up.next_run_at is not None or follow_up.runs.filter(leased_until__isnull=False).exists()
        if reason := why_not_run(follow_up):
            if scheduled:
                stop_script(follow_up, reason)
            if owner_left(follow_up.tab):  # no signal tells of their return, so the sweep must keep looking
                store(follow_up, next_run_at=timezone.now())
        elif not scheduled:
            _start(follow_up, timezone.now())


def lease_due_runs(*, now: datetime) -> None:
    def lease(found: FollowUp) -> None:
        with locked(found, SYSTEM) as follow_up:
            if follow_up.next_run_at and follow_up.next_run_at <= now:
                _start(follow_up, now)

    due = waiting_where(next_run_at__lte=now, tab__host__seen_at__gt=now - Host.AWAY_AFTER)
    sweep_each("run the script of", [each for each in due if not why_not_run(each)], lease, now=now)


def reclaim_lost_runs(*, now: datetime) -> None:
    def reclaim(run: ScriptRun) -> None:
        with locked(run.follow_up, SYSTEM) as follow_up:
            if leased_runs().filter(pk=run.pk, leased_until__lte=now).exists():
                stop_script(follow_up, "its host never reported on it")
                store(follow_up, next_run_at=now)

    lost = leased_runs().filter(leased_until__lte=now)
    sweep_each("take back", lost, reclaim, now=now, tab_of=lambda run: run.follow_up.tab)


def claim_run(*, actor: Actor, run: ScriptRun) -> None:
    """The last check before a script runs. A run is claimed once."""
    with locked(run.follow_up, actor) as follow_up:
        now = timezone.now()
        if reason := why_not_run(follow_up):
            raise Refused("held", f"That script may not run: {reason}.")
        until = now + timedelta(seconds=follow_up.timeout_seconds or 0) + LEASE_SLACK
        if not leased_runs().filter(pk=run.pk, started_at=None).update(started_at=now, leased_until=until):
            raise Refused("gone", "That run was already claimed or taken back.")


def finish_run(*, actor: Actor, run: ScriptRun, result: ScriptRun.Result, **report: Any) -> None:
    """A report may come twice, or late. `report` holds the run's exit code, detail, output and seconds."""
    with locked(run.follow_up, actor) as follow_up:
        # A late pass stands: the script may have noted in its state file that it has reported this change.
        open_results = ["", Result.LOST] if result == Result.PASSED else [""]
        claimed = follow_up.runs.filter(pk=run.pk, started_at__isnull=False, result__in=open_results)
        if not claimed.update(result=result, leased_until=None, finished_at=timezone.now(), **report):
            return
        run.refresh_from_db()
        if follow_up.stage == FollowUp.Stage.WAITING:
            _take_result(follow_up, run, actor)
        follow_up.runs.filter(pk__in=follow_up.runs.order_by("-pk")[RUNS_KEPT:]).delete()
        wakeups.wake_host(follow_up.tab.host_id)


def prune_runs(*, now: datetime) -> None:
    ScriptRun.objects.filter(finished_at__lt=now - RUNS_KEPT_FOR).delete()


def on_approval_changed(*, approval: ScriptApproval, actor: Actor, **_: Any) -> None:
    review_scripts(approval=approval)
    for follow_up in waiting_where(approval=approval):
        if approval.state == ScriptApproval.State.DECLINED:
            fire(follow_up, actor=actor, outcome="The user declined the script, so nothing is checking the condition.")
        elif approval.state == ScriptApproval.State.REVOKED:
            asked_again = request_approval(tab=follow_up.tab, folder=approval.folder, script=approval.script)
            store(follow_up, approval=asked_again)
            announce_card(actor=actor, approval=asked_again, tab=follow_up.tab)
            review_scripts(pk=follow_up.pk)


def _start(follow_up: FollowUp, now: datetime) -> None:
    host = follow_up.tab.host
    store(follow_up, next_run_at=None if host.online else now)
    if host.online:
        ScriptRun.objects.create(follow_up=follow_up, leased_until=now + LEASE_SLACK)
        wakeups.wake_host(host.pk)


def _take_result(follow_up: FollowUp, run: ScriptRun, actor: Actor) -> None:
    assert run.started_at
    streaks: dict[str, int] = {Result.BROKEN: follow_up.broken_runs + 1, Result.VOID: follow_up.broken_runs}
    broken = streaks.get(run.result, 0)
    words = _check_words(run, broken)
    # Logging each "not yet" would bury the audit trail.
    if words != follow_up.last_check:
        save(follow_up, actor, "checked", last_check=words, broken_runs=broken)
    next_run_at = run.started_at + timedelta(seconds=follow_up.every_seconds or 0)
    store(follow_up, checked_at=run.finished_at, next_run_at=next_run_at)
    if run.result == Result.PASSED:
        outcome = "The script passed." if follow_up.approval else "The condition was met."
        fire(follow_up, actor=actor, outcome=outcome, output=run.output)
    elif broken >= BROKEN_RUNS_ALLOWED:
        outcome = f"The script broke {broken} times in a row, so the condition is unknown. The last time, {run.detail}."
        fire(follow_up, actor=actor, outcome=outcome, output=run.output)


def _check_words(run: ScriptRun, broken: int) -> str:
    if run.result == Result.BROKEN:
        return f"broken, {broken} of {BROKEN_RUNS_ALLOWED} ({run.detail})"
    return f"not counted ({run.detail})" if run.result == Result.VOID else run.result.replace("_", " ")
