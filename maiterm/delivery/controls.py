"""What a human can do to a message in the outbox."""

from collections.abc import Callable

from maiterm.core.actors import Actor
from maiterm.core.controls import Already, Control, Moot, Offer, offer, operates
from maiterm.core.models import Tab
from maiterm.core.tab_controls import owns_tab, settles
from maiterm.delivery.models import Message, Snag

State = Message.State

LAPSED = (State.UNCONFIRMED, State.EXPIRED)

# Each is called with `message`, and raises Refused if that may not be typed again.
RESEND_CHECKS: list[Callable[..., None]] = []


def _owns(actor: Actor, message: Message) -> None:
    owns_tab(actor, message.tab)


def _settles(actor: Actor, message: Message) -> None:
    settles(actor, message.tab)


def _may_go_again(actor: Actor, message: Message) -> None:
    if message.state not in LAPSED or message.tab.state == Tab.State.CLOSED:
        status = "Its tab is closed" if message.tab.state == Tab.State.CLOSED else f"This one is {message.state}"
        raise Moot("cannot_resend", f"Only an unconfirmed or expired message can be sent again. {status}.")
    for check in RESEND_CHECKS:
        check(message=message)


def _left_in_the_box(actor: Actor, message: Message) -> None:
    if not message.in_box:
        raise Moot("not_in_box", "That message is not in the agent's input box. Send it again instead.")


def untyped(actor: Actor, message: Message) -> None:
    if message.state in (State.SENDING, State.DELIVERED):
        raise Moot("already_sent", "Too late to cancel: it has already been typed.")
    if message.state == State.CANCELLED:
        raise Already


def _alerting(actor: Actor, message: Message) -> None:
    if message.alert_at is None:
        raise Already


def risk_of_resending(message: Message) -> str:
    may_have_it = message.state == State.UNCONFIRMED and not message.in_box
    return "If the agent did get it the first time, it will have it twice." * may_have_it


RESEND = Control[Message](
    "resend",
    "Send again",
    "POST messages/{id}/resend/",
    [_owns, _may_go_again],
    confirm=risk_of_resending,
    done="It is due again.",
)
SUBMIT = Control[Message](
    "submit",
    "Submit it",
    "POST messages/{id}/submit/",
    [_owns, _left_in_the_box, _may_go_again],
    done="It is submitted as soon as the agent can take it.",
    hint="It is still in the agent's input box. This pastes whatever is missing, and presses the key that sends it.",
    style="primary",
)
CANCEL = Control[Message](
    "cancel",
    "Withdraw",
    "POST messages/{id}/cancel/",
    [_settles, untyped],
    confirm="The message will never be typed.",
    done="Cancelled.",
    style="danger",
)
DISMISS = Control[Message](
    "dismiss", "Dismiss", "POST messages/{id}/dismiss/", [_settles, _alerting], done="Dismissed.", style="quiet"
)

RETRY = Control[Snag]("retry", "Try again now", "POST snags/{id}/retry/", [operates], done="It will be tried again.")

MESSAGE_CONTROLS = [SUBMIT, RESEND, CANCEL, DISMISS]


def message_offer(actor: Actor, message: Message) -> Offer:
    return offer(MESSAGE_CONTROLS, actor, message, message.pk, letter="m")
