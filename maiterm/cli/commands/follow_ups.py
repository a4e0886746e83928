from typing import Any

import click

from maiterm.cli import cards, lookup, outcomes, output, verbs
from maiterm.cli.lookup import Id
from maiterm.cli.output import Row, json_option

_TRIGGERS = {
    "in_minutes": "--in",
    **{name: f"--{name}" for name in ("at", "repeat", "condition", "webhook", "script")},
    **{name.replace("-", "_"): f"--{name}" for name in ("service-ready", "service-stopped", "task-done", "task-ready")},
}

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
    return str(row["outcome"] or (row["script"] or row["repeat"] or {}).get("summary", ""))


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
@click.option("--in", "minutes", type=float, metavar="MINUTES", help="How long from now.")
@click.option("--at", metavar="TIME", help="HH:MM or ISO 8601, in the time zone of the tab's host.")
@click.option("--repeat", metavar="CRON", help="Again and again, such as '0 9 * * 1-5'.")
@click.option("--condition", metavar="NAME", help="When this condition is met.")
@click.option("--webhook", metavar="NAME", help="When this webhook is called.")
@click.option("--value", help="The condition's value, or text that the webhook's body must hold.")
@click.option("--script", metavar="TEXT", help="When this exits 0. It runs with no card. - reads standard input.")
@click.option("--every", "every_seconds", type=int, metavar="SECONDS", help="How often the script runs. Default: 60.")
@click.option("--timeout", "timeout_seconds", type=int, metavar="SECONDS", help="The script's time limit. Default: 60.")
@click.option("--service-ready", metavar="NAME", help="When this service comes up.")
@click.option("--service-stopped", metavar="NAME", help="When this service stops or crashes.")
@click.option("--task-done", type=Id(), metavar="TASK", help="When this task is done or dropped.")
@click.option("--task-ready", type=Id(), metavar="TASK", help="When this task's prerequisites are met.")
@click.option("--deadline", "deadline_minutes", type=float, metavar="MINUTES", help="Send it anyway after this long.")
@_tab_option
@json_option
def add(prompt: tuple[str, ...], minutes: float | None, tab: str, as_json: bool, **options: Any) -> None:
    """Schedule a prompt, with one trigger. Leave out --tab if there is only one tab, or only one in this folder."""
    asked = {name: value for name, value in {"in_minutes": minutes, **options}.items() if value is not None}
    if len(asked.keys() & _TRIGGERS) != 1:
        raise click.UsageError(f"Give exactly one of {', '.join(_TRIGGERS.values())}.")
    if asked.get("script") == "-":
        asked["script"] = output.standard_input()
    client = lookup.connect()
    chosen = lookup.find_tab(client, tab)
    row = client.post(f"tabs/{chosen['id']}/follow-ups/", prompt=" ".join(prompt), **asked)
    if row["repeat"]:
        when = f"is scheduled. {row['repeat']['summary']}"
    elif row["trigger"] == "time":
        when = f"comes due {row['waits_for']} ({cards.local_time(row['due_at'])})."
    else:
        when = f"is {row['waits_for']}."
    output.report(row, f"Follow-up {row['id']} for tab {chosen['name']} {when}", as_json=as_json)


@command.command()
@_id_argument
@json_option
def send(follow_up: int, as_json: bool) -> None:
    """Send one now. It still waits for the turn to end, and restarts an agent that has exited."""
    client = lookup.connect()
    follow_up = client.post(f"follow-ups/{follow_up}/send/")["id"]  # for a repeat, that of its run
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


command.add_command(verbs.verb_command("pause", verbs.by_id("follow-ups"), "Pause a repeat."))
command.add_command(verbs.verb_command("resume", verbs.by_id("follow-ups"), "Resume a repeat, from its next time."))
