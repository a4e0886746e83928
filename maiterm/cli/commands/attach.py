import os
import sys

import click

from maiterm.cli import lookup, terminal
from maiterm.cli.over_ssh import run_there
from maiterm.cli.server import ensure_started
from maiterm.common import local_wire
from maiterm.common.client import refuse_inside_agent
from maiterm.common.home import Home


@click.command()
@click.argument("tab", default="", shell_complete=lookup.complete_tab)
@terminal.ssh_option
def command(tab: str, ssh: str | None) -> None:
    """Show a tab's agent in this terminal.

    TAB is a name or an id. Leave it out if there is only one, or only one in this folder. An agent that has exited is
    started again on its session.
    """
    refuse_inside_agent()
    home = Home.find()
    if ssh:
        run_there(home, ssh, "attach", tab)
    size = terminal.size("Run this in a terminal.")
    ensure_started(home)
    found = terminal.ask_running_host(
        home, local_wire.attach(tab=tab, folder=terminal.current_folder(), environment=dict(os.environ), size=size)
    )
    sys.exit(terminal.show(home, found))
