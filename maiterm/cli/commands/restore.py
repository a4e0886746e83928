import click

from maiterm.cli.server import exec_manage
from maiterm.common.client import refuse_inside_agent


@click.command("restore")
@click.argument("file", type=click.Path())
def command(file: str) -> None:
    """Replace all data with a backup, keeping a copy of what was there.

    Stop the server first. What may have been typed since the backup is not typed again unless you ask.
    """
    refuse_inside_agent()
    exec_manage("restore", "--", file)
