from django.utils import timezone

from maiterm.core.periodic import periodic
from tasks_app.actions.pruning import prune


@periodic(seconds=900)
def prune_tasks() -> None:
    prune(now=timezone.now())
