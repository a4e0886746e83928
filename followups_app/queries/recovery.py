"""Whether, and when, a stalled agent is told to continue."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from approvals_app.models import Halt, Stall
from approvals_app.queries.stalls import halt_of
from followups_app.controls import REMOVE, SEND
from followups_app.models import FollowUp
from followups_app.queries import follow_ups, words
from followups_app.times import time_words
from maiterm.common.protocol import AgentState
from maiterm.common.stalls import UNKNOWN_LIMIT_SECONDS, Cause
from maiterm.core.actors import Actor
from maiterm.core.controls import Action, offer
from maiterm.core.models import Launch, Tab
from maiterm.delivery.actions.sweep import STALLED_AFTER
from maiterm.delivery.models import Message

RECOVERABLE = (Cause.ERROR, Cause.USAGE_LIMIT, Cause.EXITED)
AFTER_ERRORS = [timedelta(seconds=seconds) for seconds in (30, 120, 480, 1800)]
AFTER_EXITS = [timedelta(seconds=seconds) for seconds in (2, 5, 10)]  # within an hour
AFTER_RESET = timedelta(minutes=2)  # a CLI that goes on by itself has done so by then
STAGGER = timedelta(seconds=20)
UNTYPED = (FollowUp.Stage.WAITING, Message.State.DUE)

_NOT_AGAIN = "It is not told to continue"


@dataclass(frozen=True)
class Step:
    """What to do about a stall. With no `due_at` and no `keeps`, it should have no follow-up."""

    plan: str
    recovering: bool = False
    due_at: datetime | None = None  # add a follow-up for then
    keeps: bool = False  # the one that it has stands
    final: bool = False


def follow_up_of(stall: Stall) -> FollowUp | None:
    return next(iter(follow_ups.matching(pk=stall.recovery)), None) if stall.recovery else None


def why_ruled_out(tab: Tab, cause: str) -> str:
    """What the owner has set that rules a recovery out, or ""."""
    if not tab.preferences.keep_going:
        return "keeping stalled agents going is switched off"
    if tab.exempt:
        return "the tab is exempt from Overlord"
    if cause == Cause.EXITED and tab.agent == AgentState.EXITED and not tab.preferences.restart_agent:
        return "restarting agents is switched off"
    return follow_ups.switched_off(tab)


def next_step(stall: Stall, now: datetime) -> Step:
    halt = halt_of(stall.tab)
    if stall.cause not in RECOVERABLE or halt is None:
        return Step("")
    if stall.given_up:
        return Step(stall.plan, final=True)
    resets_at = halt.resets_at if stall.is_usage_limit else None
    resets = f"The limit resets at {time_words(resets_at, stall.tab.host)}. " if resets_at else ""
    if halt.resumes:
        return Step(f"{resets}The agent then goes on by itself.", recovering=True)
    if halt.digest:
        return Step("The agent asks what to do about it, and waits for your key.")
    if halt.needs_human and stall.is_usage_limit:
        return Step(f"{resets}{_NOT_AGAIN}: its own automatic continue was cancelled in its terminal.")
    if halt.needs_human:
        return Step(f"{resets}Telling it to continue would not help. Put this right in its terminal.")
    if reason := why_ruled_out(stall.tab, stall.cause) if stall.task else "it has no Active task":
        return Step(f"{resets}{_NOT_AGAIN}: {reason}.")
    follow_up = follow_up_of(stall)
    if follow_up is None or _is_spent(follow_up) or (follow_up.task_id != stall.task_id and follow_up.state in UNTYPED):
        return _first_step(stall, halt, now)
    if follow_up.state == FollowUp.Stage.CANCELLED:
        return Step(f"{resets}{_NOT_AGAIN}: that follow-up was removed.", final=True)
    return _progress(follow_up, resets, now)


def stall_actions(actor: Actor, stall: Stall) -> list[Action]:
    if (follow_up := follow_up_of(stall)) is None or follow_up.state != FollowUp.Stage.WAITING:
        return []
    controls = [replace(SEND, label="Continue now"), replace(REMOVE, label="Don’t continue", confirm="", style="")]
    return offer(controls, actor, follow_up, follow_up.pk)["actions"]


def _is_spent(follow_up: FollowUp) -> bool:
    """Its one restart is over, and the agent is gone again."""
    over = follow_up.restart is not None and follow_up.restart.state in (Launch.State.DONE, Launch.State.FAILED)
    return over and follow_up.state == Message.State.DUE and follow_up.tab.agent == AgentState.EXITED


def _first_step(stall: Stall, halt: Halt, now: datetime) -> Step:
    earlier = FollowUp.objects.filter(tab=stall.tab, recovers=stall.cause)
    if stall.cause == Cause.USAGE_LIMIT:
        return Step("", due_at=_after_the_limit(stall, halt, now))
    if stall.cause == Cause.ERROR:
        tried = earlier.filter(created_at__gte=halt.failing_since, message__typed_at__isnull=False).count()
        waits, done = AFTER_ERRORS, f"It was told to continue {tried} times, and failed each time."
    else:
        tried = earlier.filter(restart__isnull=False, restart__created_at__gt=now - timedelta(hours=1)).count()
        waits, done = AFTER_EXITS, f"It was restarted {tried} times within an hour."
    if tried >= len(waits):
        return Step(f"{done} maiterm has stopped trying.", final=True)
    return Step("", due_at=now + waits[tried])


def _after_the_limit(stall: Stall, halt: Halt, now: datetime) -> datetime:
    """A reset that had passed when the limit was met is not believed: trying again at once would go on all night."""
    if halt.resets_at and halt.resets_at > halt.since - AFTER_RESET / 2:
        due_at = max(now, halt.resets_at + AFTER_RESET)
    else:
        due_at = max(now, halt.since + timedelta(seconds=UNKNOWN_LIMIT_SECONDS))
    others = [each for each in follow_ups.unsent_recoveries() if each.tab.host.owner_id == stall.tab.host.owner_id]
    for taken in sorted(each.due_at for each in others if each.due_at):
        if abs(taken - due_at) < STAGGER:
            due_at = taken + STAGGER
    return due_at


def _progress(follow_up: FollowUp, resets: str, now: datetime) -> Step:
    what = "restart it and tell it" if follow_up.recovers == Cause.EXITED else "tell it"
    message = follow_up.message
    if follow_up.state in follow_ups.LAPSED:
        return Step("It was told to continue, but may not have got that.", keeps=True)
    if follow_up.state not in UNTYPED:
        return Step("It has been told to continue.", recovering=True, keeps=True)
    if held := follow_ups.recovery_withheld(follow_up):
        return Step(f"{resets}maiterm will {what} to continue, but not while {held}.", recovering=True, keeps=True)
    launch = follow_up.restart
    restart_held = bool(launch and launch.state == Launch.State.PENDING and launch.detail)
    if restart_held or (message and message.stuck_since and now - message.stuck_since >= STALLED_AFTER):
        return Step(f"maiterm cannot {what} to continue: {words.held_by(follow_up, now) or 'it is held'}.", keeps=True)
    assert follow_up.due_at
    when = time_words(message.due_at if message else follow_up.due_at, follow_up.tab.host)
    return Step(f"{resets}maiterm will {what} to continue at {when}.", recovering=True, keeps=True)
