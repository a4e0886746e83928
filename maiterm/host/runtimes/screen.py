"""One look at a terminal: its characters, the two attributes that tell a suggestion from a draft, and the cursor."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# A style (SGR), or an operating system command such as the hyperlinks that tmux 3.4 and later keep in a capture.
_ESCAPE = re.compile(r"\x1b\[(?P<style>[0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_COLOURS = ("38", "48", "58")


class Cell(NamedTuple):
    character: str
    dim: bool = False
    inverse: bool = False


@dataclass(frozen=True)
class Screen:
    """`capture` is the output of `tmux capture-pane -p -e`. Take it and the cursor in one tmux call, or they tear."""

    capture: str
    cursor_x: int
    cursor_y: int
    cursor_visible: bool
    title: str

    @cached_property
    def cells(self) -> list[list[Cell]]:
        """One cell per character, so a wide character takes one cell and two columns."""
        rows: list[list[Cell]] = [[]]
        dim = inverse = False
        position = 0
        for escape in [*_ESCAPE.finditer(self.capture), None]:
            for character in self.capture[position : escape.start() if escape else None]:
                if character == "\n":
                    rows.append([])  # tmux carries attributes from one row to the next
                else:
                    rows[-1].append(Cell(character, dim, inverse))
            if escape:
                position = escape.end()
                if escape["style"] is not None:
                    dim, inverse = _restyle(escape["style"], dim, inverse)
        return rows

    @cached_property
    def lines(self) -> list[str]:
        return ["".join(cell.character for cell in row).rstrip(" ") for row in self.cells]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def rows_around_cursor(self, border: re.Pattern[str]) -> range:
        """The rows between the nearest borders above and below the cursor. Empty if it has not both."""
        borders = [index for index, line in enumerate(self.lines) if border.match(line)]
        above = [index for index in borders if index < self.cursor_y]
        below = [index for index in borders if index > self.cursor_y]
        if not above or not below or self.cursor_y in borders:
            return range(0)
        return range(above[-1] + 1, below[0])


def _restyle(style: str, dim: bool, inverse: bool) -> tuple[bool, bool]:
    codes = iter(style.split(";"))
    for code in codes:
        if code in _COLOURS:  # a 2 or a 7 among a colour's own numbers is no attribute
            for _ in range(1 if next(codes, "") == "5" else 3):
                next(codes, "")
        elif code in ("", "0"):
            dim = inverse = False
        elif code in ("2", "22"):
            dim = code == "2"
        elif code in ("7", "27"):
            inverse = code == "7"
    return dim, inverse
