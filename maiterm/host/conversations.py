"""A tab's conversation, from its CLI's own log. These read files, so call them in a thread."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

from maiterm.common import limits, lookup_wire
from maiterm.host.runtimes.base import Said
from maiterm.host.tabs import Tab

TURNS = 20
SHOWN_CHARACTERS = limits.MB // 4  # at four bytes each
TAIL_BYTES = 4 * limits.MB
_CUT = "[shortened] …"


@dataclass(frozen=True)
class Usage:
    """Each is None where the CLI's log does not say."""

    turns: int | None
    tokens: int | None  # read and written by the model, cached ones included


def usage(tab: Tab) -> Usage:
    """Of the session that the tab has now. Its agent need not be running."""
    said = _said(tab, tail=0)
    return Usage(sum(bool(each.prompt) for each in said) if said else None, sum(each.tokens for each in said) or None)


def read(tab: Tab) -> lookup_wire.Conversation:
    said = _said(tab, tail=TAIL_BYTES)
    turns: list[tuple[Said, list[str]]] = []
    for each in said:
        if each.prompt or (each.reply and not turns):
            turns.append((each, []))
        if each.reply:
            turns[-1][1].append(each.reply)
    shown: deque[lookup_wire.Turn] = deque()
    room = SHOWN_CHARACTERS
    for first, replies in reversed(turns[-TURNS:]):
        prompt, reply = _end_of(first.prompt), _end_of("\n\n".join(replies))
        if (room := room - len(prompt) - len(reply)) < 0:
            break
        shown.appendleft({"prompt": prompt, "reply": reply, "at": first.at or None})
    return {
        "turns": list(shown),
        "shortened": len(shown) < len(turns) or bool(turns and not turns[0][0].prompt),
        "tokens": next((each.tokens for each in reversed(said) if each.tokens), 0),
        "window": next((each.window for each in reversed(said) if each.window), tab.turn.window),
    }


def _said(tab: Tab, *, tail: int) -> list[Said]:
    record = tab.record
    if not tab.runtime.valid_session(record.session_id):
        return []
    lines = tab.runtime.conversation(
        record.session_id, folder=Path(record.working_folder), environment=record.variables, tail=tail
    )
    return list({each.key or number: each for number, each in enumerate(lines)}.values())


def _end_of(text: str) -> str:
    most = SHOWN_CHARACTERS // 2
    return text if len(text) <= most else _CUT + text[len(_CUT) - most :]
