"""Draws the demo agent's screen."""

import os
import sys
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from maiterm.common.text import printable
from maiterm.host.runtimes.demo.keys import Draft

TITLE_READY = "Demo agent"
TITLE_WORKING = "Demo agent, working"
MARKER = "> "
DIALOG_KEYS = "Enter: yes   Esc: no"

_BOX_ROWS = 6
_DIM, _BOLD, _CYAN, _GREEN, _RED, _YELLOW = "2", "1", "36", "32", "31", "33"
_STYLES = {  # the first row's prefix, and the colour
    "prompt": ("» ", _CYAN),
    "say": ("● ", ""),
    "tool": ("→ ", _GREEN),
    "reply": ("  ", _DIM),
    "note": ("  ", _DIM),
    "error": ("✗ ", _RED),
}


@dataclass
class Display:
    """All that is on screen but the conversation."""

    draft: Draft = field(default_factory=Draft)
    suggestion: str = ""
    started: bool = False
    busy: bool = False
    dialog: str = ""
    picker: bool = False
    clock: bool = False


class Painter:
    def __init__(self) -> None:
        self._shown: dict[int, str] = {}
        self._size = os.terminal_size((0, 0))

    def paint(self, display: Display, conversation: Sequence[tuple[str, str]]) -> None:
        """Write only the rows that changed, in one write, so that nobody reads half a frame."""
        size = os.get_terminal_size()
        if size != self._size:
            self._size, self._shown = size, {}
        rows, cursor = _frame(display, conversation, width=max(size.columns, 12), height=max(size.lines, 6))
        changed = [f"\x1b[{y + 1}H\x1b[2K{row}" for y, row in enumerate(rows) if self._shown.get(y) != row]
        self._shown = dict(enumerate(rows))
        title = f"\x1b]2;{TITLE_WORKING if display.busy else TITLE_READY}\x07" if display.started else ""
        place = f"\x1b[{cursor[1] + 1};{cursor[0] + 1}H\x1b[?25h" if cursor else "\x1b[H\x1b[?25l"
        sys.stdout.buffer.write("".join([title, *changed, place]).encode(errors="replace"))
        sys.stdout.buffer.flush()


def _frame(
    display: Display, conversation: Sequence[tuple[str, str]], *, width: int, height: int
) -> tuple[list[str], tuple[int, int] | None]:
    if display.picker:
        return ["Pick a colour", "", "  * red", "    green", "    blue", *[""] * height][:height], None
    heading = _styled("Demo agent", _BOLD) + _styled("  scripted: no model, no account"[: width - 10], _YELLOW)
    cursor = None
    if display.dialog:
        bottom = ["", *(_styled(f"┃ {row}", _YELLOW) for row in [*_wrap(display.dialog, width - 2), DIALOG_KEYS])]
    elif display.started:
        box, (x, y) = _box(display, width, rows=min(_BOX_ROWS, height - 4))
        rule = _styled("─" * width, _DIM)
        bottom = [rule, *box, rule, _styled(_footer(display)[:width], _DIM)]
        cursor = (x, height - len(bottom) + 1 + y)
    else:
        bottom = ["Starting…"]
    room = max(height - len(bottom) - 1, 0)
    said = [row for style, text in conversation[-room:] for row in _entry(style, text, width)]
    return [heading, *[*said[-room:], *[""] * room][:room], *bottom], cursor


def _footer(display: Display) -> str:
    hint = "  Working… Esc interrupts" if display.busy else "  /help   /quit"
    return hint + (time.strftime("   %H:%M:%S") if display.clock else "")


def _box(display: Display, width: int, *, rows: int) -> tuple[list[str], tuple[int, int]]:
    room = width - len(MARKER) - 1
    if not display.draft.text:
        return [MARKER + _styled(_cut(display.suggestion, room)[0], _DIM)], (len(MARKER), 0)
    to_cursor = _cut(display.draft.before, room)
    first = max(0, len(to_cursor) - rows)
    shown = _cut(display.draft.text, room)[first : first + rows]
    box = [("  " if index else MARKER) + row for index, row in enumerate(shown)]
    return box, (len(MARKER) + _columns(to_cursor[-1]), len(to_cursor) - 1 - first)


def _entry(style: str, text: str, width: int) -> list[str]:
    prefix, colour = _STYLES[style]
    rows = [_styled(("  " if index else prefix) + row, colour) for index, row in enumerate(_wrap(text, width - 3))]
    return rows if style == "reply" else ["", *rows]


def _wrap(text: str, width: int) -> list[str]:
    rows = []
    for line in _plain(text).split("\n"):
        first, *words = line.split(" ")
        rows += _cut(first, width)
        for word in words:
            if _columns(f"{rows[-1]} {word}") <= width:
                rows[-1] += f" {word}"
            else:
                rows += _cut(word, width)
    return rows


def _cut(text: str, width: int) -> list[str]:
    """Break at the edge, not at spaces, so that a cursor's place follows from the text before it."""
    rows, used = [""], 0
    for character in _plain(text):
        if character == "\n" or used + _columns(character) > width:
            rows.append("")
            used = 0
        if character != "\n":
            rows[-1] += character
            used += _columns(character)
    return rows


def _plain(text: str) -> str:
    return printable(text).replace("\t", "    ")


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text if not unicodedata.combining(each))


def _styled(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if style and text else text
