"""Adding the follow-up that tells a stalled agent to continue, and withdrawing it when its reason goes."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from approvals_app.actions.stalls import save_stall
from approvals_app.models import Stall
from approvals_app.queries import stalls
from followups_app.actions.records import locked
from followups_app.actions.restarts import review_restart
from followups_app.actions.scheduling import cancel
from followups_app.models import FollowUp
from followups_app.queries import follow_ups, recovery
from followups_app.queries.recovery import Step, next_step
from followups_app.times import time_words
from maiterm.common.protocol import AgentState
from maiterm.common.stalls import Cause
from maiterm.common.text import shorten
from maiterm.core.actions import tabs
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.core.quiet import is_quiet
from maiterm.delivery.actions.snags import sweep_each
from tasks_app.actions.own_notes import add_own_note

_RECHECK_SECONDS = 30
# For the prompt, and to follow the tab's name in the note on the task.
_WHAT_HAPPENED: dict[str, tuple[str, str]] = {
    Cause.ERROR: ("Your last turn was cut short by an API error.", "was stopped by an API error"),
    Cause.USAGE_LIMIT: ("Your last turn was cut short by a usage limit.", "reached a usage limit"),
    Cause.EXITED: ("Your process ended unexpectedly, and has been restarted.", "lost its agent"),
}


def review_recovery(*, tab: Tab) -> None:
    with tabs.locked(tab, SYSTEM) as tab:
        if (stall := stalls.stall_on(tab.pk)) is None or stall.cause not in recovery.RECOVERABLE:
            return
        now = timezone.now()
        if not (step := next_step(stall, now)).keeps:
            _withdraw_all(tab, "Withdrawn by maiterm.")
            added = _add(stall, step.due_at).pk if step.due_at else None
            save_stall(stall, SYSTEM, "updated", recovery=added)
            step = next_step(stall, now) if added else step
        save_stall(stall, SYSTEM, "updated", plan=step.plan, recovering=step.recovering, given_up=step.final)
        review_restart(tab=tab)  # it may have been withheld until now


def withdraw_recovery(*, actor: Actor, tab: Tab) -> None:
    """Its stall gets no other."""
    with tabs.locked(tab, actor) as tab:
        _withdraw_all(tab, f"Withdrawn by {actor.name}.", actor)
        review_recovery(tab=tab)


def sweep(*, now: datetime) -> None:
    if is_quiet("recoveries", seconds=_RECHECK_SECONDS):
        return
    sweep_each("withdraw", follow_ups.unsent_recoveries(), _withdraw_if_moot, now=now)
    recoverable = [stall for stall in stalls.standing() if stall.cause in recovery.RECOVERABLE]
    sweep_each("recover from", recoverable, lambda stall: _follow(stall, next_step(stall, now)), now=now)


def on_stall_changed(*, stall: Stall, **_: Any) -> None:
    review_recovery(tab=stall.tab)


def on_tab_changed(*, tab: Tab, **_: Any) -> None:
    if tab.agent == AgentState.BUSY:
        _withdraw_all(tab, "Withdrawn: the agent has begun another turn.")


def _follow(stall: Stall, step: Step) -> None:
    """The lock is taken only when there is something to write."""
    settled = step.keeps or not (step.due_at or stall.recovery)
    if not (settled and (stall.plan, stall.recovering) == (step.plan, step.recovering)):
        review_recovery(tab=stall.tab)


def _withdraw_if_moot(follow_up: FollowUp) -> None:
    """An agent that was restarted has no stall any more, and its follow-up may still be waiting."""
    if _why_moot(follow_up):
        with locked(follow_up, SYSTEM) as follow_up:
            if (reason := _why_moot(follow_up)) and follow_up.state in recovery.UNTYPED:
                cancel(follow_up, SYSTEM, f"Withdrawn: {reason}.")
                Stall.objects.filter(recovery=follow_up.pk).update(recovery=None)


def _why_moot(follow_up: FollowUp) -> str:
    tab = follow_up.tab
    if tab.state != Tab.State.OPEN:
        return f"the tab is {tab.state}"
    return follow_ups.task_moved_on(follow_up) or recovery.why_ruled_out(tab, follow_up.recovers)


def _add(stall: Stall, due_at: datetime) -> FollowUp:
    tab, task = stall.tab, stall.task
    assert task
    happened, noted = _WHAT_HAPPENED[stall.cause]
    prompt = (
        f"{happened} Continue with task #{task.pk}: {task.title}\n"
        "Check first what was already done, since the last step may or may not have taken effect. "
        f"If you do not have the task's details, call listTasks with ids [{task.pk}]."  # Gemini forgets a failed prompt
    )
    with changing(tab.project_id, SYSTEM) as log:
        follow_up = FollowUp.objects.create(
            tab=tab,
            prompt=prompt,
            session_id=tab.session_id,
            trigger=FollowUp.Trigger.TIME,
            due_at=due_at,
            is_span=stall.cause != Cause.USAGE_LIMIT,
            task=task,
            recovers=stall.cause,
        )
        log.record("follow_up", follow_up.pk, "scheduled", tab=tab.pk, state=follow_up.state, trigger=follow_up.trigger)
    cause = f" ({shorten(stall.detail, 200).rstrip('.')})" if stall.detail else ""
    text = f"Tab {tab.name} {noted}{cause}. A follow-up to continue was set for {time_words(due_at, tab.host)}."
    add_own_note(task=task, text=text)
    return follow_up


def _withdraw_all(tab: Tab, outcome: str, actor: Actor = SYSTEM) -> None:
    for follow_up in follow_ups.unsent_recoveries(tab.pk):
        cancel(follow_up, actor, outcome)
