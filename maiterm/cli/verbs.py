"""Commands that carry out a row's `actions`. A control that the server adds needs no command written for it."""

from collections.abc import Callable
from typing import Any

import click

from maiterm.cli import lookup, outcomes, output
from maiterm.cli.output import Row, json_option
from maiterm.common.client import Client
from maiterm.common.errors import Refused
from maiterm.common.text import one_line

Find = Callable[[Client, str, str], Row]  # given what the human typed and the verb, the row


def action_named(row: Row, name: str) -> Row:
    """Where the row has none, the refusal gives the server's reason."""
    for action in row["actions"]:
        if action["name"] == name:
            return dict(action)
    for missing in row["unavailable"]:
        if missing["name"] == name:
            raise Refused("unavailable", missing["why"])
    verbs = ", ".join(verb_of(action) for action in row["actions"]) or "nothing"
    called = row.get("name") or row["reference"]
    raise Refused("unavailable", f"You cannot {name.replace('_', '-')} {called} now. It takes: {verbs}.")


def verb_of(action: Row) -> str:
    return str(action["name"]).replace("_", "-")


def perform(client: Client, action: Row, text: str, *, as_json: bool) -> None:
    """The typed command is the confirmation: the row's hints have said what it loses."""
    if text and not action["asks"]:
        raise click.UsageError(f"{verb_of(action)} takes no text.")
    if action["asks"] and not (text or action["optional"]):
        raise click.UsageError(f"{verb_of(action)} needs TEXT.")
    reply = client.perform(action, text)
    if reply and "told" in reply:
        reply = outcomes.told(client, reply)
    said = " ".join(filter(None, [action["done"], outcomes.words(reply or {})]))
    output.report(reply, said or "Done.", as_json=as_json)


def hints(row: Row, group: str, *, leave_out: tuple[str, ...] = ()) -> list[str]:
    """The commands that a row takes, and why it does not take the rest."""
    name = row["reference"].removeprefix("#")
    actions = [each for each in row["actions"] if each["name"] not in leave_out]
    plain = [verb_of(each) for each in actions if not (each["confirm"] or _needs_text(each))]
    lines = [f"→ maiterm {group} {'|'.join(plain)} {name}"] * bool(plain)
    for each in actions:
        if each["confirm"] or _needs_text(each):
            command = f"→ maiterm {group} {verb_of(each)} {name}{' TEXT' * _needs_text(each)}"
            lines.append(command + (f"  ({one_line(each['confirm'])})" if each["confirm"] else ""))
    return lines + list(dict.fromkeys(one_line(each["why"]) for each in row["unavailable"]))


def _needs_text(action: Row) -> bool:
    return bool(action["asks"]) and not action["optional"]


def verb_command(verb: str, find: Find, summary: str = "") -> click.Command:
    @click.command(verb, help=summary or f"Use a row's {verb} control.")
    @click.argument("reference", metavar="ID")
    @click.argument("text", nargs=-1)
    @json_option
    def command(reference: str, text: tuple[str, ...], as_json: bool) -> None:
        client, name = lookup.connect(), verb.replace("-", "_")
        perform(client, action_named(find(client, reference, name), name), " ".join(text), as_json=as_json)

    return command


class Verbs(click.Group):
    """A word that is none of its commands is taken for the name of an action."""

    def __init__(self, *args: Any, find: Find, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._find = find

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and any(not word.startswith("-") for word in args[1:]):
            return args[0], verb_command(args[0], self._find), args[1:]
        return super().resolve_command(ctx, args)


def by_id(route: str) -> Find:
    def find(client: Client, reference: str, verb: str) -> Row:
        return dict(client.get(f"{route}/{lookup.Id().convert(reference, None, None)}/"))

    return find
