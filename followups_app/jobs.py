from django.utils import timezone

from followups_app.actions import firing, recovery, repeats, runs, scheduling, webhooks
from maiterm.core.periodic import periodic


@periodic(seconds=firing.SWEEP_SECONDS)
def sweep_follow_ups() -> None:
    recovery.sweep(now=timezone.now())
    firing.fire_due(now=timezone.now())
    repeats.run_due_repeats(now=timezone.now())
    runs.lease_due_runs(now=timezone.now())


@periodic(seconds=30)
def sweep_lapsed() -> None:
    firing.expire_waiting(now=timezone.now())
    repeats.realign_repeats(now=timezone.now())
    runs.reclaim_lost_runs(now=timezone.now())


@periodic(seconds=900)
def prune_follow_ups() -> None:
    runs.prune_runs(now=timezone.now())
    scheduling.prune_cancelled(now=timezone.now())
    webhooks.prune_deliveries(now=timezone.now())
