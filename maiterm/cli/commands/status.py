from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

import click

from maiterm.cli import lookup, output
from maiterm.cli.output import Row, json_option
from maiterm.common.client import Client
from maiterm.common.text import brief_duration, shorten

_MOST_DECISIONS = 10
_TEXT_WIDTH = 100


class Section(NamedTuple):
    title: str
    rows: Callable[[Client, int | None], list[Row]]  # given the project, if one was named
    lines: Callable[[list[Row]], list[str]]  # with none, the section is left out


def _needs_you(rows: list[Row]) -> list[str]:
    cells = [
        (row["reference"], row["tab_name"], row["title"], _since(row["at"]), shorten(row["text"], _TEXT_WIDTH))
        for row in rows[:_MOST_DECISIONS]
    ]
    more = f"And {len(rows) - len(cells):,} more. " * (len(rows) > len(cells))
    return [*output.table(cells), f"{more}To act on them: maiterm decisions"] if rows else []


def _agents(tabs: list[Row]) -> list[str]:
    several = len({tab["project"] for tab in tabs}) > 1
    cells = [
        (tab["name"], *[tab["project_name"]] * several, tab["runtime"], _state(tab), _task(tab["task"])) for tab in tabs
    ]
    return output.table(cells) or ["None. Start one with: maiterm run claude"]


def _state(tab: Row) -> str:
    marks = ["unread"] * tab["unread"]
    if stall := tab["stall"]:
        marks = ["stalled, recovering" if stall["recovering"] else "stalled"]
    state = f"{tab['status']} {_since(tab['since'])}" if tab["since"] else tab["status"]
    return ", ".join([state, *marks])


def _task(task: Row | None) -> str:
    return f"#{task['id']} {task['title']}" if task else ""


def _since(moment: str) -> str:
    return brief_duration((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds())


def _present(client: Client, project: int | None) -> list[Row]:
    return [tab for tab in client.pages("tabs/", project=project) if tab["state"] != "archived"]


def _live_shifts(client: Client, project: int | None) -> list[Row]:
    """The report of one that has ended is among the decisions."""
    return [row for row in client.pages("shifts/") if not row["ended_at"] and project in (None, row["project"])]


def _shifts(rows: list[Row]) -> list[str]:
    return output.table([(row["reference"], row["name"], row["state"], row["progress"], row["branch"]) for row in rows])


# By the name that each has with --json.
SECTIONS = {
    "decisions": Section(
        "Needs you", lambda client, project: list(client.pages("decisions/", project=project)), _needs_you
    ),
    "tabs": Section("Agents", _present, _agents),
    "shifts": Section("Shifts", _live_shifts, _shifts),
}


@click.command()
@click.option("--project", default="", help="Only this project's, by name or id.")
@json_option
def command(project: str, as_json: bool) -> None:
    """Show what needs you, what each agent is doing, and each shift."""
    client = lookup.connect()
    only = lookup.project_id(client, project) if project else None
    found = {name: section.rows(client, only) for name, section in SECTIONS.items()}
    calm = not found["decisions"] and not any(tab["stall"] for tab in found["tabs"])
    blocks = ["Nothing waits for you."] * calm
    for name, section in SECTIONS.items():
        if lines := section.lines(found[name]):
            blocks.append("\n  ".join([section.title, *lines]))
    output.report(found, "\n\n".join(blocks), as_json=as_json)
