import click

from maiterm.cli import server
from maiterm.common.client import Client, refuse_inside_agent
from maiterm.common.home import Home


@click.command("token")
@click.argument("name")
def command(name: str) -> None:
    """Print a new operator token for the REST API. NAME says what it is for."""
    refuse_inside_agent()
    home = Home.find()
    if not server.serving(home):
        server.exec_manage("token", "--", name)
    click.echo(Client.connect(home).post("tokens/", name=name)["token"])
