"""Lets a client repeat a write whose reply it never got, without the write happening twice."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from maiterm.common.errors import Refused
from maiterm.core.models import Receipt
from maiterm.core.queries.tokens import digest

RECEIPTS_KEPT_FOR = timedelta(days=1)
KEYS_KEPT_FOR = timedelta(days=90)  # a phone keeps an unsent draft, and so its key, far longer than a day
_REPLY_FORGOTTEN = 0


def once(*, user: User, key: str, request: str, write: Callable[[], tuple[int, Any]], secret: bool) -> tuple[int, Any]:
    """The status and body of `write`, or of its first run under this key. A refused write leaves no receipt."""
    with transaction.atomic():  # the receipt commits with the write; a concurrent repeat waits on its unique key
        receipt, first = Receipt.objects.get_or_create(
            user=user, key=digest(key), defaults={"request": digest(request)}
        )
        if first:
            receipt.status, reply = write()
            receipt.reply = None if secret else reply
            receipt.save(update_fields=["status", "reply"])
            return receipt.status, reply
    if receipt.request != digest(request):
        raise Refused("key_reused", "That Idempotency-Key was used for another request. Use a new key for each write.")
    if secret:
        raise Refused(
            "already_done", "This was done, and its reply held a secret, which is never stored. Use a new key."
        )
    if receipt.status == _REPLY_FORGOTTEN:
        raise Refused("already_done", f"This was already saved on {receipt.created_at:%Y-%m-%d}, and was not repeated.")
    return receipt.status, receipt.reply


def prune_receipts(*, now: datetime) -> None:
    Receipt.objects.filter(created_at__lt=now - KEYS_KEPT_FOR).delete()
    old = Receipt.objects.filter(created_at__lt=now - RECEIPTS_KEPT_FOR).exclude(status=_REPLY_FORGOTTEN)
    old.update(status=_REPLY_FORGOTTEN, reply=None)
