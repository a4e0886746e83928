"""Colours, and the small pieces that rows and bars are drawn from. Text is never parsed as markup."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.cells import chop_cells
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.style import Style
from rich.table import Table
from rich.text import Text
from textual.theme import Theme

# Each is one of the 256 colours that every terminal has, and the status line uses the same ones.
INK, DIM, FAINT, DARK = "#d0d0d0", "#949494", "#6c6c6c", "#1c1c1c"
ACCENT, YELLOW, ORANGE, PINK, GREEN = "#5fd7ff", "#ffd700", "#ff875f", "#d787d7", "#87d787"
LANES = {"todo": INK, "active": ACCENT, "blocked": ORANGE, "review": PINK, "done": GREEN}
QUESTIONS = {"decision": PINK, "action": ORANGE, "external": ACCENT}

THEME = Theme(
    "maiterm",
    primary=ACCENT,
    accent=ACCENT,
    warning=YELLOW,
    error=ORANGE,
    success=GREEN,
    foreground=INK,
    background=DARK,
    surface="#303030",
    panel="#262626",
)

PRESS = "press"  # the key, in a style's meta, of what a click on that text does


def tone(name: str) -> str:
    """The colour of a card."""
    return (LANES | QUESTIONS | {"bad": ORANGE, "good": GREEN}).get(name, YELLOW)


def pressable(words: str, control: str, style: str = "") -> Text:
    return Text.assemble((words, Style.parse(style or "none") + Style.from_meta({PRESS: control})))


def hint(key: str, words: str, control: str) -> Text:
    return pressable(f"{key} ", control, f"bold {ACCENT}") + pressable(words, control, INK)


def beside(left: RenderableType, right: RenderableType, *, left_width: int | None = None) -> Table:
    """With `left_width` the right side wraps under itself. Without, it keeps to the edge and the left side wraps."""
    grid = Table.grid(expand=True)
    grid.add_column(width=left_width, ratio=None if left_width else 1, overflow="fold")
    grid.add_column(ratio=1 if left_width else None, overflow="fold")
    grid.add_row(left, right)
    return grid


@dataclass(frozen=True)
class Flow:
    """Pieces side by side, on as many lines as it takes to break none of them."""

    pieces: Iterable[Text]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        line = Text()
        for piece in self.pieces:
            if line and line.cell_len + 2 + piece.cell_len > options.max_width:
                yield line
                line = Text()
            line = line + "  " + piece if line else piece
        yield line


@dataclass(frozen=True)
class NumberedLines:
    """Every character of a script. Wrapping at words drops spaces, and only numbers tell a wrap from a new line."""

    script: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = self.script.removesuffix("\n").expandtabs(4).split("\n")
        margin = len(str(len(lines))) + 1
        for number, line in enumerate(lines, 1):
            for index, piece in enumerate(chop_cells(line, max(2, options.max_width - margin)) or [""]):
                yield Text.assemble((f"{'' if index else number:>{margin - 1}} ", FAINT), piece)
