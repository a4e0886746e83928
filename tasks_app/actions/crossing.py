"""An edit says what its author saw, and is refused only where that has since changed."""

from collections.abc import Mapping
from typing import Any

from maiterm.common.errors import Refused
from maiterm.common.text import shorten
from tasks_app import controls, fields
from tasks_app.models import Question, Task
from tasks_app.queries.rows import questions_on, tab_names

Values = Mapping[str, Any]

_SHOWN = 300


def values_of(task: Task) -> dict[str, Any]:
    """What `was` can speak of, as the API shows it."""
    question = _open_question(task)
    return {
        **{field: getattr(task, field) for field in ("title", "detail", "priority", "lane")},
        "workstream": task.workstream.name if task.workstream else None,
        "tab": task.tab_id,
        "question": question and question.pk,
    }


def check_unchanged(task: Task, was: Values, wanted: Values) -> None:
    """Call this under the lock, before the edit. A field that is already as `wanted` has nothing to lose."""
    now = values_of(task)
    changed = {
        field: [seen, now[field]]
        for field, seen in was.items()
        if not (same(now[field], seen) or same(now[field], wanted.get(field, seen)))
    }
    if changed:
        raise Refused("changed", _what_changed(task, changed), changed=changed)


def check_question_is_known(task: Task, was: Values, lane: str) -> None:
    """A move out of Blocked clears the question, so a client that says what it saw must have seen that too."""
    if "lane" not in was or lane == task.stored_lane or (question := _open_question(task)) is None:
        return
    if was.get("question") != question.pk:
        raise Refused("open_question", controls.loss_of(question, lane), question=question.pk)


def same(value: Any, other: Any) -> bool:
    return bool(_plain(value) == _plain(other))


def _open_question(task: Task) -> Question | None:
    return questions_on([task.pk])[task.pk] if task.asking else None


def _plain(value: Any) -> Any:
    """A browser's field gives back no null, and its own line ends."""
    return value.replace("\r\n", "\n").replace("\r", "\n") or None if isinstance(value, str) else value


def _what_changed(task: Task, changed: dict[str, list[Any]]) -> str:
    names = tab_names(changed.get("tab", []))
    lines = [f"Nothing was saved: #{task.pk} has changed since you saw it."]
    for field, pair in changed.items():
        if field != "question":
            was, now = (fields.shown(field, value, names, _SHOWN + 2) for value in fields.excerpts(pair, _SHOWN))
            lines.append(f"{fields.LABELS[field]} was {was}, and is now {now}.")
    if changed.keys() & {"lane", "question"} and (question := _open_question(task)):
        lines.append(f"It asks: “{shorten(question.text, _SHOWN)}”")
    elif "question" in changed:
        lines.append("Its question has been settled.")
    return "\n".join(lines)
