"""Finds the messages that time has overtaken, so that none stalls unseen."""

from datetime import datetime, timedelta

from django.db.models import Q

from maiterm.common.protocol import AgentState, Hold
from maiterm.core.actions.launches import finish_launch
from maiterm.core.actors import SYSTEM
from maiterm.core.models import Host, Launch
from maiterm.delivery import queries
from maiterm.delivery.actions import attempts
from maiterm.delivery.actions.outbox import NO_ALERT, expire_message, locked, raise_alert, save_message, shown_elsewhere
from maiterm.delivery.actions.snags import sweep_each
from maiterm.delivery.models import Message

STALLED_AFTER = timedelta(minutes=3)
REPLY_LOST_AFTER = timedelta(seconds=30)
LAUNCH_LOST_AFTER = timedelta(minutes=5)
_STALLED = Message.Alert.STALLED


def sweep(*, now: datetime) -> None:
    due = queries.due_messages().filter(due_at__lte=now).defer("text", "output")
    sweep_each("watch over", due, lambda message: _watch(message, now), now=now)
    sending = queries.all_messages().filter(state=Message.State.SENDING)
    in_a_reply = Q(tab__runtime="")
    lost = sending.filter(
        (~in_a_reply & Q(tab__host__seen_at__lt=now - Host.AWAY_AFTER))
        | (in_a_reply & Q(claimed_at__lt=now - REPLY_LOST_AFTER))
    )
    sweep_each("give up on", lost, _unconfirm, now=now)
    started = Launch.objects.filter(state=Launch.State.STARTED, started_at__lt=now - LAUNCH_LOST_AFTER)
    # A host that comes back says which it has lost, and a new tab's is then made again.
    started = started.exclude(reason=Launch.Reason.START, tab__host__seen_at__lt=now - Host.AWAY_AFTER)
    sweep_each("give up on the", started, _fail, now=now)


def _watch(message: Message, now: datetime) -> None:
    if message.expires_at <= now:
        _expire(message, now)
    else:
        _watch_for_stall(message, now)


def _unconfirm(message: Message) -> None:
    detail = queries.HOST_LOST if message.tab.has_terminal else "The tool reply that carried it may not have left."
    attempts.unconfirm(actor=SYSTEM, message=message, attempt=message.attempt, detail=detail)


def _fail(launch: Launch) -> None:
    finish_launch(actor=SYSTEM, launch=launch, ok=False, detail="Its host never said whether the agent came up.")


def _expire(message: Message, now: datetime) -> None:
    with locked(message, SYSTEM) as message:
        if message.state == Message.State.DUE and message.expires_at <= now:
            reason = queries.held_by(message, now)
            expire_message(message=message, outcome=f"Held because {reason}." if reason else "")


def _watch_for_stall(message: Message, now: datetime) -> None:
    if waits_for_a_turn(message):
        if message.stuck_since:
            Message.objects.filter(pk=message.pk).update(stuck_since=None)
        if message.alert == Message.Alert.STALLED:
            with locked(message, SYSTEM) as message:
                if message.alert == Message.Alert.STALLED:
                    save_message(message, SYSTEM, "alert_cleared", **NO_ALERT)
    elif message.stuck_since is None:
        Message.objects.filter(pk=message.pk).update(stuck_since=now)
    elif now - message.stuck_since >= STALLED_AFTER and not (message.alert or shown_elsewhere(message, _STALLED)):
        with locked(message, SYSTEM) as message:
            if message.state == Message.State.DUE:
                raise_alert(message=message, alert=Message.Alert.STALLED, detail=queries.progress(message))


def waits_for_a_turn(message: Message) -> bool:
    tab = message.tab
    reachable = not queries.withheld(message) and tab.host.online and tab.agent != AgentState.EXITED
    return message.hold == Hold.BUSY and reachable
