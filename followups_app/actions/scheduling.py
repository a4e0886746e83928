"""Making a follow-up, sending one early, and taking one off the list."""

from contextlib import nullcontext
from datetime import datetime
from typing import Any

from django.utils import timezone

from approvals_app.actions.scripts import allow_own_script, announce_card
from followups_app import controls
from followups_app.actions import repeats
from followups_app.actions.firing import fire
from followups_app.actions.records import end_wait, locked, save
from followups_app.actions.restarts import review_restart
from followups_app.actions.runs import review_scripts
from followups_app.actions.triggers import read_trigger
from followups_app.models import FollowUp
from followups_app.queries import follow_ups, words
from followups_app.queries.repeats import pending_run
from maiterm.common import limits
from maiterm.common.protocol import AgentState
from maiterm.common.text import plural
from maiterm.core import access, wakeups
from maiterm.core.actions import tabs
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Launch, Preferences, Tab
from maiterm.core.queries.tabs import unclosed_tabs
from maiterm.delivery.actions import outbox, pruning
from maiterm.delivery.models import Message

Stage = FollowUp.Stage


def schedule(*, tab: Tab, prompt: str, **asked: Any) -> FollowUp:
    """An agent's own. There is no way to name another tab."""
    return _create(Actor.agent(tab), tab, prompt, asked)


def schedule_by_hand(*, actor: Actor, tab: Tab, prompt: str, in_minutes: float | None = None, **asked: Any) -> FollowUp:
    """With any trigger, or a repeat. A script that the host's owner wrote needs no card."""
    return _create(actor, tab, prompt, asked if in_minutes is None else {"in_minutes": in_minutes, **asked})


def cancel_follow_up(*, actor: Actor, follow_up: FollowUp) -> None:
    with locked(follow_up, actor) as follow_up:
        controls.REMOVE.check(actor, follow_up)
        cancel(follow_up, actor, f"Removed by {actor.name}." if actor.user else "Cancelled by the agent.")


def send_now(*, actor: Actor, follow_up: FollowUp) -> FollowUp:
    """Make it due. It passes the same gate as ever, and a second click adds no second copy."""
    with locked(follow_up, actor) as follow_up:
        controls.SEND.check(actor, follow_up)
        if follow_up.trigger == FollowUp.Trigger.REPEAT:  # one more run, and its schedule stays
            follow_up = pending_run(follow_up) or repeats.add_run(follow_up, timezone.now(), "The user sent this run.")
        message = follow_ups.message_of(follow_up)
        if message and message.state in follow_ups.LAPSED:
            outbox.resend_message(actor=actor, message=message)
        elif follow_up.state != Message.State.SENDING:
            _consent_to_restart(follow_up, actor)
            _make_due(follow_up, actor)
            review_restart(tab=follow_up.tab)
        return follow_ups.current(follow_up)


def prune_cancelled(*, now: datetime) -> None:
    """Those that never reached the outbox. The rest go with their messages."""
    pruning.delete_some(FollowUp.objects.filter(stage=Stage.CANCELLED, created_at__lt=now - pruning.KEPT_FOR))


def on_message_resending(*, message: Message, actor: Actor, **_: Any) -> None:
    """It is Send now, from whichever page: the follow-up is pending again, and gets another restart."""
    for follow_up in follow_ups.matching(message=message):
        _consent_to_restart(follow_up, actor)


def on_tab_closed(*, tab: Tab, actor: Actor, **_: Any) -> str:
    """The outbox leaves these messages alone, so the count is right whichever hears of the closing first."""
    for follow_up in (waiting := list(follow_ups.in_states(Stage.WAITING, Message.State.DUE).filter(tab=tab))):
        cancel(follow_up, actor, outbox.TAB_CLOSED)
    return f"Cancelled {plural(len(waiting), 'follow-up')}." if waiting else ""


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
        controls.check_room(tab)
        now = timezone.now()
        follow_up = FollowUp.objects.create(
            tab=tab,
            prompt=prompt,
            author=actor.name if actor.user else "",
            session_id=tab.session_id,
            created_at=now,
            **read_trigger(tab, now, by_human=actor.user is not None, **asked),
        )
        log.record("follow_up", follow_up.pk, "scheduled", tab=tab.pk, state=follow_up.state, trigger=follow_up.trigger)
        if follow_up.approval:
            if actor.user:
                allow_own_script(actor=actor, approval=follow_up.approval)
            announce_card(actor=actor, approval=follow_up.approval, tab=tab)
        if follow_up.trigger in FollowUp.SCRIPT_TRIGGERS:
            review_scripts(pk=follow_up.pk)
            wakeups.wake_host(tab.host_id)
    return follow_up


def cancel(follow_up: FollowUp, actor: Actor, outcome: str) -> None:
    """The caller holds the lock, and has read `follow_up` under it."""
    if follow_up.message:
        outbox.cancel_message(actor=actor, message=follow_up.message, outcome=outcome)
    elif follow_up.stage == Stage.WAITING:
        end_wait(follow_up, actor, "cancelled", stage=Stage.CANCELLED, outcome=outcome)
        if follow_up.trigger == FollowUp.Trigger.REPEAT:
            repeats.withdraw_run(follow_up, actor, outcome)


def _consent_to_restart(follow_up: FollowUp, actor: Actor) -> None:
    # An away host may have lost its agents without having said so yet.
    gone = follow_up.tab.agent == AgentState.EXITED or not follow_up.tab.host.online
    under_way = follow_up.restart if follow_up.restart and follow_up.restart.state in Launch.UNFINISHED else None
    save(follow_up, actor, "send_now", restart_consented=gone or bool(under_way), restart=under_way)


def _make_due(follow_up: FollowUp, actor: Actor) -> None:
    if (message := follow_ups.message_of(follow_up)) is None:
        timed = follow_up.trigger == FollowUp.Trigger.TIME
        outcome = (
            "The user sent it early." if timed else f"The user sent it without waiting for {words.awaited(follow_up)}."
        )
        outbox.hurry_message(actor=actor, message=fire(follow_up, actor=actor, outcome=outcome))
    else:
        if message.alert == Message.Alert.RESTART_FAILED:  # so that a second failure is told as well
            outbox.save_message(message, actor, "alert_cleared", **outbox.NO_ALERT)
        outbox.hurry_message(actor=actor, message=message)
