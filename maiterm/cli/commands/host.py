import json
import os
import sys
from urllib.parse import urlsplit

import click

from maiterm import __version__
from maiterm.cli import joining, over_ssh, server, terminal
from maiterm.common import local_wire, ssh
from maiterm.common.client import refuse_inside_agent
from maiterm.common.errors import Invalid, NotFound
from maiterm.common.home import Connection, Home
from maiterm.common.ports import free_port

TOKEN_VARIABLE = "MAITERM_HOST_TOKEN"


@click.group("host", invoke_without_command=True)
@click.option(
    "--server", "url", metavar="URL", help=f"Join this server. The token is asked for, or is ${TOKEN_VARIABLE}."
)
@click.option("--ssh", "destination", metavar="HOST", help="Join the server on HOST, through a tunnel.")
@click.option("--detach", is_flag=True, help="Return once it is connected, and leave it running.")
@click.option(
    "--leave", is_flag=True, help="Forget the server that was joined; with --ssh, close that tunnel for good."
)
@click.pass_context
def command(context: click.Context, url: str | None, destination: str | None, detach: bool, leave: bool) -> None:
    """Run this machine's agents for a server that is elsewhere.

    Join once. After that, `maiterm run` and `maiterm up` start the host by themselves.
    """
    refuse_inside_agent()
    if context.invoked_subcommand:
        return
    home = Home.find()
    if leave:
        _leave(home, destination)
        return
    _join(home, url, destination)
    if not detach:
        server.exec_host(home)
    connection = server.ensure_running(home)
    click.echo(f"This machine is a host of {destination or connection.url}. Stop it with: maiterm down")


def _join(home: Home, url: str | None, destination: str | None) -> None:
    last = home.connection()
    joined = last.url if last and last.joined else ""
    if url and destination:
        raise Invalid("invalid", "Give --server or --ssh, not both.")
    if destination and not (joined and destination in ssh.tunnels(home)):
        joining.check_can_join(home)
        over_ssh.join_server_at(home, destination)
    elif url and (url.rstrip("/") != joined or TOKEN_VARIABLE in os.environ):
        if url.rstrip("/") != joined:
            joining.check_can_join(home)
        home.save_connection(joining.admit(url, _token()))
    elif not joined:
        raise Invalid("invalid", "Say which server to join, with --server URL or --ssh HOST.")


def _token() -> str:
    if token := os.environ.pop(TOKEN_VARIABLE, ""):
        return token.strip()
    return str(
        click.prompt("Host token", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()
    ).strip()


def _leave(home: Home, destination: str | None) -> None:
    if destination and ssh.tunnels(home).get(destination, [""])[0] == "-R":
        ssh.drop_tunnel(home, destination)
        if home.host_lock.holder():
            terminal.ask(home, local_wire.tunnels())
        click.echo(f"Closed the tunnel to {destination}. Its tabs hold their messages.")
    elif destination and destination not in ssh.tunnels(home):
        raise NotFound(f"There is no tunnel to {destination}. There are: {', '.join(ssh.tunnels(home)) or 'none'}.")
    else:
        joining.leave(home)
        click.echo("Left the server. Revoke this host's token there.")


@command.command(hidden=True)
@click.argument("name")
def invite(name: str) -> None:
    """The far end of `host --ssh`."""
    home = Home.find()
    tokens = joining.invitation(home, name)
    click.echo(json.dumps({"version": __version__, "port": urlsplit(server.ensure_running(home).url).port, **tokens}))


@command.command(hidden=True)
@click.argument("guest")
@click.option("--accept", is_flag=True)
def lodge(guest: str, accept: bool) -> None:
    """The far end of `run --ssh`: the data folder for that server, and the port at which it expects the tunnel."""
    home = Home(Home.find().folder("guests") / guest)
    if accept:
        home.save_connection(Connection(f"http://127.0.0.1:{free_port()}", **json.load(sys.stdin), joined=True))
    port = urlsplit(connection.url).port if (connection := home.connection()) else None
    click.echo(json.dumps({"version": __version__, "home": str(home.path), "port": port}))
