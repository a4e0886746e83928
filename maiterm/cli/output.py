"""What the commands print. Agents wrote much of it, so none of it may steer the terminal."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from maiterm.common.errors import Invalid, Refused
from maiterm.common.text import one_line, printable, shorten

Row = dict[str, Any]

DECISION_ROUTES = {"question": "questions", "script": "script-approvals", "hand_off": "hand-offs", "alert": "messages"}

_NARROWEST_COLUMN = 16
_GAP = "  "

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def report(value: object, text: str, *, as_json: bool) -> None:
    say(json.dumps(value) if as_json else text)


def listing(
    value: object, header: Sequence[str], rows: Sequence[Sequence[object]], *, empty: str, as_json: bool
) -> None:
    """A table for people, or `value` for scripts. The word that there is nothing stays out of a pipe."""
    if as_json:
        say(json.dumps(value))
    elif rows:
        heading, *lines = table([header, *rows])
        click.echo("\n".join([click.style(heading, bold=True), *lines]))
    else:
        say(empty, err=True)


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Cells are shortened only for a terminal, and only as far as it takes to fit."""
    cells = [[one_line(str(cell or "")) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - len(_GAP) * (len(widths) - 1)
        while sum(widths) > room and max(widths) > _NARROWEST_COLUMN:
            widths[widths.index(max(widths))] -= 1
    fitted = ([shorten(cell, width).ljust(width) for cell, width in zip(row, widths, strict=True)] for row in cells)
    return [_GAP.join(row).rstrip() for row in fitted]


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise Refused("unconfirmed", f"{question} There is no terminal to ask in: add --yes.")
    click.confirm(one_line(question), abort=True, err=True)


def short_path(path: str | Path) -> str:
    inside = Path(path).is_relative_to(Path.home()) and Path.home() != Path("/")
    return str("~" / Path(path).relative_to(Path.home())) if inside else str(path)


def list_by_default(context: click.Context, listing: click.Command, options: dict[str, Any]) -> None:
    """For a group that lists when it is given no command. Its own options carry over to one that is given."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {name: value for name, value in options.items() if value}}
    else:
        context.invoke(listing, **options)


def standard_input() -> str:
    try:
        return sys.stdin.read()
    except UnicodeDecodeError as error:
        raise Invalid("invalid", f"Standard input is not {error.encoding} text. Convert it first.") from None
