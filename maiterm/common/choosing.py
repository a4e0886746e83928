"""Picking the row that a person means by a name or an id."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from maiterm.common.errors import NotFound
from maiterm.common.text import match_key, parse_id, shorten

Row = dict[str, Any]
_Named = TypeVar("_Named", bound=Mapping[str, Any])


def named(rows: list[_Named], reference: str) -> list[_Named]:
    by_id = [row for row in rows if row["id"] == parse_id(reference)]
    return by_id or [row for row in rows if match_key(row["name"]) == match_key(reference)]


def choices(rows: Sequence[Mapping[str, Any]]) -> str:
    return ", ".join(f"{row['id']} ({shorten(row['name'], 40)})" for row in rows[:20]) or "none"


def choose_tab(tabs: list[_Named], reference: str, *, folder: Callable[[], str]) -> _Named:
    """The tab with this name or id; with none given, the only one. The folder settles a tie."""
    matches = named(tabs, reference) if reference else [tab for tab in tabs if tab["state"] != "archived"]
    if len(matches) > 1:
        matches = [tab for tab in matches if tab["folder"] == folder()] or matches
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise NotFound(f"Several tabs fit. Give the id of one: {choices(matches)}.")
    problem = f"There is no tab “{shorten(reference, 60)}”" if reference else "No tab is open"
    raise NotFound(f"{problem}. Tabs: {choices(tabs)}.")
