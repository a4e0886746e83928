from django.utils import timezone

from maiterm.core.periodic import periodic
from maiterm.delivery.actions.pruning import prune
from maiterm.delivery.actions.sweep import sweep


@periodic(seconds=10)
def sweep_outbox() -> None:
    sweep(now=timezone.now())


@periodic(seconds=900)
def prune_outbox() -> None:
    prune(now=timezone.now())
