"""Making each run of a repeat, and pausing one whose runs do not arrive."""

from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from approvals_app.actions.notifications import notify
from followups_app import controls, cron
from followups_app.actions.firing import LOOK_AHEAD, fire
from followups_app.actions.records import locked, save, store
from followups_app.frame import FOLLOW_UP
from followups_app.models import FollowUp
from followups_app.queries import repeats
from followups_app.queries.follow_ups import LAPSED, carried_by, current, matching, message_of, waiting_where
from followups_app.times import time_words
from maiterm.core.access import owner_left
from maiterm.core.actors import SYSTEM, Actor
from maiterm.delivery import queries as outbox
from maiterm.delivery.actions.outbox import cancel_message
from maiterm.delivery.actions.snags import sweep_each
from maiterm.delivery.actions.sweep import waits_for_a_turn
from maiterm.delivery.models import Message

REPEAT = FollowUp.Trigger.REPEAT

# A clock that is set back by less does not bring a run round again. Cron draws the line at the same place.
_CORRECTION = timedelta(hours=3)


def run_due_repeats(*, now: datetime) -> None:
    due = waiting_where(trigger=REPEAT, due_at__lte=now + LOOK_AHEAD)
    sweep_each("run the repeating", due, lambda repeat: _reach_its_time(repeat, now), now=now)


def realign_repeats(*, now: datetime) -> None:
    """After a host has moved to another time zone, or the clock was put right."""
    ahead = waiting_where(trigger=REPEAT, due_at__gt=now + LOOK_AHEAD)
    sweep_each("reschedule", [each for each in ahead if _is_astray(each, now)], _realign, now=now)


def add_run(repeat: FollowUp, due_at: datetime, news: str = "") -> FollowUp:
    """The caller holds the lock, and has seen that no earlier run is pending."""
    run = FollowUp.objects.create(
        tab=repeat.tab,
        prompt=repeat.prompt,
        author=repeat.author,
        trigger=FollowUp.Trigger.TIME,
        created_at=repeat.created_at,
        due_at=due_at,
        run_of=repeat,
    )
    fire(run, actor=SYSTEM, outcome=f"It repeats {cron.in_words(repeat.cron)}. {news}".rstrip(), due_at=due_at)
    return current(run)


def pause_repeat(*, actor: Actor, follow_up: FollowUp) -> FollowUp:
    with locked(follow_up, actor) as repeat:
        controls.PAUSE.check(actor, repeat)
        if not repeat.paused:
            _pause(repeat, actor)
    return repeat


def resume_repeat(*, actor: Actor, follow_up: FollowUp) -> FollowUp:
    """From its next time: what fell within the pause is not made up for."""
    with locked(follow_up, actor) as repeat:
        controls.RESUME.check(actor, repeat)
        if repeat.paused:
            afresh = {"paused": False, "undelivered_runs": 0, "gave_up_at": None, "outcome": ""}
            save(repeat, actor, "resumed", **afresh, **_next(repeat, timezone.now()))
    return repeat


def dismiss_card(*, actor: Actor, follow_up: FollowUp) -> FollowUp:
    with locked(follow_up, actor) as repeat:
        controls.KEEP_PAUSED.check(actor, repeat)
        if repeat.gave_up_at:
            save(repeat, actor, "dismissed", gave_up_at=None)
    return repeat


def withdraw_run(repeat: FollowUp, actor: Actor, outcome: str) -> None:
    """The one that has yet to be typed, if there is one."""
    for run in matching(run_of=repeat, message__state=Message.State.DUE):
        assert run.message
        cancel_message(actor=actor, message=run.message, outcome=outcome)


def on_message_changed(*, message: Message, changed: set[str], **_: Any) -> None:
    ended = message.state == Message.State.DELIVERED or message.state in LAPSED
    if message.kind != FOLLOW_UP.name or "state" not in changed or not ended:
        return
    of_run = [run.run_of_id for run in carried_by(message.pk) if run.run_of_id]
    for repeat in waiting_where(pk__in=of_run, paused=False) if of_run else []:
        failed = repeat.undelivered_runs + 1 if message.state in LAPSED else 0
        store(repeat, undelivered_runs=failed)
        if failed >= repeats.UNDELIVERED_RUNS_ALLOWED:
            _give_up(repeat, outbox.progress(message))


def _reach_its_time(repeat: FollowUp, now: datetime) -> None:
    with locked(repeat, SYSTEM) as repeat:
        first = repeat.due_at
        if repeat.stage != FollowUp.Stage.WAITING or first is None or first > now + LOOK_AHEAD:
            return
        last = max(first, cron.last_time_by(repeat.cron, repeat.zone, now + LOOK_AHEAD))
        save(repeat, SYSTEM, "repeated", **_next(repeat, now + LOOK_AHEAD))
        if earlier := repeats.pending_run(repeat):
            _skip_run(repeat, earlier)
        else:
            missed = f"This run also stands for those missed since {time_words(first, repeat.tab.host)}."
            add_run(repeat, last, missed * (last > first))


def _skip_run(repeat: FollowUp, earlier: FollowUp) -> None:
    """A turn that runs long is no failure: the earlier run is typed when it ends, and stands for this one."""
    message = message_of(earlier)
    assert message
    if message.state == Message.State.DUE and not waits_for_a_turn(message):
        store(repeat, undelivered_runs=repeat.undelivered_runs + 1)
        if repeat.undelivered_runs + 1 >= repeats.UNDELIVERED_RUNS_ALLOWED:  # with the one that is held
            _give_up(repeat, outbox.progress(message))


def _give_up(repeat: FollowUp, cause: str) -> None:
    outcome = f"It paused itself after {repeats.UNDELIVERED_RUNS_ALLOWED} runs in a row did not arrive. {cause}"
    _pause(repeat, SYSTEM, gave_up_at=timezone.now(), outcome=outcome)
    if not owner_left(tab := repeat.tab):
        title = f"{repeats.TITLE}: {tab.name}"
        notify(user=tab.host.owner, kind=repeats.GAVE_UP.name, subject_id=repeat.pk, title=title, body=outcome)


def _pause(repeat: FollowUp, actor: Actor, **values: Any) -> None:
    save(repeat, actor, "paused", paused=True, due_at=None, **values)
    withdraw_run(repeat, actor, "Its repeat was paused.")


def _is_astray(repeat: FollowUp, now: datetime) -> bool:
    return repeat.zone != _zone(repeat) or repeat.due_at > _next(repeat, now + _CORRECTION)["due_at"]


def _realign(repeat: FollowUp) -> None:
    with locked(repeat, SYSTEM) as repeat:
        if repeat.stage == FollowUp.Stage.WAITING and not repeat.paused:
            save(repeat, SYSTEM, "rescheduled", **_next(repeat, timezone.now() + LOOK_AHEAD))


def _zone(repeat: FollowUp) -> str:
    return repeat.zone if repeat.tab.host.time_zone_unknown else repeat.tab.host.time_zone


def _next(repeat: FollowUp, after: datetime) -> dict[str, Any]:
    return {"zone": _zone(repeat), "due_at": next(cron.times_after(repeat.cron, _zone(repeat), after))}
