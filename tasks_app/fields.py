"""A task's fields as people read them, for its history and for an edit that crossed another."""

from itertools import takewhile
from operator import eq
from typing import Any

from maiterm.common.text import shorten
from tasks_app import lanes

LABELS = {
    "title": "Title",
    "detail": "Description",
    "lane": "Lane",
    "stored_lane": "Lane once nothing holds it",
    "priority": "Priority",
    "workstream": "Workstream",
    "tab": "Assignee",
    "question": "Question",
    "blockers": "Waits on",
    "archived": "Archived",
}
_LEAD = 40  # characters before the first that differs


def shown(field: str, value: Any, tab_names: dict[int, str], width: int = 200) -> str:
    if field == "tab":
        return tab_names.get(value, "a deleted tab") if value else "unclaimed"
    if value in (None, "", []):
        return "none"
    match field:
        case "lane" | "stored_lane":
            return lanes.LABELS[value]
        case "priority":
            return f"P{value}"
        case "blockers":
            return shorten(", ".join(f"#{task_id}" for task_id in value), width)
        case "archived":
            return "yes" if value else "no"
    return f"“{shorten(value, width)}”"


def excerpts(pair: list[Any], width: int) -> list[Any]:
    """An old and a new value. Texts longer than `width` are cut to the part where they begin to differ, and marked."""
    if all(len(value) <= width for value in pair if isinstance(value, str)):
        return pair
    same = sum(takewhile(bool, map(eq, pair[0] or "", pair[1] or "")))
    start = max(0, same - _LEAD)

    def cut(text: str) -> str:
        return "…" * bool(start) + text[start : start + width] + "…" * (len(text) > start + width)

    return [value and cut(value) for value in pair]
