"""Sweeping rows so that one which fails is set aside and shown, and the rest go on."""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from operator import attrgetter
from typing import TypeVar

from django.db.models import Model, QuerySet
from django.utils import timezone

from maiterm.common.errors import NotFound, Unavailable
from maiterm.common.text import shorten
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.database import as_refusal
from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from maiterm.delivery import signals
from maiterm.delivery.controls import RETRY
from maiterm.delivery.models import Snag

logger = logging.getLogger(__name__)

M = TypeVar("M", bound=Model)

RETRY_AFTER = timedelta(minutes=1)


def sweep_each(
    sweep: str,
    rows: Iterable[M],
    step: Callable[[M], object],
    *,
    now: datetime,
    tab_of: Callable[[M], Tab] = attrgetter("tab"),
) -> None:
    """`sweep` completes "maiterm failed to", and `rows` is all that the sweep has to do."""
    snags = {snag.row_id: snag for snag in _snags_of(sweep)}
    for row in rows:
        snag = snags.get(row.pk)
        if snag and now < snag.retry_at <= now + RETRY_AFTER:
            del snags[row.pk]
            continue
        try:
            step(row)
        except NotFound:  # it was deleted since it was listed
            continue
        except Exception as error:
            if isinstance(as_refusal(error), Unavailable):  # no fault of this row
                raise
            logger.exception("Failed to %s %s", sweep, row)
            snags.pop(row.pk, None)
            _set_aside(sweep, row, tab_of(row), error, now)
    for snag in snags.values():
        with changing(snag.tab.project_id, SYSTEM) as log:
            log.record("snag", snag.pk, "cleared", tab=snag.tab_id)
            Snag.objects.filter(pk=snag.pk).delete()


def retry_snag(*, actor: Actor, snag: Snag) -> None:
    with changing(snag.tab.project_id, actor) as log:
        RETRY.check(actor, snag)
        Snag.objects.filter(pk=snag.pk).update(retry_at=timezone.now())
        log.record("snag", snag.pk, "retried", tab=snag.tab_id)


def _set_aside(sweep: str, row: Model, tab: Tab, error: Exception, now: datetime) -> None:
    cause = shorten(f"{type(error).__name__}: {error}", 200)
    values = {"tab": tab, "detail": f"maiterm failed to {sweep} {row} ({cause}).", "retry_at": now + RETRY_AFTER}
    with changing(tab.project_id, SYSTEM) as log:
        snag, is_new = Snag.objects.update_or_create(sweep=sweep, row_id=row.pk, defaults=values)
        if is_new:
            log.record("snag", snag.pk, "raised", tab=tab.pk, detail=snag.detail)
            signals.snag_raised.send(Snag, snag=snag)


@prepared
def _snags_of(sweep: str) -> QuerySet[Snag]:
    return Snag.objects.filter(sweep=sweep)
