"""Adding tasks, where a title that is already on the list is that task and not a second one."""

from collections.abc import Iterable
from dataclasses import dataclass

from maiterm.common import limits
from tasks_app import inputs
from tasks_app.actions.batch import Batch
from tasks_app.models import Task, key_of
from tasks_app.queries.rows import unfinished_titled


@dataclass(frozen=True)
class Filed:
    task: Task
    is_new: bool
    kept: tuple[str, ...] = ()  # what was asked for and differs on the row that was already there


def draft_task(
    batch: Batch,
    *,
    title: str,
    detail: str,
    lane: str,
    priority: int | None,
    workstream_id: int | None,
    place: str = "",
) -> Task:
    """An unsaved task. What is wrong with it goes to the batch's problems."""
    task = Task(project_id=batch.project_id, stored_lane=lane, workstream_id=workstream_id)
    with batch.problems.noted(place):
        task.title = inputs.clean_line("title", title)
    with batch.problems.noted(place):
        task.detail = limits.DETAIL.check("detail", detail)
    with batch.problems.noted(place):
        task.priority = inputs.clean_priority(priority)
    task.title_key = key_of(task.title)
    return task


def namesakes(batch: Batch, title_keys: Iterable[str]) -> list[Task]:
    """The unfinished rows on the list that have these titles, oldest first."""
    found = unfinished_titled(batch.project_id, list(set(title_keys)))
    return batch.take(sorted((task for task in found if not task.archived), key=lambda task: task.pk))


def restated_by(draft: Task, candidates: list[Task], *, caller_id: int | None) -> Task | None:
    """The row that `draft` restates: one on the tab that it is meant for, else the caller's, else unclaimed."""
    for tab_id in dict.fromkeys([draft.tab_id, caller_id, None]):
        for task in candidates:
            # A runtime's own list has no workstreams, so a row that mirrors it matches in any.
            same_job = task.workstream_id == draft.workstream_id or (task.mirrored and tab_id is not None)
            if task.title_key == draft.title_key and task.tab_id == tab_id and same_job:
                return task
    return None


def restate(task: Task, draft: Task, *, lane_given: bool) -> Filed:
    """Fill what is empty. What someone has written on the row stands, since a re-sent list may be out of date."""
    task.detail = task.detail or draft.detail
    task.priority = draft.priority if task.priority is None else task.priority
    task.workstream_id = draft.workstream_id or task.workstream_id
    task.mirrored = False
    differs = {
        "status": lane_given and draft.stored_lane != task.stored_lane,
        "detail": draft.detail not in ("", task.detail),
        "priority": draft.priority not in (None, task.priority),
    }
    return Filed(task, is_new=False, kept=tuple(field for field, does in differs.items() if does))
