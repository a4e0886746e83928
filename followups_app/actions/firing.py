"""Ending a wait: the follow-up goes to the outbox, or expires."""

from datetime import datetime, timedelta

from django.utils import timezone

from followups_app.actions.records import end_wait, locked, save
from followups_app.actions.restarts import review_restart
from followups_app.frame import FOLLOW_UP, FROM_MAITERM
from followups_app.models import FollowUp
from followups_app.queries.follow_ups import awaits_approval, matching, waiting_where
from followups_app.queries.restarts import agent_is_gone
from followups_app.queries.words import awaited
from maiterm.core.actors import SYSTEM, Actor
from maiterm.delivery.actions.outbox import expire_message, queue_message
from maiterm.delivery.actions.snags import sweep_each
from maiterm.delivery.models import Message

Stage = FollowUp.Stage

SWEEP_SECONDS = 2
# A host that has the message before it is due types it on the instant, however the ticks fall.
LOOK_AHEAD = timedelta(seconds=2 * SWEEP_SECONDS)


def come_due(
    follow_up: FollowUp, *, actor: Actor = SYSTEM, outcome: str = "", output: str = "", due_at: datetime | None = None
) -> Message | None:
    """Fire it, unless it has stopped waiting. `outcome` tells the agent what happened."""
    with locked(follow_up, actor) as follow_up:
        if follow_up.stage != Stage.WAITING:
            return None
        return fire(follow_up, actor=actor, outcome=outcome, output=output, due_at=due_at)


def fire(
    follow_up: FollowUp, *, actor: Actor, outcome: str, output: str = "", due_at: datetime | None = None
) -> Message:
    """The caller holds the lock, and has read `follow_up` under it."""
    message = _queue(follow_up, actor, output=output, due_at=due_at)
    stage = Stage.QUEUED if message.due_at > timezone.now() else Stage.FIRED
    end_wait(follow_up, actor, stage.value, stage=stage, message=message, outcome=outcome)
    _restart_if_needed(follow_up)
    return message


def fire_due(*, now: datetime) -> None:
    due = matching(stage__in=[Stage.WAITING, Stage.QUEUED], due_at__lte=now + LOOK_AHEAD)
    once = [follow_up for follow_up in due if follow_up.trigger != FollowUp.Trigger.REPEAT]
    sweep_each("fire", once, lambda follow_up: _fire_on_time(follow_up, now), now=now)


def expire_waiting(*, now: datetime) -> None:
    """Each goes to the outbox already expired, so that it is told of, sent and removed like any that expired there."""
    sweep_each("expire", waiting_where(expires_at__lte=now), _expire, now=now)


def _fire_on_time(follow_up: FollowUp, now: datetime) -> None:
    reached = follow_up.due_at is not None and follow_up.due_at <= now
    if follow_up.stage == Stage.QUEUED:
        if reached:
            _reach_its_time(follow_up)
    elif follow_up.trigger == FollowUp.Trigger.TIME:
        come_due(follow_up, due_at=follow_up.due_at)
    elif reached:  # never early: the event may yet happen
        come_due(follow_up, outcome=f"Its deadline passed while {_still(follow_up)}.", due_at=follow_up.due_at)


def _expire(follow_up: FollowUp) -> None:
    with locked(follow_up, SYSTEM) as follow_up:
        if follow_up.stage == Stage.WAITING and not follow_up.due_at:  # a deadline fires it instead
            outcome = f"It expired after 7 days while {_still(follow_up)}."
            message = expire_message(message=_queue(follow_up, SYSTEM), alert_detail=outcome)
            end_wait(follow_up, SYSTEM, "expired", stage=Stage.FIRED, message=message, outcome=outcome)


def _reach_its_time(follow_up: FollowUp) -> None:
    with locked(follow_up, SYSTEM) as follow_up:
        if follow_up.stage == Stage.QUEUED:
            save(follow_up, SYSTEM, "fired", stage=Stage.FIRED)
            _restart_if_needed(follow_up)


def _restart_if_needed(follow_up: FollowUp) -> None:
    if agent_is_gone(follow_up):
        review_restart(tab=follow_up.tab)


def _queue(follow_up: FollowUp, actor: Actor, *, output: str = "", due_at: datetime | None = None) -> Message:
    return queue_message(
        actor=actor,
        tab=follow_up.tab,
        kind=FOLLOW_UP,
        text=follow_up.prompt,
        by_human=bool(follow_up.author),
        heading=FROM_MAITERM if follow_up.recovers else "",
        output=output,
        due_at=due_at,
    )


def _still(follow_up: FollowUp) -> str:
    if awaits_approval(follow_up):
        return "the user had still not approved its script"
    return f"it was still waiting for {awaited(follow_up)}"
