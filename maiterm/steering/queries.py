"""What is read through a tab's host while its owner waits. None of it is stored."""

import re
from typing import Any

from maiterm.common import lookup_wire
from maiterm.common.protocol import REFERENCE
from maiterm.common.text import printable
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.delivery.models import Message
from maiterm.delivery.queries import all_messages
from maiterm.stack.actions.lookups import look_up
from maiterm.steering import controls
from maiterm.steering.actions import SAID

_FRAME = re.compile(rf"^⟦{SAID.label}⟧ *\n|\n⟦END {REFERENCE.pattern}⟧$", re.MULTILINE)
_GAP = re.compile(r"\n(?: *\n){2,}")
_ON_THEIR_WAY = (Message.State.DUE, Message.State.SENDING, Message.State.UNCONFIRMED)


def conversation(actor: Actor, tab: Tab) -> dict[str, Any]:
    controls.READ.check(actor, tab)
    found = look_up(tab.host, lookup_wire.conversation(tab=tab.pk))
    logged, waiting = _each_once(found["turns"], unsaid(tab))
    turns = [
        {"prompt": _FRAME.sub("", printable(turn["prompt"])), "reply": printable(turn["reply"]), "at": turn["at"]}
        for turn in logged
    ]
    context = _context(found["tokens"], found["window"])
    return {"turns": turns, "shortened": found["shortened"], "context": context, "waiting": waiting}


def unsaid(tab: Tab) -> list[Message]:
    """What its owner has said that the agent is not known to have."""
    return list(all_messages().filter(tab=tab, kind=SAID.name, state__in=_ON_THEIR_WAY).order_by("pk"))


def _each_once(turns: list[lookup_wire.Turn], messages: list[Message]) -> tuple[list[lookup_wire.Turn], list[Message]]:
    """A CLI logs a message before its receipt comes, and even if a hook refuses it. Only a reply shows that it arrived.

    One that is due after a reply has been sent again.
    """
    answered = {reference for turn in turns if turn["reply"] for reference in REFERENCE.findall(turn["prompt"])}
    waiting = [each for each in messages if each.state == Message.State.DUE or each.reference not in answered]
    unsure = {each.reference for each in waiting}

    def is_waiting(turn: lookup_wire.Turn) -> bool:
        references = set(REFERENCE.findall(turn["prompt"]))
        return not turn["reply"] and bool(references) and references <= unsure

    return [turn for turn in turns if not is_waiting(turn)], waiting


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
