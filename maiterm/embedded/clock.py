"""After the clock was set back, what was stamped before lies in the future, and all that waits on it would be late."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, Q, QuerySet

from approvals_app.actions.stalls import ATTENDED
from approvals_app.models import Stall
from approvals_app.push import sending
from approvals_app.push.models import Destination, Dispatch
from followups_app.actions.firing import LOOK_AHEAD
from followups_app.actions.records import locked, save
from followups_app.actions.runs import LEASE_SLACK
from followups_app.models import FollowUp, ScriptRun
from maiterm.console import screens
from maiterm.console.models import Watcher
from maiterm.core.actions.tokens import CODE_LIFETIME
from maiterm.core.actors import SYSTEM
from maiterm.core.models import Host, Launch, OneTimeCode
from maiterm.delivery.models import Message
from maiterm.shifts.queries.shifts import under_way

# The clocks of several servers may differ by this much.
TOLERANCE = timedelta(seconds=15)


def catch_up(*, now: datetime) -> None:
    """Only what cannot be true is changed, so nothing comes early, and doing this twice does no harm."""
    waiting = FollowUp.objects.filter(stage=FollowUp.Stage.WAITING)
    for follow_up in waiting.filter(created_at__gt=now + TOLERANCE):
        _wait_from(follow_up, now)
    for follow_up in waiting.filter(checked_at__gt=now + TOLERANCE):
        next_run_at = follow_up.next_run_at and min(follow_up.next_run_at, now)
        waiting.filter(pk=follow_up.pk, next_run_at=follow_up.next_run_at).update(
            checked_at=now, next_run_at=next_run_at
        )
    for run in ScriptRun.objects.filter(leased_until__gt=now + TOLERANCE + LEASE_SLACK).select_related("follow_up"):
        lease = LEASE_SLACK + timedelta(seconds=run.follow_up.timeout_seconds or 0)
        _pull_back(ScriptRun.objects.filter(pk=run.pk), "leased_until", to=now + lease)

    due = Message.objects.filter(state=Message.State.DUE)
    was_due = Q(due_at__lte=F("created_at") + LOOK_AHEAD) | Q(attempt__gt=1)
    _pull_back(due.filter(was_due), "due_at", to=now)
    _pull_back(due, "stuck_since", to=now)
    _pull_back(FollowUp.objects.filter(stage=FollowUp.Stage.QUEUED), "due_at", to=now)
    _pull_back(waiting.filter(checked_at=None), "next_run_at", to=now)
    _pull_back(ScriptRun.objects.filter(leased_until__isnull=False), "started_at", to=now)
    _pull_back(Launch.objects.filter(state=Launch.State.STARTED), "started_at", to=now)
    _pull_back(under_way(), "stage_at", to=now)
    _pull_back(Host.objects.all(), "seen_at", to=now)
    _pull_back(Stall.objects.all(), "ring_at", to=now + ATTENDED)
    _pull_back(Stall.objects.all(), "rung_at", to=now)
    _pull_back(OneTimeCode.objects.all(), "expires_at", to=now + CODE_LIFETIME)
    _pull_back(Watcher.objects.all(), "until", to=now + screens.LEASE)
    _pull_back(Destination.objects.all(), "leased_until", to=now + sending.LEASE)
    _pull_back(Dispatch.objects.filter(attempts=0), "due_at", to=now)


def _pull_back(rows: QuerySet[Any], field: str, *, to: datetime) -> None:
    ahead = rows.filter(**{f"{field}__gt": to + TOLERANCE})
    if ahead.exists():  # an update takes SQLite's write lock even when it finds nothing
        ahead.update(**{field: to})


def _wait_from(follow_up: FollowUp, now: datetime) -> None:
    """A span begins again, since nothing says how much of it had passed. A time of day stays."""
    with locked(follow_up, SYSTEM) as follow_up:
        if follow_up.stage == FollowUp.Stage.WAITING and (step := follow_up.created_at - now) > TOLERANCE:
            is_span = follow_up.is_span or follow_up.trigger not in (FollowUp.Trigger.TIME, FollowUp.Trigger.REPEAT)
            names = ["created_at", "expires_at", *["due_at"] * is_span]
            moved = {name: moment - step for name in names if (moment := getattr(follow_up, name))}
            save(follow_up, SYSTEM, "clock_set_back", **moved)
