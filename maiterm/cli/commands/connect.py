import json

import click

from maiterm.cli import terminal
from maiterm.common import local_wire
from maiterm.common.client import refuse_inside_agent
from maiterm.common.home import Home
from maiterm.common.text import one_line
from maiterm.host.runtimes.base import MCP_SERVER_NAME

JSON_KEYS = ("tab", "project", "mcp_url", "token")


@click.command()
@click.option("--name", default="", help="The tab's name.")
@click.option("--project", default="", help="A project's name or id. Default: this folder's repository.")
@click.option("--json", "as_json", is_flag=True, help="Print the ids, the URL and the token as JSON.")
def command(name: str, project: str, as_json: bool) -> None:
    """Make a tab for any other MCP client, and print the settings to paste into it."""
    refuse_inside_agent()
    opened = terminal.ask(Home.find(), local_wire.connect(name=name, project=project, folder=terminal.current_folder()))
    if as_json:
        click.echo(json.dumps({key: dict(opened)[key] for key in JSON_KEYS}))
        return
    server = {"type": "http", "url": opened["mcp_url"], "headers": {"Authorization": f"Bearer {opened['token']}"}}
    tab = f"Tab {opened['tab']} ({one_line(opened['name'])}) is open in {one_line(opened['project_name'])}."
    click.echo(f"{tab} Add this to your client's MCP settings; the token is shown only once.\n", err=True)
    click.echo(json.dumps({"mcpServers": {MCP_SERVER_NAME: server}}, indent=2))
    click.echo("\nNothing can wake this client. Messages for it are added to its next tool reply.", err=True)
