"""One look at a terminal: its characters, the two attributes that tell a suggestion from a draft, and the cursor."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# A style (SGR), or an operating system command such as the hyperlinks that tmux 3.4 and later keep in a capture.
_ESCAPE = re.compile(r"\x1b\[(?P<style>[0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
# One parameter of a style. An indexed or RGB colour is taken whole, since its numbers are no attributes.
_PARAMETER = re.compile(r"(?:[345]8;(?:5|2;\d*;\d*);\d*|[\d:]*);")
_RESET = {"dim": False, "inverse": False}
_EFFECTS = {
    ";": _RESET,
    "0;": _RESET,
    "2;": {"dim": True},
    "22;": {"dim": False},
    "7;": {"inverse": True},
    "27;": {"inverse": False},
}


def squeezed(text: str) -> str:
    """Without its white space, so that it is the same wherever a narrow pane has broken the lines."""
    return "".join(text.split())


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
        pen, position = dict(_RESET), 0
        for escape in [*_ESCAPE.finditer(self.capture), None]:
            text = self.capture[position : escape.start() if escape else None]
            cell_of = {character: Cell(character, **pen) for character in set(text)}.__getitem__
            first, *others = text.split("\n")  # tmux carries attributes from one row to the next
            rows[-1] += map(cell_of, first)
            rows += (list(map(cell_of, row)) for row in others)
            if escape:
                position = escape.end()
                if escape["style"] is not None:
                    for parameter in _PARAMETER.findall(f"{escape['style']};"):
                        pen |= _EFFECTS.get(parameter, {})
        return rows

    @cached_property
    def lines(self) -> list[str]:
        return [line.rstrip(" ") for line in _ESCAPE.sub("", self.capture).split("\n")]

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
