from typing import Any

import click

from maiterm.cli import cards, lookup, outcomes, output, verbs
from maiterm.cli.output import Row, json_option
from maiterm.common.client import refuse_inside_agent

_tab_argument = click.argument("tab", shell_complete=lookup.complete_tab)
_project_option = click.option("--project", default="", help="Only this project's tabs, by name or id.")


@click.group(cls=verbs.Verbs, find=lambda client, tab, verb: lookup.find_tab(client, tab), invoke_without_command=True)
@_project_option
@json_option
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """List tabs, and stop, start or close them.

    With no command, list them. TAB is a name or an id.
    """
    output.list_by_default(context, list_tabs, options)


@command.command("list")
@_project_option
@json_option
def list_tabs(project: str, as_json: bool) -> None:
    """List tabs by folder, with each one's branch and current task."""
    client = lookup.connect()
    found = client.pages("tabs/", project=lookup.project_id(client, project) if project else None)
    tabs = sorted(found, key=lambda tab: (tab["state"] == "archived", tab["folder"], tab["branch"], tab["id"]))
    several_hosts = len({tab["host"] for tab in tabs}) > 1
    rows = [
        (tab["id"], tab["name"], tab["runtime"], tab["status"], _place(tab, several_hosts), tab["branch"], _task(tab))
        for tab in tabs
    ]
    header = ("ID", "NAME", "AGENT", "STATE", "FOLDER", "BRANCH", "TASK")
    output.listing(tabs, header, rows, empty="There are no tabs. Start one with: maiterm run claude", as_json=as_json)


def _place(tab: Row, with_host: bool) -> str:
    return f"{tab['host_name']}:{tab['folder']}" if with_host else output.short_path(tab["folder"])


def _task(tab: Row) -> str:
    return f"#{task['id']} {task['title']}" if (task := tab["task"]) else ""


def _starting(verb: str, summary: str) -> None:
    @command.command(verb, help=summary)
    @_tab_argument
    @json_option
    def start(tab: str, as_json: bool) -> None:
        client = lookup.connect()
        row, note = outcomes.launch(client, lookup.find_tab(client, tab), verb)
        show = f"See it with: maiterm attach {row['id']}" if row["runtime"] else ""
        said = " ".join(filter(None, [f"Tab {row['id']} ({row['name']}) is open.", note, show]))
        output.report(row, said, as_json=as_json)


def _stopping(verb: str, summary: str) -> None:
    @command.command(verb, help=summary)
    @_tab_argument
    @json_option
    def stop(tab: str, as_json: bool) -> None:
        client = lookup.connect()
        row = client.post(f"tabs/{lookup.find_tab(client, tab)['id']}/{verb}/")
        said = row["detail"] if row["state"] == "closed" else f"Tab {row['id']} ({row['name']}) is {row['status']}."
        output.report(row, said, as_json=as_json)


_starting("reload", "Restart the agent, keeping its session and its tab.")
_starting("fork", "Start a copy of the session in a new tab.")
_stopping("suspend", "Stop the agent, and hold its messages.")
_starting("wake", "Start a suspended tab again.")
_stopping("archive", "Stop the agent, and put its tasks away with the tab.")
_starting("restore", "Bring back an archived tab and its tasks.")
_stopping("close", "End a tab, release its tasks and cancel its follow-ups.")


@command.command()
@_tab_argument
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def delete(tab: str, yes: bool, as_json: bool) -> None:
    """Destroy an archived tab, with its tasks and follow-ups."""
    client = lookup.connect()
    row = lookup.find_tab(client, tab)
    if "delete" in row["controls"] and not yes:  # otherwise the server says why not
        output.confirm(f"{verbs.action_named(row, 'delete')['confirm']} Delete tab {row['name']}?")
    client.delete(f"tabs/{row['id']}/")
    output.report(row, f"Deleted tab {row['name']}.", as_json=as_json)


@command.command()
@_tab_argument
@click.option("--name", help="A new name.")
@click.option("--exempt/--no-exempt", default=None, help="Keep Overlord away from this tab.")
@click.option("--supervisor/--no-supervisor", default=None, help="Let its agent type into your other tabs.")
@json_option
def edit(tab: str, as_json: bool, **values: Any) -> None:
    """Rename a tab, exempt it, or make it the supervisor."""
    if not (given := {name: value for name, value in values.items() if value is not None}):
        raise click.UsageError("Say what to change.")
    client = lookup.connect()
    row = client.patch(f"tabs/{lookup.find_tab(client, tab)['id']}/", **given)
    output.report(row, f"Changed tab {row['id']} ({row['name']}).", as_json=as_json)


@command.command()
@_tab_argument
@json_option
def interrupt(tab: str, as_json: bool) -> None:
    """Stop the agent's running turn."""
    client = lookup.connect()
    reply = client.post(f"tabs/{lookup.find_tab(client, tab)['id']}/interrupt/")
    output.report(reply, reply["told"], as_json=as_json)


@command.command()
@_tab_argument
@json_option
def log(tab: str, as_json: bool) -> None:
    """Show the agent's recent prompts and replies."""
    refuse_inside_agent()
    client = lookup.connect()
    found = client.get(f"tabs/{lookup.find_tab(client, tab)['id']}/conversation/")
    blocks = ["Earlier turns are left out."] * found["shortened"]
    for turn in found["turns"]:
        when = f", {cards.local_time(turn['at'])}" if turn["at"] else ""
        blocks += [f"Prompt{when}:\n{cards.quoted(turn['prompt'])}"] * bool(turn["prompt"])
        blocks += [f"Reply:\n{cards.quoted(turn['reply'])}"] * bool(turn["reply"])
    blocks += [f"{message['progress']}\n{cards.quoted(message['text'])}" for message in found["waiting"]]
    blocks += [f"{found['context']['words']}."] if found["context"] else []
    output.report(found, "\n\n".join(blocks) or "Nothing has been said yet.", as_json=as_json)


@command.command()
@_tab_argument
@json_option
def screen(tab: str, as_json: bool) -> None:
    """Show the agent's screen as text."""
    refuse_inside_agent()
    client = lookup.connect()
    tab_id = lookup.find_tab(client, tab)["id"]
    _show_screen(tab_id, client.get(f"tabs/{tab_id}/screen/"), as_json)


@command.command()
@_tab_argument
@click.argument("digest")
@click.argument("key")
@json_option
def press(tab: str, digest: str, key: str, as_json: bool) -> None:
    """Press one key on the dialog that `tabs screen` showed.

    KEY is one character, or a name such as Enter, Escape or Down.
    """
    client = lookup.connect()
    tab_id = lookup.find_tab(client, tab)["id"]
    _show_screen(tab_id, client.post(f"tabs/{tab_id}/keys/", key=key, digest=digest), as_json)


def _show_screen(tab_id: int, shown: Row, as_json: bool) -> None:
    keys = "|".join(action["body"]["key"] for action in shown["actions"])
    hint = f"\n→ maiterm tabs press {tab_id} {shown['digest']} {keys}" * bool(keys)
    output.report(shown, cards.quoted(shown["text"]) + hint, as_json=as_json)
