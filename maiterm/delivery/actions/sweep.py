"""Finds the messages that time has overtaken, so that none stalls unseen."""

from datetime import datetime, timedelta

from django.db.models import Q

from maiterm.common.protocol import AgentState, Hold
from maiterm.core.actions.launches import finish_launch
from maiterm.core.actors import SYSTEM
from maiterm.core.models import Host, Launch
from maiterm.delivery import queries
from maiterm.delivery.actions import attempts
from maiterm.delivery.actions.outbox import NO_ALERT, expire_message, locked, raise_alert, save_message
from maiterm.delivery.models import Message

STALLED_AFTER = timedelta(minutes=3)
LAUNCH_LOST_AFTER = timedelta(minutes=5)


def sweep(*, now: datetime) -> None:
    for message in queries.due_messages().filter(due_at__lte=now).defer("text", "output"):
        if message.expires_at <= now:
            _expire(message, now)
        else:
            _watch_for_stall(message, now)
    lost = Q(tab__host__seen_at__lt=now - Host.AWAY_AFTER)
    for message in queries.all_messages().filter(lost, state=Message.State.SENDING):
        attempts.unconfirm(actor=SYSTEM, message=message, attempt=message.attempt, detail="Its host was lost.")
    for launch in Launch.objects.filter(state=Launch.State.STARTED, started_at__lt=now - LAUNCH_LOST_AFTER):
        finish_launch(actor=SYSTEM, launch=launch, ok=False, detail="Its host never said whether the agent came up.")


def _expire(message: Message, now: datetime) -> None:
    with locked(message, SYSTEM) as message:
        if message.state == Message.State.DUE and message.expires_at <= now:
            reason = queries.held_by(message, now)
            expire_message(message=message, outcome=f"Held because {reason}." if reason else "")


def _watch_for_stall(message: Message, now: datetime) -> None:
    if _waits_for_a_turn(message):
        if message.stuck_since:
            Message.objects.filter(pk=message.pk).update(stuck_since=None)
        if message.alert == Message.Alert.STALLED:
            with locked(message, SYSTEM) as message:
                if message.alert == Message.Alert.STALLED:
                    save_message(message, SYSTEM, "alert_cleared", **NO_ALERT)
    elif message.stuck_since is None:
        Message.objects.filter(pk=message.pk).update(stuck_since=now)
    elif now - message.stuck_since >= STALLED_AFTER and not message.alert:
        with locked(message, SYSTEM) as message:
            if message.state == Message.State.DUE:
                raise_alert(message=message, alert=Message.Alert.STALLED, detail=queries.progress(message))


def _waits_for_a_turn(message: Message) -> bool:
    tab = message.tab
    reachable = tab.host.online and tab.agent != AgentState.EXITED and not queries.withheld(message)
    return message.hold == Hold.BUSY and reachable
