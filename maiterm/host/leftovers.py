"""Telling a message of ours that is still in the input box from a draft of the human's."""

import re
import time

from maiterm.common import wire
from maiterm.host.link import Link
from maiterm.host.runtimes.base import Box
from maiterm.host.runtimes.screen import squeezed
from maiterm.host.screens import Look
from maiterm.host.tabs import Tab
from maiterm.host.turns import Pasted

# Claude Code empties the box at Enter, and puts the text back if a hook refuses it.
FORGET_SECONDS = 10

# How the CLIs show a long paste: [Pasted Text: 42 lines], [Pasted Content 2730 chars], [Pasted text #1 +41 lines].
_FOLDED = re.compile(r"\[Pasted[A-Za-z:]*(?:#\d+(?=\+))?(?P<more>[+~]?)(?P<count>\d+)(?P<unit>lines|chars)(?:#\d+)?\]")


def in_box(pasted: Pasted | None, look: Look) -> bool:
    """Whether the box holds that message, or as much of it as was pasted, and nothing else."""
    if pasted is None or look.reading.box is not Box.DRAFT:
        return False
    sent, untouched = "".join(pasted.pieces[: look.pieces_pasted]), look.last_key_at == pasted.last_key_at
    shown, text = squeezed(look.reading.draft), squeezed(sent)
    if look.pieces_pasted < len(pasted.pieces):  # the rest will go in at the cursor, which a key may have moved
        return untouched and bool(shown) and text.endswith(shown)
    if folded := _FOLDED.fullmatch(shown):
        lines = sent.count("\n") + (folded["more"] != "+")
        return not pasted.missing_since and int(folded["count"]) == (lines if folded["unit"] == "lines" else len(sent))
    # Of a tall text only the end shows. The rest is as it was pasted if no key has been pressed since.
    return shown == text or (untouched and pasted.reference in shown and text.endswith(shown))


def as_it_was_left(pasted: Pasted | None, look: Look) -> bool:
    """Stricter than `in_box`: no key has been pressed since, so even a folded paste can be nobody else's."""
    return pasted is not None and look.last_key_at == pasted.last_key_at and in_box(pasted, look)


def review(link: Link, tab: Tab, look: Look) -> None:
    """Keep the server told whether a message that was given up on can still be submitted."""
    pasted, now = tab.turn.pasted, time.monotonic()
    if pasted is None or pasted.reference in tab.turn.awaited or look.reading.box not in (Box.EMPTY, Box.DRAFT):
        return
    there = in_box(pasted, look)
    pasted.missing_since = 0 if there else pasted.missing_since or now
    if there != pasted.in_box:
        pasted.in_box = there
        tab.turn.save(tab.files)
        link.report(wire.message_left(id=pasted.message, in_box=there))
    if not there and now - pasted.missing_since > FORGET_SECONDS:
        forget(link, tab)


def forget(link: Link, tab: Tab) -> None:
    if (pasted := tab.turn.pasted) and pasted.in_box:
        link.report(wire.message_left(id=pasted.message, in_box=False))
    tab.turn.pasted = None
    tab.turn.save(tab.files)
