"""What was done to a task, read from its project's change log."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from maiterm.core.models import Change
from tasks_app import fields
from tasks_app.models import Task
from tasks_app.queries.rows import tab_names

_SHOWN = 120


def history_of(task: Task) -> QuerySet[Change]:
    """Newest first. A note changes no field, and has a log of its own."""
    about_it = Change.objects.filter(object_id=task.pk, kind="task")
    return about_it.filter(Q(action="created") | Q(data__has_key="changed")).order_by("-pk")


def entries(changes: Iterable[Change]) -> list[dict[str, Any]]:
    listed = [(change, change.data.get("changed", {})) for change in changes]
    names = tab_names(tab_id for _, changed in listed for tab_id in changed.get("tab", []))
    return [
        {
            "at": change.at,
            "by": change.by,
            "changed": changed,
            "words": ["Added"] if change.action == "created" else _words(changed, names),
        }
        for change, changed in listed
    ]


def _words(changed: dict[str, list[Any]], names: dict[int, str]) -> list[str]:
    return [_sentence(field, changed[field], names) for field in fields.LABELS if field in changed]


def _sentence(field: str, pair: list[Any], names: dict[int, str]) -> str:
    old, new = (fields.shown(field, value, names) for value in fields.excerpts(pair, _SHOWN))
    return f"{fields.LABELS[field]}: {old} → {new}"
