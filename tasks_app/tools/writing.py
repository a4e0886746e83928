"""createTasks, updateTasks and deleteTasks: each calls its action, and says what came of it."""

from collections.abc import Sequence

from maiterm.common.errors import Invalid
from maiterm.common.text import parse_id, plural, shorten
from maiterm.core.models import Tab
from tasks_app.actions import agent, deleting
from tasks_app.actions.agent import Entry
from tasks_app.actions.filing import Filed
from tasks_app.models import Question, Task
from tasks_app.queries.graph import blockers_of
from tasks_app.queries.rows import questions_on, tab_names
from tasks_app.tools import lines
from tasks_app.tools.reading import ROOM

_IDS_NAMED = 50
_DETAIL_GIVEN = 8000  # bytes of a claimed row


def create_tasks(tab: Tab, *, tasks: list[Entry], workstream: str = "") -> str:
    created = agent.create_tasks(tab=tab, entries=tasks, workstream=workstream)
    rows = _lines(tab, [filed.task for filed in created.filed])
    rows = [row + _restated(filed) for row, filed in zip(rows, created.filed, strict=True)]
    return _fitted(rows, [*created.hand_offs, *created.remarks])


def update_tasks(tab: Tab, *, updates: Sequence[Entry] = (), claim_next: bool = False, workstream: str = "") -> str:
    if workstream and not claim_next:
        raise Invalid("invalid", "workstream here narrows claim_next. To move a task, put it inside its update.")
    updated = agent.update_tasks(tab=tab, entries=list(updates), claim_next=claim_next, workstream=workstream)
    closing = [*updated.hand_offs, *updated.remarks]
    named = {entry["id"] for entry in updates if "ask" in entry}
    if asked := [task.pk for task in updated.tasks if task.asking and task.pk in named]:  # a later entry may clear it
        questions = questions_on(asked)
        closing += _who_hears(tab, questions)
        closing += _recommendations(questions, {entry["id"] for entry in updates if _recommends_by_number(entry)})
    if updated.unblocked:
        closing.append(f"No longer waiting: {_ids([task.pk for task in updated.unblocked])}.")
    if claim_next:
        closing.append(_claimed(tab, updated.claimed))
    return _fitted(_lines(tab, updated.tasks), closing)


def delete_tasks(tab: Tab, *, ids: Sequence[int] = (), workstream: str = "") -> str:
    deleted = deleting.delete_tasks(tab=tab, ids=ids, workstream=workstream)
    job = f"workstream “{deleted.workstream.name}” and " if deleted.workstream else ""
    return f"Deleted {job}{plural(len(deleted.ids), 'task')}{': ' * bool(deleted.ids)}{_ids(deleted.ids)}."


def _lines(tab: Tab, tasks: list[Task]) -> list[str]:
    """A held row says what it shows as and why, since its status was stored and is not what the board shows."""
    blockers = blockers_of(task.pk for task in tasks if task.held)
    rows = lines.heads(tab, tasks)
    for index, task in enumerate(tasks):
        if unmet := [blocker for blocker in blockers.get(task.pk, []) if blocker.unmet]:
            rows[index] += f" | {lines.after(unmet)} | stored as {task.stored_lane}, shown as blocked until then"
    return rows


def _restated(filed: Filed) -> str:
    if filed.is_new:
        return ""
    kept = f"; its {' and '.join(filed.kept)} stayed, see updateTasks" if filed.kept else ""
    return f" | already listed{kept}"


def _who_hears(tab: Tab, questions: dict[int, Question]) -> list[str]:
    """A question goes along with its task when that is handed to another tab."""
    by_tab: dict[int | None, list[int]] = {}
    for task_id, question in sorted(questions.items()):
        by_tab.setdefault(question.tab_id, []).append(task_id)
    how = "as a message" if tab.has_terminal else "in a later tool reply"
    ways: dict[int | None, str] = {tab.pk: f"come {how}; do not poll"}
    ways |= {pk: f"go to tab {name}, not to you" for pk, name in tab_names(by_tab.keys() - {tab.pk}).items()}
    return [
        f"Asked the user on {_ids(ids)}. The answer will {ways.get(tab_id, 'be in its log')}."
        for tab_id, ids in by_tab.items()
    ]


def _recommends_by_number(entry: Entry) -> bool:
    return parse_id(entry.get("ask", {}).get("recommended", "")) is not None


def _recommendations(questions: dict[int, Question], task_ids: set[int]) -> list[str]:
    """A number counts from 1 here. A caller that counted from 0 must be able to see that."""
    return [
        f"#{task_id} recommends “{shorten(question.options[question.recommended], 40)}”."
        for task_id, question in sorted(questions.items())
        if task_id in task_ids and question.recommended is not None
    ]


def _claimed(tab: Tab, task: Task | None) -> str:
    if task is None:
        return "Nothing to claim: no ready to-do task is yours or unclaimed."
    text = lines.whole(tab, [task])[0]
    part = text.encode()[:_DETAIL_GIVEN].decode(errors="ignore")
    return f"Claimed:\n{part}" + f"…\nFor the rest, call listTasks with ids [{task.pk}]." * (part != text)


def _ids(ids: list[int]) -> str:
    more = f" and {len(ids) - _IDS_NAMED:,} more" if len(ids) > _IDS_NAMED else ""
    return ", ".join(f"#{task_id}" for task_id in ids[:_IDS_NAMED]) + more


def _fitted(rows: list[str], closing: list[str]) -> str:
    """Lines are shortened rather than left out, since the caller needs every id."""
    if len((text := "\n".join([*rows, *closing])).encode()) <= ROOM or not rows:
        return text
    each = max(30, (ROOM - len("\n".join(closing).encode())) // len(rows) - 4)
    short = [shorten(row, len(row.encode()[:each].decode(errors="ignore"))) for row in rows]
    return "\n".join([*short, *closing, "Lines were shortened to fit. Pass ids to listTasks for whole rows."])
