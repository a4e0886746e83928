import json
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from maiterm.cli import lookup, output, terminal
from maiterm.cli.output import Row
from maiterm.common import local_wire
from maiterm.common.client import Client
from maiterm.common.errors import NotFound, Refused
from maiterm.common.home import Home
from maiterm.common.text import match_key, one_line, shorten
from maiterm.host import repository

_LOOK_SECONDS = 0.1
_FOLLOW_SECONDS = 1


class Stack:
    """One project's services."""

    def __init__(self, project: str, *, create: bool = False) -> None:
        home, where = Home.find(), repository.locate(Path(terminal.current_folder()))
        self.client = Client.connect(home)
        self.client.health()  # says so if the server is down, where `ask` would start it
        place = terminal.ask(home, local_wire.service_place(project=project, create=create, **where))
        self.host, self.path = place["host"], f"projects/{place['project']}/services/"

    def rows(self) -> list[Row]:
        return list(self.client.pages(self.path))

    def named(self, name: str) -> Row:
        rows = {match_key(row["name"]): row for row in self.rows()}
        if match_key(name) not in rows:
            raise NotFound(f"This project has no service “{one_line(name)}”. It has: {', '.join(rows) or 'none'}.")
        return rows[match_key(name)]

    def settled(self, rows: list[Row], seconds: float) -> list[Row]:
        """The rows once none is starting or stopping, or as they are after `seconds`."""
        ids, deadline = {row["id"] for row in rows}, time.monotonic() + seconds
        while any(row["state"] in ("starting", "stopping") for row in rows) and time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)
            rows = [row for row in self.rows() if row["id"] in ids]
        return rows


def _common(function: Callable[..., None]) -> Callable[..., None]:
    return lookup.project_option(output.json_option(function))


@click.group(invoke_without_command=True)
@_common
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Run a project's services, such as its dev server. With no command, list them."""
    output.list_by_default(context, list_services, options)


@command.command("list")
@_common
def list_services(project: str, as_json: bool) -> None:
    """List the services and their states."""
    rows = Stack(project).rows()
    _show(rows, as_json)
    if not (rows or as_json):
        click.echo("This project has no services. Add one with `maiterm services add` or `import`.", err=True)


@command.command()
@click.argument("name")
@click.argument("words", nargs=-1, metavar="[-- COMMAND]")
@click.option("--folder", default=".", help="Where the command runs. Default: here.")
@click.option("--port", type=int, help="Ready when this port is open. The command gets it as $PORT.")
@click.option("--url", default="", help="Ready when this URL answers.")
@click.option("--pattern", default="", help="Ready when a line of output matches this regular expression.")
@_common
def add(name: str, words: tuple[str, ...], folder: str, project: str, as_json: bool, **check: Any) -> None:
    """Add a service. With no command it is only watched, by its port or URL."""
    stack = Stack(project, create=True)
    line = words[0] if len(words) == 1 else shlex.join(words)
    body = {"name": name, "command": line, "folder": str(Path(folder).resolve()), "host": stack.host, **check}
    row = stack.client.post(stack.path, **body)
    then = f"Start it with `maiterm services start {shlex.quote(row['name'])}`." if line else "It is being watched."
    click.echo(json.dumps(row) if as_json else f"Added {row['name']}. {then}")


@command.command("import")
@click.argument("path", default=".")
@_common
def import_procfile(path: str, project: str, as_json: bool) -> None:
    """Copy in the commands of a Procfile, by default this folder's. None is started."""
    stack = Stack(project, create=True)
    imported = stack.client.post(f"{stack.path}import/", path=str(Path(path).absolute()), host=stack.host)
    lines = [f"{row['outcome']:9}  {row['service']['name']}: {row['service']['command']}" for row in imported]
    click.echo(json.dumps(imported) if as_json else "\n".join(lines))


def _add_verb(verb: str, summary: str, *, goal: tuple[str, ...]) -> None:
    @command.command(verb, help=summary)
    @click.argument("names", nargs=-1)
    @click.option("--all", "every", is_flag=True, help="Every service that is yours to run.")
    @click.option(
        "--wait", default=60.0, metavar="SECONDS", help="How long to wait for it. Default: 60; 0 for not at all."
    )
    @_common
    def act(names: tuple[str, ...], every: bool, wait: float, project: str, as_json: bool) -> None:
        if bool(names) == every:
            raise Refused("invalid", f"Name the services to {verb}, or give --all.")
        stack = Stack(project)
        chosen = [row for row in stack.rows() if "log" in row["controls"]] if every else list(map(stack.named, names))
        rows = stack.settled([stack.client.post(f"services/{row['id']}/{verb}/") for row in chosen], wait)
        _show(rows, as_json)
        if wait and (short := next((row for row in rows if row["state"] not in goal), None)):
            advice = f"See `maiterm services log {shlex.quote(short['name'])}`."
            raise Refused("not_reached", f"{short['name']} is not {goal[0]} ({short['status']}). {advice}")


_add_verb("start", "Start services, and wait until they are ready.", goal=("ready",))
_add_verb("restart", "Stop services and start them again.", goal=("ready",))
_add_verb("stop", "Stop services, and all that they started.", goal=("stopped", "crashed"))


@command.command()
@click.argument("name")
@click.option("--follow", "-f", is_flag=True, help="Keep printing what is new.")
@_common
def log(name: str, follow: bool, project: str, as_json: bool) -> None:
    """Print the end of a service's output."""
    stack = Stack(project)
    path, after = f"services/{stack.named(name)['id']}/log/", 0
    while True:
        part = stack.client.get(path, after=after)
        if part["shortened"] and not as_json:
            click.echo("[earlier output is left out]", err=True)
        if part["text"] or not follow:
            click.echo(json.dumps(part) if as_json else part["text"], nl=as_json)
        if not follow:
            return
        after = part["end"]
        time.sleep(_FOLLOW_SECONDS)


@command.command()
@click.argument("name")
@_common
def remove(name: str, project: str, as_json: bool) -> None:
    """Stop a service, and remove it and its log."""
    stack = Stack(project)
    row = stack.named(name)
    stack.client.delete(f"services/{row['id']}/")
    click.echo(json.dumps(row) if as_json else f"Removed {row['name']}.")


def _show(rows: list[Row], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(rows))
        return
    names, states = (max((len(row[field]) for row in rows), default=0) for field in ("name", "status"))
    for row in rows:
        what = shorten(row["command"], 60) or f"watched: {row['readiness']}"
        click.echo(f"{row['name']:{names}}  {row['status']:{states}}  {what}")
