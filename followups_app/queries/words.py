"""What a follow-up waits for, what holds it and how it went, in the words that every surface shows."""

from datetime import datetime

from approvals_app.queries.scripts import schedule_words
from followups_app import cron
from followups_app.models import FollowUp, WebhookDelivery
from followups_app.queries import restarts
from followups_app.queries.follow_ups import awaits_approval, message_of, paused
from maiterm.common.lookup_wire import Trial
from maiterm.common.text import brief_duration, shorten
from maiterm.delivery import queries as outbox
from maiterm.delivery.models import Message

Trigger = FollowUp.Trigger

_AWAITED: dict[str, str] = {
    Trigger.SCRIPT: "script “{name}” to pass",
    Trigger.SERVICE_READY: "service {name} to be ready",
    Trigger.SERVICE_STOPPED: "service {name} to stop",
    Trigger.TASK_DONE: "task “{name}” to end",
    Trigger.TASK_READY: "task “{name}” to be ready",
    Trigger.CONDITION: "condition {name}",
    Trigger.WEBHOOK: "webhook {name}",
}


def awaited(follow_up: FollowUp) -> str:
    """Follows "waiting for". Not for a time follow-up."""
    value = f" with “{shorten(follow_up.value, 80)}”" * bool(follow_up.value)
    return _AWAITED[follow_up.trigger].format(name=shorten(follow_up.subject, 80)) + value


def waits_for(follow_up: FollowUp, now: datetime) -> str:
    """The words that lead its row."""
    if message := follow_up.message:
        if message.state == Message.State.DUE:
            return _countdown(message.due_at, now)
        return f"delivered {_ago(message.delivered_at, now)}" if message.delivered_at else message.state
    if follow_up.stage != FollowUp.Stage.WAITING:
        return follow_up.stage
    if follow_up.trigger == Trigger.TIME:
        return _countdown(follow_up.due_at or now, now)
    if follow_up.trigger == Trigger.REPEAT:
        when = _countdown(follow_up.due_at, now) if follow_up.due_at else "paused"
        return f"{when}; repeats {cron.in_words(follow_up.cron)}"
    what = (
        f"approval of script “{shorten(follow_up.subject, 80)}”" if awaits_approval(follow_up) else awaited(follow_up)
    )
    deadline = f", for at most {_span(now, follow_up.due_at)} more" if follow_up.due_at else ""
    return f"waiting for {what}{deadline}"


def held_by(follow_up: FollowUp, now: datetime) -> str:
    tab = follow_up.tab
    if message := message_of(follow_up):
        reason = outbox.held_by(message, now)
        if reason and tab.host.online and restarts.agent_is_gone(follow_up):
            return f"{reason}, and {restarts.restart_words(follow_up)}"
        return reason
    if follow_up.stage != FollowUp.Stage.WAITING:
        return ""
    host_needed = follow_up.trigger in FollowUp.SCRIPT_TRIGGERS and not tab.host.online
    return paused(follow_up) or (f"its host, {tab.host.name}, is away" if host_needed else "")


def outcome(follow_up: FollowUp) -> str:
    """What ended the wait, how its restart went, and what became of its message."""
    sentences = [
        follow_up.outcome,
        restarts.restart_outcome(follow_up),
        follow_up.message and follow_up.message.outcome,
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def script_schedule(follow_up: FollowUp) -> str:
    return schedule_words(follow_up.every_seconds or 0)


def last_check(follow_up: FollowUp, now: datetime) -> str:
    if follow_up.checked_at is None:
        return "not run yet"
    return f"last check {_ago(follow_up.checked_at, now)}: {follow_up.last_check}"


def script_summary(follow_up: FollowUp, now: datetime) -> str:
    return f"{script_schedule(follow_up)}; {last_check(follow_up, now)}"


def trial_summary(trial: Trial) -> str:
    verdict = {"passed": "Met", "not_yet": "Not yet", "broken": "Broken"}.get(trial["result"], "Not run")
    return f"{verdict}: {trial['detail'] or 'it exited with code ' + str(trial['exit_code'])}."


def delivery_summary(delivery: WebhookDelivery) -> str:
    if delivery.repeated:
        return "ignored: its id had been seen"
    woken = ", ".join(f"{each['tab_name']} (follow-up {each['follow_up']})" for each in delivery.woke)
    return f"woke {woken}" if woken else "nothing was waiting for it"


def _countdown(due_at: datetime, now: datetime) -> str:
    return f"in {_span(now, due_at)}" if due_at > now else f"due {_ago(due_at, now)}"


def _ago(moment: datetime, now: datetime) -> str:
    return f"{_span(moment, now)} ago"


def _span(start: datetime, end: datetime) -> str:
    return brief_duration((end - start).total_seconds())
