"""The input box that several agents draw: a marker and text, between two rules, with a dim suggestion when empty."""

import re

from maiterm.host.runtimes.base import Box
from maiterm.host.runtimes.screen import Screen

RULE = re.compile("───.*───")  # which may carry a label


def ruled_text(screen: Screen, *, marker: str, rule: re.Pattern[str] = RULE) -> str:
    return "\n".join(screen.lines[y][len(marker) :] for y in screen.rows_around_cursor(rule))


def ruled_box(screen: Screen, *, marker: str, rule: re.Pattern[str] = RULE) -> Box:
    """EMPTY or DRAFT if the cursor is in a box that starts with `marker`; else UNKNOWN."""
    rows = screen.rows_around_cursor(rule)
    if not rows or not screen.lines[rows[0]].ljust(len(marker)).startswith(marker):
        return Box.UNKNOWN
    if len(rows) > 1 or screen.cursor_x != len(marker):
        return Box.DRAFT
    # The cursor's column is not enough, since Home puts it there in a draft too.
    text = [cell for cell in screen.cells[rows[0]][len(marker) :] if not cell.character.isspace()]
    if len(text) > 1 and text[0].inverse:
        text = text[1:]  # a drawn cursor covers the suggestion's first letter
    return Box.EMPTY if all(cell.dim for cell in text) else Box.DRAFT
