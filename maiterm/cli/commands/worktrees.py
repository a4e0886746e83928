from dataclasses import asdict
from pathlib import Path

import click

from maiterm.cli import lookup, output
from maiterm.cli.output import Row, json_option
from maiterm.common import worktree_names
from maiterm.common.client import refuse_inside_agent
from maiterm.common.home import Home
from maiterm.common.text import plural
from maiterm.host.git import worktrees


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, /, **options: bool) -> None:
    """List the worktrees that maiterm made on this machine, and remove those that hold nothing."""
    output.list_by_default(context, list_worktrees, options)


@command.command("list")
@json_option
def list_worktrees(as_json: bool) -> None:
    """List them, with what each still holds."""
    _show(_rows(), as_json=as_json, empty="maiterm has no worktree on this machine.")


@command.command()
@json_option
def clean(as_json: bool) -> None:
    """Remove each that no tab is in, has no change or untracked file, and whose commits another branch has."""
    refuse_inside_agent()
    rows = [row | {"removed": row["safe"] and worktrees.remove_if_safe(Path(row["path"]))} for row in _rows()]
    if not as_json:
        output.say(f"Removed {plural(sum(row['removed'] for row in rows), 'worktree')}.")
    _show(rows if as_json else [row for row in rows if not row["removed"]], as_json=as_json, empty="None is left.")


def _rows() -> list[Row]:
    tabs = {worktree_names.split(tab["folder"]): tab for tab in lookup.connect().pages("tabs/")}
    rows = []
    for each in worktrees.listed(Home.find()):
        tab = tabs.get(worktree_names.split(each.path))
        safe = not (tab or each.locked or each.holds)
        rows.append(asdict(each) | {"holds": each.holds, "tab": tab and tab["id"], "safe": safe})
    return rows


def _show(rows: list[Row], *, as_json: bool, empty: str) -> None:
    cells = [
        (output.short_path(row["path"]), row["branch"] or "(detached)", _user(row), row["holds"] or "nothing")
        for row in rows
    ]
    output.listing(rows, ("FOLDER", "BRANCH", "IN USE BY", "HOLDS"), cells, empty=empty, as_json=as_json)


def _user(row: Row) -> str:
    return f"tab {row['tab']}" if row["tab"] else "a shift" * row["locked"]
