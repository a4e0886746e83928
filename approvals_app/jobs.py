from django.utils import timezone

from approvals_app.actions import absences, notifications, scripts, stall_notices, stalls
from maiterm.core.periodic import periodic


@periodic(seconds=900)
def prune_notifications() -> None:
    notifications.prune_notifications(now=timezone.now())


@periodic(seconds=900)
def prune_approvals() -> None:
    scripts.prune_approvals(now=timezone.now())


@periodic(seconds=absences.SWEEP_SECONDS)
def sweep_stalls() -> None:
    stalls.sweep(now=timezone.now())
    stall_notices.ring_due(now=timezone.now())
