"""What keeps an installation from growing without bound, and shows that beat is alive."""

from datetime import datetime, timedelta

from django.contrib.sessions.models import Session
from django.db.models import Max, Q

from maiterm.core.actions.idempotency import prune_receipts
from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing
from maiterm.core.models import Change, Counter, Heartbeat, OneTimeCode, Token

CHANGES_KEPT_FOR = timedelta(days=90)
CHANGES_KEPT = 100_000  # in each project
_PRUNED_AT_ONCE = 20_000  # so that writers never wait long for the lock


def record_heartbeat(*, now: datetime) -> None:
    Heartbeat.objects.update_or_create(pk=1, defaults={"at": now})


def prune(*, now: datetime) -> None:
    for counter in Counter.objects.all():
        _prune_log(counter, before=now - CHANGES_KEPT_FOR)
    OneTimeCode.objects.filter(expires_at__lt=now).delete()
    prune_receipts(now=now)
    Session.objects.filter(expire_date__lt=now).delete()
    Token.objects.filter(revoked_at__lt=now - CHANGES_KEPT_FOR).delete()


def _prune_log(counter: Counter, *, before: datetime) -> None:
    oldest = Change.objects.filter(counter=counter, cursor__lte=counter.pruned_to + _PRUNED_AT_ONCE)
    unwanted = oldest.filter(Q(at__lt=before) | Q(cursor__lte=counter.cursor - CHANGES_KEPT))
    last = unwanted.aggregate(last=Max("cursor"))["last"]
    if last is not None:
        with changing(counter.pk, SYSTEM):
            Change.objects.filter(counter=counter, cursor__lte=last).delete()
            Counter.objects.filter(pk=counter.pk, pruned_to__lt=last).update(pruned_to=last)
