"""A tab's follow-ups and its clock badge, as the console, the side panel and the phone show them."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from approvals_app.queries.scripts import asking
from followups_app.controls import FOLLOW_UP_CONTROLS
from followups_app.models import FollowUp
from followups_app.queries import words
from followups_app.queries.follow_ups import LAPSED, awaits_approval, listed, pending_on, switched_off
from followups_app.queries.repeats import Schedule, schedule_of
from followups_app.queries.runs import script_and_folder
from maiterm.common.text import shorten
from maiterm.core.actors import Actor
from maiterm.core.controls import Action, Unavailable, allowed, offer
from maiterm.core.models import Tab
from maiterm.delivery.models import Message

UNSENT = (FollowUp.Stage.WAITING, Message.State.DUE, *LAPSED)


@dataclass(frozen=True)
class Script:
    name: str
    text: str
    folder: str
    schedule: str
    last_check: str
    summary: str


@dataclass(frozen=True)
class Row:
    id: int
    tab: int
    state: str
    trigger: str
    waits_for: str
    prompt: str
    by_human: bool
    added_by: str
    created_at: datetime
    due_at: datetime | None
    held_by: str | None
    outcome: str | None
    approval: int | None
    script: Script | None
    controls: list[str]
    reference: str = ""
    actions: list[Action] = field(default_factory=list)
    unavailable: list[Unavailable] = field(default_factory=list)
    repeat: Schedule | None = None
    run_of: int | None = None


def rows_of(user: User, tab: Tab) -> list[Row]:
    return rows(user, list(listed(tab)))


def rows(user: User, follow_ups: list[FollowUp]) -> list[Row]:
    return [row_of(user, follow_up) for follow_up in in_order(follow_ups)]


def row_of(user: User, follow_up: FollowUp) -> Row:
    now = timezone.now()
    return Row(
        id=follow_up.pk,
        tab=follow_up.tab_id,
        state=follow_up.state,
        trigger=follow_up.trigger,
        waits_for=words.waits_for(follow_up, now),
        prompt=follow_up.prompt,
        by_human=bool(follow_up.author),
        added_by=follow_up.added_by,
        created_at=follow_up.created_at,
        due_at=_due_at(follow_up),
        held_by=words.held_by(follow_up, now) or None,
        outcome=words.outcome(follow_up) or None,
        approval=follow_up.approval_id if awaits_approval(follow_up) else None,
        script=_script(follow_up, now) if follow_up.approval or follow_up.condition else None,
        repeat=schedule_of(follow_up) if follow_up.cron else None,
        run_of=follow_up.run_of_id,
        controls=controls(user, follow_up),
        **offer(FOLLOW_UP_CONTROLS, Actor.human(user), follow_up, follow_up.pk),
    )


def controls(user: User, follow_up: FollowUp) -> list[str]:
    return allowed(FOLLOW_UP_CONTROLS, Actor.human(user), follow_up)


def in_order(follow_ups: list[FollowUp]) -> list[FollowUp]:
    """Those that wait for the human, then by when they are due, then events and scripts, then the lapsed."""

    def place(follow_up: FollowUp) -> tuple[object, ...]:
        due_at = _due_at(follow_up)
        return not awaits_approval(follow_up), follow_up.state in LAPSED, due_at is None, due_at, follow_up.pk

    return sorted(follow_ups, key=place)


def badges(tabs: list[Tab]) -> dict[int, dict[str, Any]]:
    return {tab_id: _badge(in_order(follow_ups)) for tab_id, follow_ups in pending_on(tabs).items()}


def waiting_script_counts(tabs: list[Tab]) -> dict[int, int]:
    cards = asking(tab__in=tabs).values()
    counts = Counter(tab_id for uses in cards for tab_id in {use.tab.pk for use in uses})
    return {tab.pk: counts[tab.pk] for tab in tabs}


def _badge(follow_ups: list[FollowUp]) -> dict[str, Any]:
    first, now = follow_ups[0], timezone.now()
    if switched_off(first.tab):
        state = "off"
    elif awaits_approval(first):
        state = "approval"
    else:
        state = "due" if any(each.state != FollowUp.Stage.WAITING for each in follow_ups) else "waiting"
    lead, held = words.waits_for(first, now), words.held_by(first, now)
    notes = [held] * bool(held) + [f"{len(follow_ups) - 1} more"] * (len(follow_ups) > 1)
    next_due_at = min(filter(None, map(_due_at, follow_ups)), default=None)
    return {
        "state": state,
        "count": len(follow_ups),
        "next_due_at": next_due_at.isoformat() if next_due_at else None,
        "text": f"{lead[0].upper()}{lead[1:]}: {shorten(first.prompt, 80)}" + f" ({'; '.join(notes)})" * bool(notes),
    }


def _due_at(follow_up: FollowUp) -> datetime | None:
    return follow_up.message.due_at if follow_up.message else follow_up.due_at


def _script(follow_up: FollowUp, now: datetime) -> Script:
    text, folder = script_and_folder(follow_up)
    return Script(
        name=follow_up.subject,
        text=text,
        folder=folder,
        schedule=words.script_schedule(follow_up),
        last_check=words.last_check(follow_up, now),
        summary=words.script_summary(follow_up, now),
    )
