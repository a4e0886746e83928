from textual.app import App

from maiterm.cli.panel import look
from maiterm.cli.panel.board import Board
from maiterm.cli.panel.pane import Pane
from maiterm.cli.panel.source import Source


class Panel(App[None]):
    CSS_PATH = "panel.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, source: Source, pane: Pane, *, first_view: str) -> None:
        super().__init__()
        self.register_theme(look.THEME)
        self.theme = look.THEME.name
        self.animation_level = "none"
        self._board = Board(source, pane, first_view)

    def get_default_screen(self) -> Board:
        return self._board
