"""The ⟦FOLLOW-UP⟧ heading, which lets an agent read the text as its own earlier note."""

from datetime import datetime, timedelta

from followups_app.models import FollowUp
from followups_app.queries.follow_ups import recovery_withheld, switched_off, task_moved_on, untracked
from followups_app.queries.words import awaited
from followups_app.times import time_words
from maiterm.common.text import duration
from maiterm.delivery.kinds import Kind
from maiterm.delivery.models import Message
from tasks_app.messages import tracking_off

LATE_AFTER = timedelta(minutes=5)
FROM_MAITERM = "From maiterm, not from the user."  # the stored heading of a recovery


def heading(message: Message, now: datetime) -> str:
    follow_up: FollowUp = message.follow_up
    if follow_up.recovers:
        return FROM_MAITERM
    tab = message.tab
    made = time_words(follow_up.created_at, tab.host)
    if follow_up.trigger == FollowUp.Trigger.TIME and follow_up.due_at:
        when = f"for {time_words(follow_up.due_at, tab.host)}"
    else:
        when = f"waiting for {awaited(follow_up)}"
    who = "Added by the user" if follow_up.author else "Your own note, scheduled"
    first = f"{who} at {made}, {when}."
    if (late := now - message.due_at) > LATE_AFTER:
        first += f" Delivered {duration(late.total_seconds())} late."
    lines = [first, follow_up.outcome]
    if follow_up.session_id not in ("", tab.session_id):
        lines.append("The conversation has changed since then, so you may not remember this.")
    return "\n".join(line for line in lines if line)


def _held(message: Message) -> str:
    # Hosts' offers ask this of every due message, so its follow-up is loaded only when that can matter.
    if message.heading == FROM_MAITERM:
        return switched_off(message.tab) or recovery_withheld(message.follow_up) or task_moved_on(message.follow_up)
    return switched_off(message.tab) or (tracking_off(message.tab) and untracked(message.follow_up))


def _quotes(message: Message) -> str:
    return "Webhook body" if message.follow_up.trigger == FollowUp.Trigger.WEBHOOK else "Script output"


FOLLOW_UP = Kind("follow_up", "FOLLOW-UP", heading=heading, held=_held, cancels_itself=True, quotes=_quotes)
