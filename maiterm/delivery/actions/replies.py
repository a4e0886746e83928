"""Delivery to a tab with no terminal: its messages ride on its next tool reply, once."""

from datetime import datetime
from functools import partial

from django.db.models import QuerySet
from django.utils import timezone

from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from maiterm.delivery import queries
from maiterm.delivery.actions.attempts import mark_delivered
from maiterm.delivery.actions.outbox import locked, make_due_again, save_message
from maiterm.delivery.framing import frame
from maiterm.delivery.models import Message
from maiterm.mcp.tools import when_reply_has_left


def take_waiting(tab: Tab, room: int) -> str:
    """As many as fit in `room` bytes. The rest wait for the next reply."""
    if tab.has_terminal:
        return ""
    now = timezone.now()
    if not _first_waiting(tab.pk, now):
        return ""
    text, taken = "", []
    with changing(tab.project_id, SYSTEM):
        for message in _waiting(tab.pk, now):
            if queries.withheld(message):
                continue
            longer = f"{text}\n\n{frame(message, now)}"
            if len(longer.encode()) > room:
                break
            text = longer
            save_message(message, SYSTEM, "claimed", state=Message.State.SENDING, claimed_at=now, typed_at=now)
            taken.append(message)
    for message in taken:
        when_reply_has_left(partial(_settle, message))
    return text


def _settle(message: Message, received: bool) -> None:
    with locked(message, SYSTEM) as message:
        if received:
            mark_delivered(message, SYSTEM, "It was added to a tool reply.")
        elif message.state == Message.State.SENDING:  # the client had hung up, so it has seen none of it
            make_due_again(message, SYSTEM, "released")


def _waiting(tab_id: int, now: datetime) -> QuerySet[Message]:
    return queries.due_messages().filter(tab_id=tab_id, due_at__lte=now, expires_at__gt=now)


@prepared
def _first_waiting(tab_id: int, now: datetime) -> QuerySet[Message, int]:
    return _waiting(tab_id, now).values_list("pk", flat=True)[:1]
