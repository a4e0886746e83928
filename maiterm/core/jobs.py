from django.utils import timezone

from maiterm.core.actions import housekeeping
from maiterm.core.periodic import periodic


@periodic(seconds=10)
def heartbeat() -> None:
    housekeeping.record_heartbeat(now=timezone.now())


@periodic(seconds=900)
def prune() -> None:
    housekeeping.prune(now=timezone.now())
