import sys
from itertools import islice
from typing import Any

import click

from maiterm.cli import cards, lookup, outcomes, output, verbs
from maiterm.cli.lookup import Id, project_option
from maiterm.cli.output import Row, json_option
from maiterm.common.client import Client
from maiterm.common.text import printable

_task_argument = click.argument("task", type=Id())
_LANE = click.Choice(["backlog", "todo", "active", "blocked", "review", "done", "dropped"], case_sensitive=False)


@click.group(cls=verbs.Verbs, find=verbs.by_id("tasks"), invoke_without_command=True)
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Read and edit a project's tasks.

    With no command, list the unfinished ones. TASK is an id, such as 42. `show` ends with the further commands that
    a task takes.
    """
    output.list_by_default(context, list_tasks, options)


@command.command("list")
@click.option("--lane", type=_LANE, help="Only this lane.")
@click.option("--workstream", help="Only this workstream.")
@click.option("--tab", shell_complete=lookup.complete_tab, help="Only this tab's; `none` for the unclaimed.")
@click.option("--search", help="Only those that contain this text.")
@click.option("--ready", is_flag=True, help="Only those that an agent could start now.")
@click.option("--all", "finished_too", is_flag=True, help="Done and dropped ones too.")
@click.option("--limit", type=click.IntRange(1), help="At most this many.")
@project_option
@json_option
def list_tasks(
    project: str, tab: str | None, finished_too: bool, limit: int | None, as_json: bool, **only: Any
) -> None:
    """List tasks, the active ones first."""
    client = lookup.connect()
    view = "ready" if only.pop("ready") else None if finished_too or only["lane"] else "unfinished"
    found = client.pages("tasks/", view=view, **_place(client, project, tab), **only)
    tasks = list(islice(found, limit))
    rows = [
        (
            f"#{row['id']}",
            row["lane_label"],
            _priority(row),
            row["title"],
            row["workstream"],
            row["tab_name"],
            _waits_for(row),
        )
        for row in tasks
    ]
    header = ("ID", "LANE", "PRIORITY", "TITLE", "WORKSTREAM", "TAB", "WAITS FOR")
    output.listing(tasks, header, rows, empty="No task fits. Add one with: maiterm tasks add TITLE", as_json=as_json)
    if next(found, None):
        output.say(f"There are more than these {limit}.", err=True)


command.params += list_tasks.params


def _priority(task: Row) -> str:
    return "" if task["priority"] is None else f"P{task['priority']}"


def _waits_for(task: Row) -> str:
    unmet = [f"#{blocker['id']}" for blocker in task["blockers"] if blocker["state"] in ("waiting", "parked")]
    return task["question"]["label"] if task["question"] else " ".join(unmet)


def _place(client: Client, project: str, tab: str | None, *, create: bool = False) -> Row:
    """A tab settles the project, wherever the command is run."""
    if tab and tab != "none":
        row = lookup.find_tab(client, tab, project=lookup.project_id(client, project) if project else None)
        return {"project": row["project"], "tab": row["id"]}
    return {"project": lookup.project_id(client, project, create=create), "tab": tab}


@command.command()
@_task_argument
@json_option
def show(task: int, as_json: bool) -> None:
    """Show a task whole, with its question and notes."""
    row = lookup.connect().get(f"tasks/{task}/")
    output.report(
        row, "\n".join([*cards.task(row), "", *verbs.hints(row, "tasks", leave_out=("edit",))]), as_json=as_json
    )


@command.command()
@_task_argument
@json_option
def history(task: int, as_json: bool) -> None:
    """Show who changed what in a task, newest first."""
    entries = list(lookup.connect().pages(f"tasks/{task}/history/"))
    output.report(entries, "\n".join(cards.history(entries)) or "It has not been changed.", as_json=as_json)


@command.command()
@click.argument("title", nargs=-1, required=True)
@click.option("--detail", help="A description; - reads it from standard input.")
@click.option("--lane", type=_LANE, metavar="LANE", help="todo (the default), active or backlog.")
@click.option("--workstream", help="Created if it is new.")
@click.option("--tab", shell_complete=lookup.complete_tab, help="Assign it to this tab. Default: unclaimed.")
@click.option("--priority", type=int, help="0 (first) to 4.")
@click.option("--block-on", type=Id(), multiple=True, help="Make it wait for this task.")
@project_option
@json_option
def add(title: tuple[str, ...], project: str, tab: str | None, as_json: bool, **values: Any) -> None:
    """Add a task. If an unfinished one has that title, print that one."""
    client = lookup.connect()
    place = _place(client, project, None if tab == "none" else tab, create=True)
    body = _given(values | {"title": " ".join(title), "tab": place["tab"]})
    _report(client.post(f"projects/{place['project']}/tasks/", **body), as_json)


@command.command()
@_task_argument
@click.argument("lane", type=_LANE, metavar="LANE")
@json_option
def move(task: int, lane: str, as_json: bool) -> None:
    """Move a task to another lane.

    LANE is backlog, todo, active, blocked, review, done or dropped.
    """
    _report(lookup.connect().patch(f"tasks/{task}/", lane=lane), as_json)


@command.command()
@_task_argument
@click.argument("text", nargs=-1, required=True)
@json_option
def note(task: int, text: tuple[str, ...], as_json: bool) -> None:
    """Add a line to a task's log."""
    row = lookup.connect().post(f"tasks/{task}/notes/", text=" ".join(text))
    output.report(row, f"Noted on #{row['id']} {row['title']}", as_json=as_json)


@command.command()
@_task_argument
@click.option("--title")
@click.option("--detail", help="A description; - reads it from standard input.")
@click.option("--workstream", help="An empty name takes it out of its workstream.")
@click.option("--tab", shell_complete=lookup.complete_tab, help="Assign it to this tab; `none` releases it.")
@click.option("--priority", type=int, help="0 (first) to 4.")
@click.option("--block-on", type=Id(), multiple=True, help="Make it wait for this task.")
@click.option("--unblock-from", type=Id(), multiple=True, help="Stop it waiting for this task.")
@json_option
def edit(task: int, tab: str | None, as_json: bool, **values: Any) -> None:
    """Change a task's text, workstream, tab or prerequisites."""
    client, body = lookup.connect(), _given(values)
    if body.get("workstream") == "":
        body["workstream"] = None
    if tab:
        body["tab"] = None if tab == "none" else _tab_for(client, task, tab)
    if not body:
        raise click.UsageError("Say what to change.")
    _report(client.patch(f"tasks/{task}/", **body), as_json)


@command.command()
@_task_argument
@click.option("--tab", shell_complete=lookup.complete_tab, help="For an unclaimed task: the tab to give it to.")
@click.option("--restart", is_flag=True, help="Start its agent again, if that has exited.")
@json_option
def start(task: int, tab: str | None, as_json: bool, restart: bool = False) -> None:
    """Do it: make a task active, and tell its agent to start now."""
    client = lookup.connect()
    asked = ({"tab": _tab_for(client, task, tab)} if tab else {}) | ({"restart": True} if restart else {})
    told = outcomes.told(client, client.post(f"tasks/{task}/start/", **asked))
    output.report(told, f"{_line(told['task'])}\n{outcomes.words(told)}", as_json=as_json)


@command.command()
@_task_argument
@json_option
def diff(task: int, as_json: bool) -> None:
    """Show what was changed for a task, uncommitted and untracked files included."""
    found = lookup.connect().get(f"tasks/{task}/diff/")
    if as_json:
        output.report(found, "", as_json=True)
        return
    click.echo(_coloured(found["text"]) if sys.stdout.isatty() else found["text"], nl=False, color=True)
    for remark in found["remarks"] + ["Nothing was changed."] * (not found["text"]):
        output.say(remark, err=True)


def _coloured(text: str) -> str:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return "".join(
        click.style(line, fg=colours.get(line[0]), bold=line.startswith("diff "))
        for line in printable(text).splitlines(keepends=True)
    )


@command.command()
@_task_argument
@click.option("--commit", help="The newest commit that you read. It is refused if there is a newer one.")
@json_option
def accept(task: int, commit: str | None, as_json: bool) -> None:
    """Accept a task in Review, which makes it Done."""
    client = lookup.connect()
    action = verbs.action_named(client.get(f"tasks/{task}/"), "accept")
    verbs.perform(client, action | ({"body": {"commit": commit}} if commit else {}), "", as_json=as_json)


command.add_command(
    verbs.verb_command("send-back", verbs.by_id("tasks"), "Make a task in Review Active, and type TEXT to its agent.")
)


@command.command()
@_task_argument
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def delete(task: int, yes: bool, as_json: bool) -> None:
    """Delete a task for good. Moving it to dropped can be undone."""
    client = lookup.connect()
    row = client.get(f"tasks/{task}/")
    if not yes:
        output.confirm(f"{verbs.action_named(row, 'delete')['confirm']} Delete #{task}?")
    client.delete(f"tasks/{task}/")
    output.report(row, f"Deleted #{task} {row['title']}", as_json=as_json)


def _tab_for(client: Client, task: int, tab: str) -> int:
    return int(lookup.find_tab(client, tab, project=client.get(f"tasks/{task}/")["project"])["id"])


def _given(values: Row) -> Row:
    given = {name: value for name, value in values.items() if value not in (None, ())}
    return given | ({"detail": output.standard_input()} if given.get("detail") == "-" else {})


def _line(task: Row) -> str:
    return f"#{task['id']} {task['lane_label']}: {task['title']}"


def _report(task: Row, as_json: bool) -> None:
    output.report(task, "\n".join(filter(None, [_line(task), task["hold"]])), as_json=as_json)
