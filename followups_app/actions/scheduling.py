"""Making a follow-up, sending one early, and taking one off the list."""

from contextlib import nullcontext
from typing import Any

from django.utils import timezone

from approvals_app.actions.scripts import announce_card
from followups_app.actions.firing import fire
from followups_app.actions.records import end_wait, locked, save
from followups_app.actions.restarts import review_restart
from followups_app.actions.runs import review_scripts
from followups_app.actions.triggers import read_trigger
from followups_app.models import FollowUp
from followups_app.queries import follow_ups, words
from maiterm.common import limits
from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.common.text import plural
from maiterm.core import access, wakeups
from maiterm.core.actions import tabs
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Launch, Preferences, Tab
from maiterm.core.queries.tabs import unclosed_tabs
from maiterm.delivery.actions import outbox
from maiterm.delivery.models import Message

Stage = FollowUp.Stage


def schedule(*, tab: Tab, prompt: str, **asked: Any) -> FollowUp:
    """An agent's own. There is no way to name another tab."""
    return _create(Actor.agent(tab), tab, prompt, asked)


def schedule_by_hand(*, actor: Actor, tab: Tab, prompt: str, in_minutes: float) -> FollowUp:
    return _create(actor, tab, prompt, {"in_minutes": in_minutes})


def cancel_follow_up(*, actor: Actor, follow_up: FollowUp) -> None:
    with locked(follow_up, actor) as follow_up:
        outcome = f"Removed by {actor.name}." if actor.user else "Cancelled by the agent."
        if follow_up.message and follow_up.state != Message.State.CANCELLED:
            outbox.cancel_message(actor=actor, message=follow_up.message, outcome=outcome)
        elif follow_up.stage in (Stage.WAITING, Stage.EXPIRED):
            end_wait(follow_up, actor, Stage.CANCELLED, outcome=outcome)


def send_now(*, actor: Actor, follow_up: FollowUp) -> FollowUp:
    """Make it due. It passes the same gate as ever, and a second click adds no second copy."""
    with locked(follow_up, actor) as follow_up:
        tab = follow_up.tab
        access.check_may_act_on(actor, tab.host)
        if follow_up.state == Message.State.SENDING:
            return follow_up
        _check_sendable(follow_up)
        # An away host may have lost its agents without having said so yet.
        gone = tab.agent == AgentState.EXITED or not tab.host.online
        under_way = follow_up.restart if follow_up.restart and follow_up.restart.state in Launch.UNFINISHED else None
        save(follow_up, actor, "send_now", restart_consented=gone or bool(under_way), restart=under_way)
        _make_due(follow_up, actor)
        review_restart(tab=tab)
        return follow_ups.current(follow_up)


def on_tab_closed(*, tab: Tab, actor: Actor, **_: Any) -> str:
    outcome = "Its tab was closed."
    for follow_up in (waiting := list(follow_ups.waiting().filter(tab=tab))):
        end_wait(follow_up, actor, Stage.CANCELLED, outcome=outcome)
    # The outbox hears of the closing first, and has cancelled those that were due.
    count = len(waiting) + tab.follow_ups.filter(message__state=Stage.CANCELLED, message__outcome=outcome).count()
    return f"Cancelled {plural(count, 'follow-up')}." if count else ""


def on_tab_changed(*, tab: Tab, **_: Any) -> None:
    # Sent at each turn's start and end, which change nothing for a tab with no follow-up.
    if follow_ups.has_pending(tab):
        review_scripts(tab=tab)
        review_restart(tab=tab)


def on_preferences_changed(*, preferences: Preferences, **_: Any) -> None:
    review_scripts(tab__host__owner=preferences.pk)
    for tab in unclosed_tabs().filter(host__owner=preferences.pk, agent=AgentState.EXITED):
        review_restart(tab=tab)


def _create(actor: Actor, tab: Tab, prompt: str, asked: dict[str, Any]) -> FollowUp:
    limits.PROMPT.check("prompt", prompt, required=True)
    approvals_lock = changing(None, actor) if "script" in asked else nullcontext()
    with approvals_lock, tabs.locked(tab, actor) as tab, changing(tab.project_id, actor) as log:
        access.check_may_act_on(actor, tab.host)
        _check_room(tab)
        now = timezone.now()
        follow_up = FollowUp.objects.create(
            tab=tab,
            prompt=prompt,
            author=actor.name if actor.user else "",
            session_id=tab.session_id,
            created_at=now,
            **read_trigger(tab, now, **asked),
        )
        log.record("follow_up", follow_up.pk, "scheduled", tab=tab.pk, state=follow_up.state, trigger=follow_up.trigger)
        if follow_up.approval:
            announce_card(actor=actor, approval=follow_up.approval, tab=tab)
            review_scripts(pk=follow_up.pk)
            wakeups.wake_host(tab.host_id)
    return follow_up


def _check_room(tab: Tab) -> None:
    if tab.state == Tab.State.CLOSED:
        raise Refused("tab_closed", f"Tab {tab.name} is closed. Use an open one.")
    if follow_ups.pending().filter(tab=tab).count() >= FollowUp.MOST_PENDING:
        raise Refused("too_many", f"A tab holds at most {FollowUp.MOST_PENDING} pending follow-ups. Cancel one first.")


def _check_sendable(follow_up: FollowUp) -> None:
    if follow_up.state in follow_ups.LAPSED:
        _check_room(follow_up.tab)
    elif follow_up.state not in follow_ups.PENDING:
        raise Refused("cannot_send", f"That follow-up was already {follow_up.state}. Schedule a new one.")


def _make_due(follow_up: FollowUp, actor: Actor) -> None:
    if (message := follow_ups.message_of(follow_up)) is None:
        timed = follow_up.trigger == FollowUp.Trigger.TIME
        outcome = (
            "The user sent it early." if timed else f"The user sent it without waiting for {words.awaited(follow_up)}."
        )
        fire(follow_up, actor=actor, outcome=outcome)
    elif message.state in follow_ups.LAPSED:
        outbox.resend_message(actor=actor, message=message)
    else:
        if message.alert == Message.Alert.RESTART_FAILED:  # so that a second failure is told as well
            outbox.save_message(message, actor, "alert_cleared", alert="", alert_at=None)
        outbox.hurry_message(actor=actor, message=message)
