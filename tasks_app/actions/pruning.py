"""Forgetting what hangs off tasks and no longer matters. Tasks themselves are never pruned."""

from datetime import datetime

from maiterm.core.models import Tab
from maiterm.delivery.actions.pruning import KEPT_FOR, delete_some
from tasks_app.models import MirroredItem, Question


def prune(*, now: datetime) -> None:
    before = now - KEPT_FOR
    closed = Question.objects.filter(asked_at__lt=before).exclude(state=Question.State.OPEN)
    delete_some(closed.exclude(answered_at__gte=before))
    delete_some(MirroredItem.objects.filter(tab__state=Tab.State.CLOSED))
