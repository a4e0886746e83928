"""Delivery to a tab with no terminal: its messages ride on its next tool reply, once."""

from django.utils import timezone

from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.delivery import queries
from maiterm.delivery.actions.attempts import mark_delivered
from maiterm.delivery.framing import frame


def take_waiting(tab: Tab, room: int) -> str:
    """As many as fit in `room` bytes. The rest wait for the next reply."""
    if tab.has_terminal:
        return ""
    now = timezone.now()
    waiting = queries.due_messages().filter(tab=tab, due_at__lte=now, expires_at__gt=now)
    if not waiting.exists():
        return ""
    text = ""
    with changing(tab.project_id, SYSTEM):
        for message in waiting:
            if queries.withheld(message):
                continue
            longer = f"{text}\n\n{frame(message, now)}"
            if len(longer.encode()) > room:
                break
            text = longer
            mark_delivered(message, SYSTEM, "It was added to a tool reply.")
    return text
