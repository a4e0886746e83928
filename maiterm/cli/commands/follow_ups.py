from typing import Any

import click

from maiterm.cli import cards, lookup, outcomes, output, verbs
from maiterm.cli.lookup import Id
from maiterm.cli.output import Row, json_option

_id_argument = click.argument("follow_up", metavar="ID", type=Id())
_tab_option = click.option("--tab", default="", shell_complete=lookup.complete_tab, help="A tab's name or id.")


@click.group(cls=verbs.Verbs, find=verbs.by_id("follow-ups"), invoke_without_command=True)
@_tab_option
@json_option
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """See, add, send and remove follow-ups. With no command, list them."""
    output.list_by_default(context, list_follow_ups, options)


@command.command("list")
@_tab_option
@json_option
def list_follow_ups(tab: str, as_json: bool) -> None:
    """List what each tab waits for, and what holds any that is due."""
    client = lookup.connect()
    tabs = [lookup.find_tab(client, tab)] if tab else list(client.pages("tabs/"))
    found = [(each, row) for each in tabs for row in client.pages(f"tabs/{each['id']}/follow-ups/")]
    rows = [
        (row["id"], each["name"], row["waits_for"], row["prompt"], row["added_by"], _why(row)) for each, row in found
    ]
    header = ("ID", "TAB", "WHEN", "PROMPT", "ADDED BY", "NOTE")
    output.listing([row for _, row in found], header, rows, empty="No follow-up is pending.", as_json=as_json)


def _why(row: Row) -> str:
    if row["held_by"]:
        return f"held: {row['held_by']}"
    return str(row["outcome"] or (row["script"]["summary"] if row["script"] else ""))


@command.command()
@_id_argument
@json_option
def show(follow_up: int, as_json: bool) -> None:
    """Show a follow-up's whole prompt, and its script."""
    row = lookup.connect().get(f"follow-ups/{follow_up}/")
    lines = [f"Follow-up {row['id']}, added by {row['added_by']}: {row['waits_for']}", cards.quoted(row["prompt"])]
    if script := row["script"]:
        lines += [f"Script {script['name']}, in {script['folder']}", cards.quoted(script["text"])]
    output.report(row, "\n".join(filter(None, [*lines, _why(row), *verbs.hints(row, "follow-ups")])), as_json=as_json)


@command.command()
@click.argument("prompt", nargs=-1, required=True)
@click.option("--in", "minutes", type=float, required=True, metavar="MINUTES", help="How long from now.")
@_tab_option
@json_option
def add(prompt: tuple[str, ...], minutes: float, tab: str, as_json: bool) -> None:
    """Schedule a prompt into a tab. Leave out --tab if there is only one, or only one in this folder."""
    client = lookup.connect()
    chosen = lookup.find_tab(client, tab)
    row = client.post(f"tabs/{chosen['id']}/follow-ups/", prompt=" ".join(prompt), in_minutes=minutes)
    when = f"{row['waits_for']} ({cards.local_time(row['due_at'])})"
    said = f"Follow-up {row['id']} for tab {chosen['name']} comes due {when}."
    output.report(row, said, as_json=as_json)


@command.command()
@_id_argument
@json_option
def send(follow_up: int, as_json: bool) -> None:
    """Send one now. It still waits for the turn to end, and restarts an agent that has exited."""
    client = lookup.connect()
    client.post(f"follow-ups/{follow_up}/send/")
    row = outcomes.delivery(client, f"follow-ups/{follow_up}/")
    held = f", and waits because {row['held_by']}" if row["held_by"] else ""
    output.report(row, f"Follow-up {follow_up} is {row['state']}{held}.", as_json=as_json)


@command.command()
@_id_argument
@json_option
def remove(follow_up: int, as_json: bool) -> None:
    """Take one off the list."""
    client = lookup.connect()
    client.delete(f"follow-ups/{follow_up}/")
    output.report({"id": follow_up, "removed": True}, f"Removed follow-up {follow_up}.", as_json=as_json)
