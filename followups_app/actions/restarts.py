"""Restarting an exited agent for a follow-up that is due. Each follow-up gets one attempt."""

from typing import Any

from django.utils import timezone

from followups_app.actions.records import save
from followups_app.frame import FOLLOW_UP
from followups_app.models import FollowUp
from followups_app.queries.follow_ups import matching
from followups_app.queries.restarts import agent_is_gone, restart_outcome, why_no_restart
from maiterm.common.protocol import AgentState
from maiterm.core.actions.launches import cancel_launch, request_launch
from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing
from maiterm.core.models import Launch, Tab
from maiterm.core.queries.tabs import current
from maiterm.delivery.actions.outbox import raise_alert
from maiterm.delivery.models import Message


def review_restart(*, tab: Tab) -> None:
    """Ask for a restart if a follow-up calls for one now; withdraw a pending one if none does."""
    with changing(tab.project_id, SYSTEM):
        under_way = tab.launches.filter(state__in=Launch.UNFINISHED).first()
        if under_way and under_way.reason != Launch.Reason.RESTART:
            return  # the human is starting the agent; this runs again when that has ended
        calling = [each for each in _due(tab=tab) if agent_is_gone(each) and not why_no_restart(each)]
        if calling:
            launch = request_launch(actor=SYSTEM, tab=tab, reason=Launch.Reason.RESTART)
            for follow_up in calling:
                if follow_up.restart != launch:
                    save(follow_up, SYSTEM, "restarting", restart=launch)
        elif under_way:
            cancel_launch(actor=SYSTEM, launch=under_way)


def on_message_changed(*, message: Message, **_: Any) -> None:
    if message.kind == FOLLOW_UP.name and message.tab.agent == AgentState.EXITED:
        review_restart(tab=message.tab)


def on_launch_changed(*, launch: Launch, **_: Any) -> None:
    if launch.reason == Launch.Reason.RESTART and (due := _due(restart=launch)):
        _tell_the_human(launch, due[0])
    if launch.state in (Launch.State.DONE, Launch.State.FAILED):
        review_restart(tab=launch.tab)


def _tell_the_human(launch: Launch, follow_up: FollowUp) -> None:
    """At once, where waiting would not mend it."""
    assert follow_up.message
    if launch.state == Launch.State.FAILED:
        raise_alert(message=follow_up.message, alert=Message.Alert.RESTART_FAILED, detail=restart_outcome(follow_up))
    elif launch.state == Launch.State.PENDING and launch.detail:
        detail = f"The agent has exited, and its restart is held. {launch.detail}"
        raise_alert(message=follow_up.message, alert=Message.Alert.STALLED, detail=detail)
    elif launch.state == Launch.State.DONE and current(launch.tab).agent == AgentState.DIALOG:
        detail = "The agent was restarted for a follow-up, and is waiting at a dialog."
        raise_alert(message=follow_up.message, alert=Message.Alert.STALLED, detail=detail)


def _due(**lookups: Any) -> list[FollowUp]:
    """Neither before its time, nor past its expiry with the sweep yet to say so: a restart spends the user's plan."""
    now = timezone.now()
    return matching(message__state=Message.State.DUE, message__due_at__lte=now, message__expires_at__gt=now, **lookups)
