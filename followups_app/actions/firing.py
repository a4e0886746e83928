"""Ending a wait: the follow-up goes to the outbox, or expires."""

from datetime import datetime, timedelta

from followups_app.actions.records import end_wait, locked
from followups_app.actions.restarts import review_restart
from followups_app.frame import FOLLOW_UP
from followups_app.models import FollowUp
from followups_app.queries.follow_ups import awaits_approval, waiting_where
from followups_app.queries.words import awaited
from maiterm.core.actors import SYSTEM, Actor
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.models import Message

SWEEP_SECONDS = 2
# A host that has the message before it is due types it on the instant, however the ticks fall.
LOOK_AHEAD = timedelta(seconds=2 * SWEEP_SECONDS)


def come_due(
    follow_up: FollowUp, *, actor: Actor = SYSTEM, outcome: str = "", output: str = "", due_at: datetime | None = None
) -> Message | None:
    """Fire it, unless it has stopped waiting. `outcome` tells the agent what happened."""
    with locked(follow_up, actor) as follow_up:
        if follow_up.stage != FollowUp.Stage.WAITING:
            return None
        return fire(follow_up, actor=actor, outcome=outcome, output=output, due_at=due_at)


def fire(
    follow_up: FollowUp, *, actor: Actor, outcome: str, output: str = "", due_at: datetime | None = None
) -> Message:
    """The caller holds the lock, and has read `follow_up` under it."""
    message = queue_message(
        actor=actor,
        tab=follow_up.tab,
        kind=FOLLOW_UP,
        text=follow_up.prompt,
        by_human=bool(follow_up.author),
        output=output,
        due_at=due_at,
    )
    end_wait(follow_up, actor, FollowUp.Stage.FIRED, message=message, outcome=outcome)
    review_restart(tab=follow_up.tab)
    return message


def fire_due(*, now: datetime) -> None:
    for follow_up in waiting_where(due_at__lte=now + LOOK_AHEAD):
        if follow_up.trigger == FollowUp.Trigger.TIME:
            come_due(follow_up, due_at=follow_up.due_at)
        elif follow_up.due_at and follow_up.due_at <= now:  # never early: the event may yet happen
            come_due(follow_up, outcome=f"Its deadline passed while {_still(follow_up)}.", due_at=follow_up.due_at)


def expire_waiting(*, now: datetime) -> None:
    for found in waiting_where(expires_at__lte=now):
        with locked(found, SYSTEM) as follow_up:
            if follow_up.stage == FollowUp.Stage.WAITING and not follow_up.due_at:  # a deadline fires it instead
                outcome = f"It expired after 7 days while {_still(follow_up)}."
                end_wait(follow_up, SYSTEM, FollowUp.Stage.EXPIRED, outcome=outcome)


def _still(follow_up: FollowUp) -> str:
    if awaits_approval(follow_up):
        return "the user had still not approved its script"
    return f"it was still waiting for {awaited(follow_up)}"
