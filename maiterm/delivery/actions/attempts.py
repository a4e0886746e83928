"""One attempt to type a message, as its host reports it. Each report may arrive twice, or late."""

from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from maiterm.common.errors import Refused
from maiterm.common.protocol import HOST_STOPPED, Hold
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.models import Host, Tab
from maiterm.delivery import queries
from maiterm.delivery.actions.outbox import (
    NO_ALERT,
    TAB_CLOSED,
    cancel_message,
    dismiss_alert,
    locked,
    make_due_again,
    raise_alert,
    save_message,
)
from maiterm.delivery.framing import frame
from maiterm.delivery.kinds import kind_of
from maiterm.delivery.models import Message

State = Message.State
_CLOCK_SLACK = timedelta(milliseconds=50)  # a host's estimate of our clock is a little off


def claim(*, actor: Actor, message: Message, attempt: int) -> str:
    """The text to type. Keys cannot be rolled back, so `sending` is committed before the host has it."""
    with locked(message, actor) as message:
        now = timezone.now()
        if message.state != State.DUE or message.attempt != attempt or message.expires_at <= now:
            raise Refused("gone", "That message is no longer due.")
        if message.due_at > now + _CLOCK_SLACK:
            raise Refused("not_due", "That message is not due yet.")
        if reason := queries.withheld(message):
            raise Refused("held", f"That message is held: {reason}.")
        if queries.being_typed_into(message.tab_id):
            raise Refused("held", "Another message is being typed into that tab.")
        save_message(message, actor, "claimed", state=State.SENDING, claimed_at=now, hold="")
        return frame(message, now)


def hold(*, actor: Actor, message: Message, reason: str, detail: str) -> None:
    """What holds a tab's next message also holds those behind it."""
    with locked(message, actor) as message:
        for each in queries.due_messages().filter(tab_id=message.tab_id):
            if message.state == State.DUE and kind_of(each).urgent == kind_of(message).urgent:
                save_message(each, actor, "held", hold=reason, hold_detail=detail)
        if reason == Hold.LEFT_OVER:  # its card has the way out, so one that was dismissed comes back
            for each in queries.all_messages().filter(tab_id=message.tab_id, in_box=True, state=State.UNCONFIRMED):
                save_message(each, actor, "alert", alert_at=each.alert_at or timezone.now())


def typed(*, actor: Actor, message: Message, attempt: int) -> None:
    with locked(message, actor) as message:
        if message.attempt == attempt and message.claimed_at and not message.typed_at:
            unstuck = {"alert_at": None} if message.state == State.SENDING else {}
            save_message(message, actor, "typed", typed_at=timezone.now(), **unstuck)


def release(*, actor: Actor, message: Message, attempt: int) -> None:
    """The host is sure that it pressed no key. If the message is still due, this voids a claim that is on its way."""
    with locked(message, actor) as message:
        untyped = message.state in (State.DUE, State.SENDING, State.UNCONFIRMED) and not message.typed_at
        if message.attempt == attempt and untyped:
            # A stall goes on through attempts that type nothing, or one that kept failing would never be shown.
            make_due_again(message, actor, "released", **NO_ALERT if message.state == State.UNCONFIRMED else {})
            if message.tab.state == Tab.State.CLOSED:  # the closing passed it over, as it was being sent
                cancel_message(actor=actor, message=message, outcome=TAB_CLOSED)


def unconfirm(*, actor: Actor, message: Message, attempt: int, detail: str) -> None:
    with locked(message, actor) as message:
        if message.attempt == attempt and message.state == State.SENDING:
            save_message(message, actor, "unconfirmed", state=State.UNCONFIRMED, outcome=detail)
            if message.tab.state != Tab.State.CLOSED:
                raise_alert(message=message, alert=Message.Alert.UNCONFIRMED, detail=detail)


def left(*, actor: Actor, message: Message, in_box: bool) -> None:
    with locked(message, actor) as message:
        save_message(message, actor, "left", in_box=in_box and message.state != State.DELIVERED)


def unconfirm_forgotten(*, host: Host, in_flight: Collection[int], receipts: Collection[str] = ()) -> None:
    """A host that has just connected will never report on an attempt that it does not remember."""
    sending = queries.all_messages().filter(tab__host=host, state=State.SENDING)
    for message in sending.exclude(pk__in=in_flight).exclude(reference__in=receipts):
        unconfirm(actor=SYSTEM, message=message, attempt=message.attempt, detail=HOST_STOPPED)


def received(*, actor: Actor, tab: Tab, references: Collection[str]) -> None:
    """The agent has taken these frames. That is proof, whatever was concluded in the meantime."""
    for found in queries.with_references(tab.pk, list(references)):
        with locked(found, actor) as message:
            mark_delivered(message, actor)


def mark_delivered(message: Message, actor: Actor, outcome: str = "") -> None:
    if message.state != State.DELIVERED:
        cleared = {"hold": "", "in_box": False, "alert_at": None, "outcome": outcome}
        save_message(message, actor, "delivered", state=State.DELIVERED, delivered_at=timezone.now(), **cleared)


def trouble(*, actor: Actor, message: Message, detail: str) -> None:
    """The turn that the message woke has stopped; or, with no detail, has gone on again."""
    with locked(message, actor) as message:
        if message.state == State.UNCONFIRMED:  # that alert must outlast this one
            return
        known = message.alert == Message.Alert.TROUBLE
        if not detail:
            if known:
                dismiss_alert(actor=actor, message=message)
        elif known and detail == message.alert_detail:  # such as the turn's next dialog: listed, with no notification
            save_message(message, actor, "alert", alert_at=message.alert_at or timezone.now())
        else:
            save_message(message, actor, "alert_cleared", **NO_ALERT)
            raise_alert(message=message, alert=Message.Alert.TROUBLE, detail=detail)
