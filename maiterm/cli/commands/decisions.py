import re
import sys
from typing import Any

import click

from maiterm.cli import cards, lookup, outcomes, output
from maiterm.cli.output import Row, json_option
from maiterm.common.client import Client
from maiterm.common.errors import NotFound, Refused

# Each kind of decision counts its own ids, so a letter says which is meant.
_LETTERS = {"question": "q", "script": "s", "hand_off": "h", "alert": "m"}
_DIGEST_CHARACTERS = 12

_reference_argument = click.argument("reference", metavar="ID")
_project_option = click.option("--project", default="", help="Only this project's, by name or id.")
_tab_option = click.option("--tab", default="", shell_complete=lookup.complete_tab, help="Only this tab's.")


@click.group(invoke_without_command=True)
@_project_option
@_tab_option
@json_option
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """See and answer all that waits for you.

    With no command, list it, oldest first. ID is as the list shows it: q7 for a question, s2 for a script, h3 for a
    hand-off, m9 for a message in trouble. The letter may be left out where only one fits.
    """
    output.list_by_default(context, list_decisions, options)


@command.command("list")
@_project_option
@_tab_option
@json_option
def list_decisions(project: str, tab: str, as_json: bool) -> None:
    """Show each question, script, hand-off and stalled message whole."""
    client = lookup.connect()
    only = {
        "project": lookup.project_id(client, project) if project else None,
        "tab": lookup.find_tab(client, tab)["id"] if tab else None,
    }
    rows = list(client.pages("decisions/", **only))
    if rows or as_json:
        output.report(rows, "\n\n".join(map(_card, rows)), as_json=as_json)
    else:
        output.say("Nothing waits for you.", err=True)


def _card(row: Row) -> str:
    name = f"{_LETTERS[row['kind']]}{row['id']}"
    lines = [f"{name}  {' · '.join(filter(None, [row['project_name'], row['tab_name'], cards.local_time(row['at'])]))}"]
    if row["kind"] == "question":
        lines += [f"#{row['question']['task']} {row['question']['task_title']}", *cards.question(row["question"])]
    elif row["kind"] == "script":
        lines += [*cards.script(row["script"]), f"Digest: {row['script']['digest'][:_DIGEST_CHARACTERS]}"]
    else:
        lines += [row["title"], cards.quoted(row["text"])]
    return "\n".join(lines + [f"→ maiterm decisions {'|'.join(row['controls'])} {name}"] * bool(row["controls"]))


def _find(client: Client, reference: str, *kinds: str) -> Row:
    given = re.fullmatch(r"([a-z]?)#?([0-9]{1,19})", reference.lower())
    fitting: list[Row] = [
        row
        for row in client.pages("decisions/")
        if given and row["kind"] in kinds and row["id"] == int(given[2]) and given[1] in ("", _LETTERS[row["kind"]])
    ]
    if len(fitting) > 1:
        names = " or ".join(f"{_LETTERS[row['kind']]}{row['id']}" for row in fitting)
        raise Refused("ambiguous", f"Say which one: {names}.")
    if not fitting:
        raise NotFound(
            f"{reference} does not wait for that: it may have been answered or changed. See: maiterm decisions"
        )
    return fitting[0]


def _post(client: Client, row: Row, verb: str, **body: object) -> Any:
    return client.post(f"{output.DECISION_ROUTES[row['kind']]}/{row['id']}/{verb}/", **body)


@command.command()
@_reference_argument
@click.argument("text", nargs=-1)
@click.option("--option", type=click.IntRange(1), metavar="N", help="Choose the option with this number.")
@json_option
def answer(reference: str, text: tuple[str, ...], option: int | None, as_json: bool) -> None:
    """Answer a question, in your own words or by an option.

    With neither, say that you have done what it asks, or that what it waits for has arrived.
    """
    if text and option:
        raise click.UsageError("Give TEXT or --option, not both.")
    client = lookup.connect()
    row = _find(client, reference, "question")
    if option and option > len(row["question"]["options"]):  # the server counts from 0, and would name another number
        raise click.UsageError(f"That question has no option {option}.")
    body: Row = {"option": option - 1} if option else {"text": " ".join(text)} if text else {}
    told = outcomes.told(client, _post(client, row, "answer", **body))
    output.report(told, f"Answered. {told['told']}", as_json=as_json)


@command.command()
@_reference_argument
@click.option("--digest", default="", help="The digest that the list showed. With it, nothing is asked.")
@json_option
def allow(reference: str, digest: str, as_json: bool) -> None:
    """Show a watch script, and allow it to run."""
    client = lookup.connect()
    row = _find(client, reference, "script")
    shown = row["script"]["digest"]
    if not digest:
        if not sys.stdin.isatty():
            raise Refused("unconfirmed", "Read the script in `maiterm decisions`, and give its digest with --digest.")
        output.say("\n".join(cards.script(row["script"])), err=True)
        output.confirm("Allow it?")
    elif digest not in (shown, shown[:_DIGEST_CHARACTERS]):
        raise Refused("card_changed", "That is not this script's digest. Read it again: maiterm decisions")
    output.report(_post(client, row, "allow", digest=shown), f"Allowed {row['script']['name']}.", as_json=as_json)


@command.command()
@_reference_argument
@json_option
def decline(reference: str, as_json: bool) -> None:
    """Do not allow a watch script. Its agent is told."""
    client = lookup.connect()
    row = _find(client, reference, "script")
    reply = _post(client, row, "decline", digest=row["script"]["digest"])
    output.report(reply, f"Declined {row['script']['name']}.", as_json=as_json)


def _plain_verb(verb: str, kinds: tuple[str, ...], summary: str, done: str) -> None:
    @command.command(verb, help=summary)
    @_reference_argument
    @json_option
    def act(reference: str, as_json: bool) -> None:
        client = lookup.connect()
        reply = _post(client, _find(client, reference, *kinds), verb)
        output.report(reply, f"{done} {(reply or {}).get('told', '')}".strip(), as_json=as_json)


_plain_verb("dismiss", ("question", "hand_off", "alert"), "Close one, and tell the agent nothing.", "Dismissed.")
_plain_verb("start", ("hand_off",), "Tell the agent that was handed a task to do it.", "The task is active.")
_plain_verb("resend", ("alert",), "Type an unconfirmed or expired message again.", "It is due again.")
_plain_verb("cancel", ("alert",), "Give up on a message.", "Cancelled.")
