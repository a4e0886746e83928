"""Checking and tidying what people and agents write. Nothing here touches the database."""

from collections.abc import Sequence

from maiterm.common import limits
from maiterm.common.errors import Invalid
from maiterm.common.text import match_key, one_line, parse_id, shorten
from tasks_app.lanes import PRIORITIES
from tasks_app.models import Question, Workstream

Kind = Question.Kind


def clean_note(text: str) -> str:
    return limits.NOTE.check("note", one_line(limits.storable("note", text)), required=True)


def clean_line(field: str, text: str) -> str:
    """A title, a workstream's name or an option."""
    return limits.NAME.check(field, one_line(limits.storable(field, text)), required=True)


def clean_workstream(name: str | None) -> str | None:
    """None for no workstream, which may also be asked for by the heading that lists show for it."""
    if name is None or match_key(name) in ("", match_key(Workstream.NONE)):
        return None
    return clean_line("workstream", name)


def clean_priority(priority: int | None) -> int | None:
    if priority is not None and priority not in PRIORITIES:
        raise Invalid("invalid", f"priority must be from 0 (highest) to {PRIORITIES[-1]}, not {priority}.")
    return priority


def draft_question(
    *, text: str, kind: str = "", options: Sequence[str] = (), recommended: str = "", command: str = ""
) -> Question:
    """An unsaved question. `recommended` is an option's text, or its number from 1."""
    kind = kind.strip().lower() or (Kind.ACTION if command else Kind.DECISION)
    if kind not in Kind.values:
        raise Invalid("invalid", f"ask.kind “{shorten(kind, 40)}” is unknown. Use one of: {', '.join(Kind.values)}.")
    if options and kind != Kind.DECISION:
        raise Invalid("invalid", "Only a decision has options. Use kind decision, or leave them out.")
    if command and kind != Kind.ACTION:
        raise Invalid("invalid", "Only an action has a command. Use kind action, or leave it out.")
    if len(options) > Question.MOST_OPTIONS:
        raise Invalid("invalid", f"ask.options has {len(options)}, over the limit of {Question.MOST_OPTIONS}.")
    choices = [clean_line("an option", option) for option in options]
    if len(set(map(match_key, choices))) < len(choices):
        raise Invalid("invalid", "Two of ask.options are the same. Make them differ.")
    return Question(
        kind=str(kind),
        text=limits.PROMPT.check("ask.text", text, required=True).strip(),
        options=choices,
        recommended=_recommended(recommended, choices) if recommended else None,
        command=limits.PROMPT.check("ask.command", command),
    )


def option_index(text: str, options: Sequence[str]) -> int | None:
    return next((index for index, option in enumerate(options) if match_key(option) == match_key(text)), None)


def _recommended(named: str, options: list[str]) -> int:
    if (index := option_index(named, options)) is not None:
        return index
    if (number := parse_id(named)) is not None and 0 <= number <= len(options) and options:
        return max(0, number - 1)  # whoever sends 0 counts from 0, and means the first
    raise Invalid("invalid", f"ask.recommended “{shorten(named, 40)}” is not one of the options. Give its text.")
