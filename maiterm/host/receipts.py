"""Whether the agent has taken a message. Our prompt hook cannot tell, as the user's own may refuse the same prompt.

So the hook only says where to look, and the proof is the message in the CLI's log of the conversation. If that cannot
be read, the turn that follows is proof too.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from maiterm.common import wire
from maiterm.common.protocol import FRAME_END, frame_end
from maiterm.common.text import shorten
from maiterm.host import leftovers
from maiterm.host.link import Link
from maiterm.host.runtimes.base import Entry, EntryKind, Event, EventKind
from maiterm.host.tabs import Tab
from maiterm.host.turns import Prompt

logger = logging.getLogger(__name__)

SIGNS_OF_A_TURN = (EventKind.TOOL, EventKind.DIALOG, EventKind.TURN_ENDED)
_REASON_WIDTH = 500


@dataclass(frozen=True)
class Verdict:
    taken: bool
    reason: str = ""


def judge(entries: Iterable[Entry], reference: str) -> Verdict | None:
    """None while the log does not say. A prompt can be logged and then stopped, before the model is asked."""
    verdict = None
    for entry in entries:
        if entry.kind is EntryKind.PROMPT and frame_end(reference) in entry.text:
            verdict = Verdict(taken=True)
        elif entry.kind is EntryKind.REFUSED:
            return Verdict(taken=False, reason=entry.text)
        elif verdict and verdict.taken and not entry.text.startswith("<"):  # the CLIs add context in tags
            break
        elif entry.kind is EntryKind.ENDED:
            verdict = Verdict(taken=False, reason=entry.text)
    return verdict


def entries_since(tab: Tab, prompt: Prompt) -> Iterable[Entry]:
    try:
        yield from tab.runtime.entries(prompt.log, offset=prompt.offset, environment=tab.record.variables)
    except Exception:  # the log is the agent's, and the runtime may be a user's
        logger.exception("The %s runtime could not read its log.", tab.record.runtime)


def verdicts(tab: Tab) -> dict[str, Verdict]:
    found = {reference: judge(entries_since(tab, prompt), reference) for reference, prompt in tab.turn.heard.items()}
    return {reference: verdict for reference, verdict in found.items() if verdict}


def unlogged(tab: Tab) -> dict[str, Verdict]:
    """For a runtime that names no log, its hook is all the proof that there is."""
    return {reference: Verdict(taken=True) for reference, prompt in tab.turn.heard.items() if not prompt.log}


def hear(link: Link, tab: Tab, event: Event, *, log_size: int) -> None:
    """Call this before the turn hears of the event."""
    turn = tab.turn
    if event.kind is EventKind.PROMPT:
        for earlier in turn.heard.values():
            earlier.alone = False
        turn.prompt = Prompt(event.log, log_size, alone=not turn.in_turn)
        references = sorted(set(FRAME_END.findall(event.prompt)))
        turn.heard |= dict.fromkeys(references, turn.prompt)
    elif event.kind in SIGNS_OF_A_TURN and turn.heard and not (event.subagent or event.interrupted):
        answered = {reference: Verdict(taken=True) for reference, prompt in turn.heard.items() if prompt.alone}
        conclude(link, tab, answered | verdicts(tab))


def hear_late(link: Link, tab: Tab, event: Event, *, log_size: int) -> None:
    """From an agent that has gone since."""
    for reference in sorted(set(FRAME_END.findall(event.prompt))):
        if not event.log or judge(entries_since(tab, Prompt(event.log, log_size)), reference) == Verdict(taken=True):
            link.report(wire.message_received(tab=tab.id, references=[reference]))


def conclude(link: Link, tab: Tab, found: dict[str, Verdict]) -> None:
    turn = tab.turn
    for reference, verdict in found.items():
        prompt = turn.heard.pop(reference)
        if verdict.taken:
            link.report(wire.message_received(tab=tab.id, references=[reference]))
            turn.awaited.pop(reference, None)
            if turn.pasted and turn.pasted.reference == reference:
                leftovers.forget(link, tab)
            continue
        if prompt.briefed:
            tab.record.briefing_owed = True
            tab.save_if_possible()
        give_up(link, tab, reference, refused(tab, verdict.reason or turn.refusal))
    if found:
        turn.save(tab.files)
        tab.stirred.set()


def give_up(link: Link, tab: Tab, reference: str, detail: str) -> None:
    if awaited := tab.turn.awaited.pop(reference, None):
        link.report(wire.message_unconfirmed(id=awaited[0], attempt=awaited[1], detail=detail))
        tab.turn.save(tab.files)


def refused(tab: Tab, reason: str) -> str:
    said = f" It said: “{shorten(reason, _REASON_WIDTH)}”" if reason.strip() else ""
    return (
        f"One of your own {tab.runtime.label} hooks or plugins refused the message, so the model was not asked.{said} "
        "Change that, then send it again."
    )


def why_silent(tab: Tab, reference: str, seconds: float, *, in_box: bool) -> str:
    waited, label = f"Typed, but the agent sat idle for {seconds} s without taking it.", tab.runtime.label
    if tab.turn.refusal:
        return refused(tab, tab.turn.refusal)
    if reference in tab.turn.heard:
        return f"{waited} {label} saw it and left it out of the conversation: a prompt hook of yours may refuse it."
    if in_box:
        return f"{waited} The key that should submit it did not. If that recurs, check {label}'s key bindings."
    return f"{waited} Look at its terminal. If it is there, maiterm's hooks are switched off or untrusted in {label}."
