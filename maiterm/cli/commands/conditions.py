import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from maiterm.cli import cards, lookup, named, output, terminal
from maiterm.cli.output import Row
from maiterm.common import local_wire
from maiterm.common.client import refuse_inside_agent
from maiterm.common.home import Home
from maiterm.host import repository

_DEFINING = (
    click.option("--about", help="Tells agents what its value is, such as 'a run id'."),
    click.option("--pattern", metavar="RE", help="The whole value must match it. Default: an id, a branch or a path."),
    click.option("--pass-env", multiple=True, metavar="NAME", help="Give it this variable. May be repeated."),
    click.option("--every", "every_seconds", type=int, metavar="SECONDS", help="How often it runs. Default: 60."),
    click.option("--timeout", "timeout_seconds", type=int, metavar="SECONDS", help="Its time limit. Default: 60."),
)
_SCRIPT_HELP = "Exit 0: met. Exit 1: not yet. The agent's value is in $MAITERM_VALUE. - reads standard input."


class Conditions:
    """One project's, on this machine."""

    def __init__(self, project: str, *, create: bool = False) -> None:
        self.client = lookup.connect()
        project_id = lookup.project_id(self.client, project, create=create)
        where = repository.locate(Path(terminal.current_folder()))
        place = terminal.ask(Home.find(), local_wire.service_place(project=str(project_id), create=False, **where))
        self.host, self.path = place["host"], f"projects/{project_id}/conditions/"

    def rows(self) -> list[Row]:
        return list(self.client.pages(self.path))

    def named(self, name: str) -> Row:
        return named.pick([row for row in self.rows() if row["host"] == self.host], name, "condition on this machine")


def _defining(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_DEFINING):
        function = option(function)
    return function


@click.group(invoke_without_command=True)
@named.in_a_project
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Write checks that agents can wait on by name, with no card. With no command, list them."""
    output.list_by_default(context, list_conditions, options)


@command.command("list")
@named.in_a_project
def list_conditions(project: str, as_json: bool) -> None:
    """List the project's conditions."""
    found = Conditions(project).rows()
    rows = [(row["name"], row["takes"], " ".join(row["pass_env"]), row["host_name"], row["script"]) for row in found]
    empty = "This project has no conditions. Add one with `maiterm conditions add`."
    output.listing(found, ("NAME", "TAKES", "VARIABLES", "HOST", "SCRIPT"), rows, empty=empty, as_json=as_json)


@command.command()
@click.argument("name")
@named.in_a_project
def show(name: str, project: str, as_json: bool) -> None:
    """Show one whole."""
    row = Conditions(project).named(name)
    lines = [
        f"Condition {row['name']} takes {row['takes']}.",
        f"It runs every {row['every_seconds']} s, for at most {row['timeout_seconds']} s.",
        f"Variables: {', '.join(row['pass_env']) or 'none'}",
    ]
    output.report(row, "\n".join([*lines, cards.quoted(row["script"])]), as_json=as_json)


@command.command()
@click.argument("name")
@click.option("--script", required=True, metavar="TEXT", help=_SCRIPT_HELP)
@_defining
@named.in_a_project
def add(name: str, project: str, as_json: bool, **definition: Any) -> None:
    """Add one, for the project's agents on this machine."""
    given, here = _given(definition), Conditions(project, create=True)
    row = here.client.post(here.path, name=name, host=here.host, **given)
    _hand_over_variables(row)
    trial = f"maiterm conditions try {row['name']} [VALUE]"
    output.report(row, f"Added {row['name']}. Try it with `{trial}`.", as_json=as_json)


@command.command()
@click.argument("name")
@click.option("--script", metavar="TEXT", help=_SCRIPT_HELP)
@_defining
@named.in_a_project
def edit(name: str, project: str, as_json: bool, **definition: Any) -> None:
    """Change one, also for the follow-ups that wait on it. --pass-env replaces the list, and '' empties it."""
    given, here = _given(definition), Conditions(project)
    row = here.named(name)
    # First, since the edit starts a run at once.
    _hand_over_variables(row | given)
    row = here.client.patch(f"conditions/{row['id']}/", **given)
    output.report(row, f"Saved {row['name']}.", as_json=as_json)


@command.command("try")
@click.argument("name")
@click.argument("value", default="")
@named.in_a_project
def try_once(name: str, value: str, project: str, as_json: bool) -> None:
    """Run one once in this folder, and show its exit code and output. It wakes nobody."""
    here = Conditions(project)
    row = here.named(name)
    patient = replace(here.client, timeout=here.client.timeout + row["timeout_seconds"])
    trial = patient.post(f"conditions/{row['id']}/try/", value=value, folder=terminal.current_folder())
    said = [trial["summary"], *[cards.quoted(trial["output"].rstrip())] * bool(trial["output"].strip())]
    output.report(trial, "\n".join(said), as_json=as_json)


@command.command()
@click.argument("name")
@named.in_a_project
def remove(name: str, project: str, as_json: bool) -> None:
    """Remove one. Each follow-up that waits on it comes due, and says so."""
    here = Conditions(project)
    row = here.named(name)
    here.client.delete(f"conditions/{row['id']}/")
    _hand_over_variables(row | {"pass_env": []})
    output.report(row, f"Removed {row['name']}.", as_json=as_json)


def _given(definition: dict[str, Any]) -> Row:
    given = {name: value for name, value in definition.items() if value not in (None, ())}
    if given.get("script") == "-":
        given["script"] = output.standard_input()
    if "pass_env" in given:
        given["pass_env"] = list(filter(None, given["pass_env"]))
        if any("=" in name for name in given["pass_env"]):  # the server would refuse it, but must not see it
            raise click.UsageError("--pass-env takes a variable's name alone, never its value.")
    return given


def _hand_over_variables(row: Row) -> None:
    """To this machine's host, which keeps them in memory. The server never sees them."""
    refuse_inside_agent()
    names = row["pass_env"]
    here = {name: os.environ[name] for name in names if name in os.environ}
    kept = terminal.ask(Home.find(), local_wire.condition_variables(condition=row["id"], names=names, variables=here))
    advice = "Export it in your shell's profile."
    for name in kept["in_memory"]:
        output.say(f"This shell's {name} is kept only until maiterm restarts. {advice}", err=True)
    for name in kept["unset"]:
        output.say(f"{name} is set neither here nor in your login shell. {advice}", err=True)
