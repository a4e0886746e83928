"""What a human can do to a follow-up. Once it has a message, the outbox's own rules decide."""

from followups_app.models import FollowUp
from followups_app.queries.follow_ups import LAPSED, PENDING, message_of, pending
from maiterm.common.errors import Refused
from maiterm.common.text import shorten
from maiterm.core.actors import Actor
from maiterm.core.controls import Already, Control, Moot
from maiterm.core.models import Tab
from maiterm.core.tab_controls import owns_tab, settles
from maiterm.delivery import controls as of_message
from maiterm.delivery.models import Message


def check_room(tab: Tab) -> None:
    if tab.state == Tab.State.CLOSED:
        raise Refused("tab_closed", f"Tab {tab.name} is closed. Use an open one.")
    if pending().filter(tab=tab, recovers="").count() >= FollowUp.MOST_PENDING:
        raise Refused("too_many", f"A tab holds at most {FollowUp.MOST_PENDING} pending follow-ups. Cancel one first.")


def check_room_again(*, message: Message) -> None:
    """A follow-up that is sent again is pending again."""
    if FollowUp.objects.filter(message=message, recovers="").exists():
        check_room(message.tab)


def _owns(actor: Actor, follow_up: FollowUp) -> None:
    owns_tab(actor, follow_up.tab)


def _settles(actor: Actor, follow_up: FollowUp) -> None:
    settles(actor, follow_up.tab)


def _sendable(actor: Actor, follow_up: FollowUp) -> None:
    if (message := message_of(follow_up)) and message.state in LAPSED:
        of_message.RESEND.check(actor, message)
    elif follow_up.state not in PENDING:
        raise Moot("cannot_send", f"That follow-up was already {follow_up.state}. Schedule a new one.")
    elif follow_up.state == Message.State.SENDING:
        raise Already


def _removable(actor: Actor, follow_up: FollowUp) -> None:
    if follow_up.message:
        of_message.untyped(actor, follow_up.message)
    elif follow_up.stage == FollowUp.Stage.CANCELLED:
        raise Already


SEND = Control[FollowUp](
    "send",
    "Send now",
    "POST follow-ups/{id}/send/",
    [_owns, _sendable],
    confirm=lambda follow_up: of_message.risk_of_resending(follow_up.message) if follow_up.message else "",
    hint="It still waits for the turn to end, and restarts an agent that has exited.",
)
REMOVE = Control[FollowUp](
    "remove",
    "Remove",
    "DELETE follow-ups/{id}/",
    [_settles, _removable],
    confirm=lambda follow_up: f"The agent will never get this prompt: “{shorten(follow_up.prompt, 200)}”",
    done="Removed.",
    style="danger",
)

FOLLOW_UP_CONTROLS = [SEND, REMOVE]
