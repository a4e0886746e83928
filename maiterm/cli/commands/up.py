import click

from maiterm.cli import server
from maiterm.common.browser import open_in_browser
from maiterm.common.client import Client
from maiterm.common.environment import inside_agent
from maiterm.common.errors import Refused
from maiterm.common.home import Home


@click.command("up")
@click.option("--port", type=click.IntRange(1, 65535), help="By default, the port that it used last.")
@click.option("--no-browser", is_flag=True, help="Print the sign-in link, but do not open it.")
@click.option("--detach", is_flag=True, help="Return once it serves, and leave it running.")
def command(port: int | None, no_browser: bool, detach: bool) -> None:
    """Start the server, with its worker, its scheduler and this machine's terminal host.

    On a machine that has joined a server elsewhere, this starts the host alone.
    """
    home = Home.find().create()
    options = ["--port", str(port)] if port else []
    if not detach and home.has_joined():
        server.exec_host(home)
    if not detach:
        server.exec_manage("up", *options, *["--no-browser"] * no_browser, *["--quiet"] * inside_agent())
    if running := server.serving(home):
        raise Refused("already_running", f"A server already runs on {home.path}, at {running.url}. See: maiterm down")
    connection = server.start_detached(home, *options)
    click.echo(f"maiterm is running at {connection.url}. Stop it with: maiterm down")
    if not inside_agent():
        link = Client.connect(home).post("sign-in-links/")["url"]
        click.echo(f"Sign in (works once): {link}")
        if not no_browser:
            open_in_browser(link)
