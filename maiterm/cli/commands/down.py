import click

from maiterm.cli import server
from maiterm.common.home import Home


@click.command("down")
def command() -> None:
    """Stop the server. Agents keep running."""
    click.echo("Stopped the server." if server.stop(Home.find()) else "The server was not running.")
