"""What the commands for conditions and webhooks share."""

from collections.abc import Callable

from maiterm.cli import lookup, output
from maiterm.cli.output import Row
from maiterm.common.errors import NotFound
from maiterm.common.text import match_key, shorten


def in_a_project(function: Callable[..., None]) -> Callable[..., None]:
    return lookup.project_option(output.json_option(function))


def pick(rows: list[Row], name: str, noun: str) -> Row:
    if found := next((row for row in rows if match_key(row["name"]) == match_key(name)), None):
        return found
    names = ", ".join(row["name"] for row in rows) or "none"
    raise NotFound(f"This project has no {noun} “{shorten(name, 60)}”. It has: {names}.")
