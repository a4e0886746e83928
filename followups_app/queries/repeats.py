"""A repeat's schedule as people read it, and the card of one that has paused itself."""

from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.contrib.auth.models import User
from django.db.models import QuerySet

from approvals_app.kinds import Kind
from approvals_app.queries.decisions import Decision, on_tab, open_ids, origin
from followups_app import controls, cron
from followups_app.models import FollowUp
from followups_app.queries.follow_ups import pending, waiting
from followups_app.times import day_and_time_words
from maiterm.core.access import visible_projects
from maiterm.core.actors import Actor
from maiterm.core.controls import offer, part

TITLE = "A repeat has paused itself"
UNDELIVERED_RUNS_ALLOWED = 3


@dataclass(frozen=True)
class Schedule:
    cron: str
    zone: str
    words: str
    paused: bool
    next: list[datetime]
    summary: str


def schedule_of(repeat: FollowUp) -> Schedule:
    times = []
    if repeat.stage == FollowUp.Stage.WAITING and repeat.due_at:
        times = [repeat.due_at, *islice(cron.times_after(repeat.cron, repeat.zone, repeat.due_at), 2)]
    words, ahead = cron.in_words(repeat.cron), "; ".join(day_and_time_words(time, repeat.zone) for time in times)
    summary = f"Repeats {words}, {repeat.zone} time." + f" Next: {ahead}." * bool(times)
    return Schedule(repeat.cron, repeat.zone, words, repeat.paused, times, summary)


def pending_run(repeat: FollowUp) -> FollowUp | None:
    return pending().filter(run_of=repeat).first()


def _given_up() -> QuerySet[FollowUp]:
    return waiting().filter(trigger=FollowUp.Trigger.REPEAT, gave_up_at__isnull=False)


def _cards(user: User, tab_id: int | None) -> list[Decision]:
    return [
        Decision(
            kind=GAVE_UP.name,
            id=repeat.pk,
            at=repeat.gave_up_at or repeat.created_at,
            title=TITLE,
            text=repeat.outcome,
            icon="clock",
            parts=[*part("fine", schedule_of(repeat).summary), *part("folded", repeat.prompt, "The prompt")],
            **origin(repeat.tab),
            **offer(controls.GAVE_UP_CONTROLS, Actor.human(user), repeat, repeat.pk, letter="c"),
        )
        for repeat in _given_up().filter(tab__project__in=visible_projects(user), **on_tab(tab_id))
    ]


GAVE_UP = Kind("repeat", _cards, lambda ids: open_ids(_given_up(), ids))
