"""Putting a message in the outbox, taking it back, and drawing a human's eye to it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from django.utils import timezone

from maiterm.common import wire
from maiterm.core import access, wakeups
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.bulk import store_fields
from maiterm.core.changes import changing
from maiterm.core.controls import Already
from maiterm.core.models import Tab
from maiterm.delivery import controls, queries, signals
from maiterm.delivery.kinds import Kind, kind_of
from maiterm.delivery.models import Message

State = Message.State

TAB_CLOSED = "Its tab was closed."
# Unlike a dismissal, this lets the same alert be raised again.
NO_ALERT = {"alert": "", "alert_at": None}
_HOSTS_OWN_WORDS = frozenset({"hold", "hold_detail"})  # no offer depends on them


def queue_message(
    *,
    actor: Actor,
    tab: Tab,
    kind: Kind,
    text: str,
    by_human: bool,
    heading: str = "",
    output: str = "",
    due_at: datetime | None = None,
) -> Message:
    """It commits with the caller's transaction. Pass any part of a human's text that is not theirs through `defuse`."""
    access.check_may_act_on(actor, tab.host)
    due_at = due_at or timezone.now()
    with changing(tab.project_id, actor):
        message = Message.objects.create(
            tab=tab,
            kind=kind.name,
            heading=heading,
            text=text,
            by_human=by_human,
            output=output,
            due_at=due_at,
            insisted=kind.insists,
            expires_at=due_at + Message.LIFETIME,
            **_hold_ahead(tab, kind),
        )
        _announce(message, actor, "queued")
        wakeups.wake_host(tab.host_id, wire.MESSAGES.name)
        wakeups.wake_host(tab.host_id, wire.PATIENCE.name)  # it may come with an Active task
    return message


def cancel_message(*, actor: Actor, message: Message, outcome: str = "") -> None:
    with locked(message, actor) as message, suppress(Already):
        controls.untyped(actor, message)
        save_message(message, actor, "cancelled", state=State.CANCELLED, outcome=outcome, alert_at=None)


def withdraw_message(*, actor: Actor, message: Message) -> None:
    """A human's own cancelling, as against one that follows from something else that they did."""
    with locked(message, actor) as message:
        controls.CANCEL.check(actor, message)
        cancel_message(actor=actor, message=message)


def resend_message(*, actor: Actor, message: Message) -> Message:
    """The only way in which a message that may have been typed is typed again."""
    with locked(message, actor) as message:
        controls.RESEND.check(actor, message)
        signals.message_resending.send(Message, message=message, actor=actor)
        afresh = {"expires_at": timezone.now() + Message.LIFETIME, "stuck_since": None, "insisted": True, **NO_ALERT}
        make_due_again(
            message, actor, "resent", only_finish=False, **afresh, **_hold_ahead(message.tab, kind_of(message))
        )
    return message


def submit_message(*, actor: Actor, message: Message) -> None:
    """The host pastes nothing for a message whose text it finds in the box, so this is a new attempt like any other."""
    with locked(message, actor) as message:
        controls.SUBMIT.check(actor, message)
        resend_message(actor=actor, message=message)


def finish_message(*, message: Message) -> None:
    """Have the host go on where it was cut off. If anyone has been at the tab since, it is unconfirmed again."""
    with locked(message, SYSTEM) as message:
        signals.message_resending.send(Message, message=message, actor=SYSTEM)
        make_due_again(message, SYSTEM, "resent", only_finish=True, stuck_since=None, **NO_ALERT)


def hurry_message(*, actor: Actor, message: Message) -> None:
    """Bring forward a message that is due in a moment, or that waits for a usage limit to end."""
    with locked(message, actor) as message:
        if message.state == State.DUE:
            save_message(message, actor, "hurried", due_at=min(message.due_at, timezone.now()), insisted=True)


def expire_message(*, message: Message, outcome: str = "", alert_detail: str = "") -> Message:
    """Give up on a due message, and tell the human."""
    with locked(message, SYSTEM) as message:
        save_message(message, SYSTEM, "expired", state=State.EXPIRED, outcome=outcome)
        raise_alert(message=message, alert=Message.Alert.EXPIRED, detail=alert_detail or queries.progress(message))
    return message


def raise_alert(*, message: Message, alert: Message.Alert, detail: str) -> None:
    """Put the message in Decisions and notify, unless that was already done for this cause."""
    with locked(message, SYSTEM) as message:
        if message.alert != alert and not shown_elsewhere(message, alert):
            save_message(message, SYSTEM, "alert", alert=alert, alert_detail=detail, alert_at=timezone.now())
            signals.alert_raised.send(Message, message=message)


def shown_elsewhere(message: Message, alert: str) -> bool:
    return any(provider(message, alert) for provider in signals.SHOWN_ELSEWHERE)


def dismiss_alert(*, actor: Actor, message: Message) -> None:
    with locked(message, actor) as message:
        save_message(message, actor, "alert_cleared", alert_at=None)


def dismiss_card(*, actor: Actor, message: Message) -> None:
    with locked(message, actor) as message:
        controls.DISMISS.check(actor, message)
        dismiss_alert(actor=actor, message=message)


def on_tab_closed(*, tab: Tab, actor: Actor, **_: Any) -> None:
    for message in queries.due_messages().filter(tab=tab):
        if not kind_of(message).cancels_itself:
            cancel_message(actor=actor, message=message, outcome=TAB_CLOSED)
    for message in queries.all_messages().filter(tab=tab, alert_at__isnull=False):
        dismiss_alert(actor=actor, message=message)


@contextmanager
def locked(message: Message, actor: Actor) -> Iterator[Message]:
    with changing(message.tab.project_id, actor):
        yield queries.current(message)


def make_due_again(message: Message, actor: Actor, action: str, **values: Any) -> None:
    cleared = {"claimed_at": None, "typed_at": None, "outcome": "", "hold": ""}
    save_message(message, actor, action, state=State.DUE, attempt=message.attempt + 1, **cleared | values)


def save_message(message: Message, actor: Actor, action: str, **values: Any) -> None:
    """Store and announce whichever of `values` differ. The caller holds the lock and has read `message` under it."""
    if changed := {name: value for name, value in values.items() if getattr(message, name) != value}:
        was_due = message.state == State.DUE
        store_fields(message, changed)
        _announce(message, actor, action, changed.keys())
        if (was_due or message.state == State.DUE) and not _HOSTS_OWN_WORDS.issuperset(changed):
            wakeups.wake_host(message.tab.host_id, wire.MESSAGES.name)


def _hold_ahead(tab: Tab, kind: Kind) -> dict[str, str]:
    """A host is offered only the first of a queue, and reports a hold once, so it says nothing of a latecomer."""
    held = Message.objects.filter(tab=tab, state=State.DUE).exclude(hold="").only("kind", "hold", "hold_detail")
    ahead = next((each for each in held.order_by("due_at", "pk") if kind_of(each).urgent == kind.urgent), None)
    return {"hold": ahead.hold, "hold_detail": ahead.hold_detail} if ahead else {}


def _announce(message: Message, actor: Actor, action: str, changed: Collection[str] = ()) -> None:
    with changing(message.tab.project_id, actor, savepoint=False) as log:
        standing = {"state": message.state, "hold": message.hold, "message_kind": message.kind}
        log.record("message", message.pk, action, tab=message.tab_id, **standing)
        signals.message_changed.send(Message, message=message, actor=actor, changed=set(changed))
