import os
import sys

import click

from maiterm.cli import terminal
from maiterm.common.client import refuse_inside_agent
from maiterm.common.home import Home


@click.command()
@click.argument("tab", default="")
def command(tab: str) -> None:
    """Show a tab's agent in this terminal.

    TAB is a name or an id. Leave it out if there is only one, or only one in this folder. An agent that has exited is
    started again on its session.
    """
    refuse_inside_agent()
    home = Home.find()
    size = terminal.size("Run this in a terminal.")
    found = terminal.ask(
        home, "attach", tab=tab, folder=terminal.current_folder(), environment=dict(os.environ), size=size
    )
    sys.exit(terminal.show(home, found))
