"""What is read through a tab's host while its owner waits. None of it is stored."""

import re
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from maiterm.common import lookup_wire
from maiterm.common.lookup_wire import Turn
from maiterm.common.protocol import FRAME_END
from maiterm.common.text import printable
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.delivery.models import Message
from maiterm.delivery.queries import all_messages
from maiterm.stack.actions.lookups import look_up
from maiterm.steering import controls
from maiterm.steering.actions import SAID

_FRAME = re.compile(rf"^⟦{SAID.label}⟧ *\n|\n{FRAME_END.pattern}$", re.MULTILINE)
_GAP = re.compile(r"\n(?: *\n){2,}")
_ON_THEIR_WAY = Q(state__in=(Message.State.DUE, Message.State.SENDING, Message.State.UNCONFIRMED))
_LOG_LAG = timedelta(seconds=5)  # Claude Code may end a turn before it writes the prompt down


def conversation(actor: Actor, tab: Tab) -> dict[str, Any]:
    controls.READ.check(actor, tab)
    found = look_up(tab.host, lookup_wire.conversation(tab=tab.pk))
    logged, waiting = _each_once(found["turns"], tab)
    turns = [
        {"prompt": _FRAME.sub("", printable(turn["prompt"])), "reply": printable(turn["reply"]), "at": turn["at"]}
        for turn in logged
    ]
    context = _context(found["tokens"], found["window"])
    return {"turns": turns, "shortened": found["shortened"], "context": context, "waiting": waiting}


def unsaid(tab: Tab) -> list[Message]:
    """What its owner has said that the agent is not known to have."""
    return list(_said(tab).filter(_ON_THEIR_WAY))


def _said(tab: Tab) -> QuerySet[Message]:
    return all_messages().filter(tab=tab, kind=SAID.name).order_by("pk")


def _each_once(logged: list[Turn], tab: Tab) -> tuple[list[Turn], list[Message]]:
    """The turns, and the messages that wait. The CLI's log and the receipt tell of a message in either order.

    A hook may yet refuse a prompt that is logged, so until its receipt comes only a reply shows that it arrived.
    One that is due after a reply has been sent again.
    """
    just_delivered = Q(delivered_at__gt=timezone.now() - _LOG_LAG)
    messages = list(_said(tab).filter(_ON_THEIR_WAY | just_delivered))
    turns = [(turn, set(FRAME_END.findall(turn["prompt"]))) for turn in logged]
    in_log = {reference for _, references in turns for reference in references}
    answered = {reference for turn, references in turns if turn["reply"] for reference in references}
    waiting: list[Message] = []
    unlogged: list[Turn] = []
    for message in messages:
        if message.state == Message.State.DELIVERED:
            if message.reference not in in_log:
                unlogged.append({"prompt": message.text, "reply": "", "at": None})
        elif message.state == Message.State.DUE or message.reference not in answered:
            waiting.append(message)
    unsure = {message.reference for message in waiting}
    kept = [turn for turn, references in turns if turn["reply"] or not references or references - unsure]
    return kept + unlogged, waiting


def _context(tokens: int, window: int) -> dict[str, Any] | None:
    if not tokens:
        return None
    words = f"Context {tokens / window:.0%} full" if window else f"{tokens:,} tokens in context"
    return {"tokens": tokens, "window": window or None, "words": words}


def screen(actor: Actor, tab: Tab) -> dict[str, Any]:
    controls.PRESS.check(actor, tab)
    return with_keys(actor, tab, look_up(tab.host, lookup_wire.screen(tab=tab.pk)))


def with_keys(actor: Actor, tab: Tab, shown: lookup_wire.ScreenText) -> dict[str, Any]:
    keys = {"dialog": controls.key_actions, "draft": controls.clear_actions}.get(shown["shows"])
    actions = keys(actor, tab, shown["digest"]) if keys else []
    return {"text": _GAP.sub("\n\n", printable(shown["text"])), "digest": shown["digest"], "actions": actions}
