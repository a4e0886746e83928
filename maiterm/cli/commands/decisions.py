import re
import sys
from typing import Any

import click

from maiterm.cli import cards, lookup, output, verbs
from maiterm.cli.output import Row, json_option
from maiterm.common.client import Client
from maiterm.common.errors import NotFound, Refused
from maiterm.common.text import shorten

_DIGEST_CHARACTERS = 12

_reference_argument = click.argument("reference", metavar="ID")
_project_option = click.option("--project", default="", help="Only this project's, by name or id.")
_tab_option = click.option("--tab", default="", shell_complete=lookup.complete_tab, help="Only this tab's.")


def _find(client: Client, reference: str, verb: str) -> Row:
    """Each kind counts its own ids, so a letter says which is meant. Without one, the verb must settle it."""
    given = re.fullmatch(r"([a-z]*)#?([0-9]{1,19})", reference.lower())
    fitting: list[Row] = [
        row
        for row in client.pages("decisions/")
        if given and row["id"] == int(given[2]) and (row["reference"] == f"{given[1]}{row['id']}" or not given[1])
        if given[1] or verb in [each["name"] for each in row["actions"] + row["unavailable"]]
    ]
    if len(fitting) > 1:
        raise Refused("ambiguous", f"Say which one: {' or '.join(row['reference'] for row in fitting)}.")
    if not fitting:
        raise NotFound(
            f"{reference} does not wait for that: it may have been answered or changed. See: maiterm decisions"
        )
    return fitting[0]


@click.group(cls=verbs.Verbs, find=_find, invoke_without_command=True)
@_project_option
@_tab_option
@json_option
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """See and answer all that waits for you.

    With no command, list it, oldest first. Each card ends with the commands that it takes. ID is as the list shows
    it, such as q7; the letter may be left out where only one fits.
    """
    output.list_by_default(context, list_decisions, options)


@command.command("list")
@_project_option
@_tab_option
@json_option
def list_decisions(project: str, tab: str, as_json: bool) -> None:
    """Show each card whole."""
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
    place = " · ".join(filter(None, [row["project_name"], row["tab_name"], cards.local_time(row["at"])]))
    lines = [f"{row['reference']}  {place}", *[f"#{row['task']} {row['task_title']}"] * bool(row["task"])]
    lines += [*cards.card(row), *[f"Digest: {row['digest'][:_DIGEST_CHARACTERS]}"] * bool(row["digest"])]
    return "\n".join([*lines, *verbs.hints(row, "decisions")])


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
    row = _find(client, reference, "answer")
    action = verbs.action_named(row, "answer")
    others = {each["name"]: each for each in row["actions"]}
    if option and f"option_{option}" not in others:
        raise click.UsageError(f"That question has no option {option}.")
    if not text:
        action = others.get(f"option_{option}" if option else "confirm", action | {"optional": True})
    verbs.perform(client, action, " ".join(text), as_json=as_json)


@command.command()
@_reference_argument
@click.option("--digest", default="", help="The digest that the list showed. With it, nothing is asked.")
@json_option
def allow(reference: str, digest: str, as_json: bool) -> None:
    """Show what asks to be run, and allow it."""
    client = lookup.connect()
    row = _find(client, reference, "allow")
    action = verbs.action_named(row, "allow")
    if not digest:
        if not sys.stdin.isatty():
            raise Refused("unconfirmed", "Read the card in `maiterm decisions`, and give its digest with --digest.")
        output.say("\n".join(cards.card(row)), err=True)
        output.confirm("Allow it?")
    elif digest not in (row["digest"], row["digest"][:_DIGEST_CHARACTERS]):
        raise Refused("card_changed", "That is not this card's digest. Read it again: maiterm decisions")
    output.report(client.perform(action), f"Allowed {shorten(row['text'], 80)}.", as_json=as_json)


@command.command()
@_reference_argument
@json_option
def decline(reference: str, as_json: bool) -> None:
    """Do not allow a watch script. Its agent is told."""
    client = lookup.connect()
    row = _find(client, reference, "decline")
    output.report(client.perform(verbs.action_named(row, "decline")), f"Declined {row['text']}.", as_json=as_json)


for _verb, _summary in {
    "dismiss": "Close one, and tell the agent nothing.",
    "start": "Tell the agent that was handed a task to do it.",
    "resend": "Type an unconfirmed or expired message again.",
    "cancel": "Give up on a message.",
}.items():
    command.add_command(verbs.verb_command(_verb, _find, _summary))
