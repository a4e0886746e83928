from django.utils import timezone

from maiterm.core.periodic import periodic
from maiterm.delivery.actions.sweep import sweep


@periodic(seconds=10)
def sweep_outbox() -> None:
    sweep(now=timezone.now())
