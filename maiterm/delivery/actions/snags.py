"""Sweeping rows so that one which fails is set aside and shown, and the rest go on."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter
from typing import TypeVar

from django.db.models import Model, QuerySet
from django.utils import timezone

from maiterm.common.errors import NotFound
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.core.periodic import containing_failure
from maiterm.core.prepared import prepared
from maiterm.delivery import signals
from maiterm.delivery.controls import RETRY
from maiterm.delivery.models import Snag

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

    def set_aside(row: M, cause: str) -> None:
        snags.pop(row.pk, None)
        _set_aside(sweep, row, tab_of(row), cause, now)

    for row in rows:
        snag = snags.get(row.pk)
        if snag and now < snag.retry_at <= now + RETRY_AFTER:
            del snags[row.pk]
            continue
        with containing_failure(sweep, row, partial(set_aside, row)), suppress(NotFound):
            step(row)  # it may have been deleted since it was listed
    for snag in snags.values():
        with changing(snag.tab.project_id, SYSTEM) as log:
            log.record("snag", snag.pk, "cleared", tab=snag.tab_id)
            Snag.objects.filter(pk=snag.pk).delete()


def retry_snag(*, actor: Actor, snag: Snag) -> None:
    with changing(snag.tab.project_id, actor) as log:
        RETRY.check(actor, snag)
        Snag.objects.filter(pk=snag.pk).update(retry_at=timezone.now())
        log.record("snag", snag.pk, "retried", tab=snag.tab_id)


def _set_aside(sweep: str, row: Model, tab: Tab, cause: str, now: datetime) -> None:
    values = {"tab": tab, "detail": f"maiterm failed to {sweep} {row} ({cause}).", "retry_at": now + RETRY_AFTER}
    with changing(tab.project_id, SYSTEM) as log:
        snag, is_new = Snag.objects.update_or_create(sweep=sweep, row_id=row.pk, defaults=values)
        if is_new:
            log.record("snag", snag.pk, "raised", tab=tab.pk, detail=snag.detail)
            signals.snag_raised.send(Snag, snag=snag)


@prepared
def _snags_of(sweep: str) -> QuerySet[Snag]:
    return Snag.objects.filter(sweep=sweep)
