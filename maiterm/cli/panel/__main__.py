"""`python -m maiterm.cli.panel KEY VIEW`, which the host starts in a side pane. KEY is the host's name for the tab."""

import os
import sys

from maiterm.cli.panel.app import Panel
from maiterm.cli.panel.board import Board
from maiterm.cli.panel.pane import Pane
from maiterm.cli.panel.source import Source
from maiterm.common.home import Home


def main(key: str, view: str) -> None:
    home = Home.find()
    panel = Panel(Board(Source(home, key), Pane(home, os.environ["TMUX_PANE"]), view))
    panel.run()
    if panel.return_code:  # the pane closes with this process, and would take the error with it
        input("The panel failed. Press Enter to close it. ")


if __name__ == "__main__":
    main(*sys.argv[1:])
