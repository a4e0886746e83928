"""Notifying of stalls: once, when a human is needed, and with one notice for those that come together."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db import transaction

from approvals_app.actions.notifications import notify
from approvals_app.models import Stall
from approvals_app.queries.stall_cards import STALL, TITLES, outlook
from approvals_app.queries.stalls import any_unrung, standing
from maiterm.common.stalls import Cause
from maiterm.common.text import shorten

TOGETHER = timedelta(seconds=10)
LIMIT_TOGETHER = timedelta(minutes=5)  # each agent meets a plan's limit only at its next request


def ring_due(*, now: datetime) -> None:
    groups = defaultdict(list)
    for stall in standing() if any_unrung() else []:
        groups[stall.tab.host.owner_id, stall.cause].append(stall)
    for group in groups.values():
        _ring(group, now)


def _ring(group: list[Stall], now: datetime) -> None:
    unrung = [stall for stall in group if not (stall.rung_at or stall.dismissed)]
    # A limit that stops several agents has stopped the plan, for hours. That is worth knowing, recovery or not.
    whole_plan = group[0].is_usage_limit and len(group) > 1
    due = [stall for stall in unrung if stall.ring_at <= now and (whole_plan or not stall.recovering)]
    if not due:
        return
    window = LIMIT_TOGETHER if group[0].cause == Cause.USAGE_LIMIT else TOGETHER
    just_rung = any(stall.rung_at and stall.rung_at > now - window for stall in group)
    with transaction.atomic():
        ours = [stall for stall in due if Stall.objects.filter(pk=stall.pk, rung_at=None).update(rung_at=now)]
        if ours and not just_rung:
            _notify(ours)


def _notify(stalls: list[Stall]) -> None:
    first = stalls[0]
    if len(stalls) == 1:
        who, body = first.tab.name, f"{_task(first)}. {outlook(first)}" if first.task else outlook(first)
    else:
        who, body = f"{len(stalls)} tabs", ", ".join(_named(stall) for stall in stalls)
    title = f"{TITLES[first.cause]}: {who}"
    notify(user=first.tab.host.owner, kind=STALL.name, subject_id=first.pk, title=title, body=body)


def _named(stall: Stall) -> str:
    return f"{stall.tab.name} ({shorten(_task(stall), 40)})" if stall.task else stall.tab.name


def _task(stall: Stall) -> str:
    return shorten(str(stall.task), 120)
