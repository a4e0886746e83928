"""Forgetting what was finished long ago. What a human has yet to see or to settle is never pruned."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet

from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing
from maiterm.core.models import Launch, Tab
from maiterm.delivery.models import Message

KEPT_FOR = timedelta(days=30)
_AT_ONCE = 2000  # so that writers never wait long for the lock


def prune(*, now: datetime) -> None:
    """A message takes its follow-up with it."""
    closed, before = Q(tab__state=Tab.State.CLOSED), now - KEPT_FOR
    finished = Q(state__in=[Message.State.DELIVERED, Message.State.CANCELLED], alert_at=None)
    # Sending one again renews its expiry, and leaves `due_at` as it was.
    delete_some(Message.objects.filter(finished | closed, due_at__lt=before, expires_at__lt=now))
    ended = Launch.objects.filter(created_at__lt=before).exclude(state__in=Launch.UNFINISHED)
    delete_some(ended.filter(Q(source=None) | closed))  # a fork's launch is the only record of what it was forked from


def delete_some(rows: QuerySet[Any]) -> None:
    """Any that are left over go the next time."""
    if ids := list(rows.values_list("pk", flat=True)[:_AT_ONCE]):
        with changing(None, SYSTEM):
            rows.filter(pk__in=ids).delete()
