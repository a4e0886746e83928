"""Which tasks a shift may take, in what order, and why not the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.prepared import prepared
from maiterm.shifts import planning
from maiterm.shifts.models import Shift
from maiterm.shifts.queries.shifts import under_way
from tasks_app import lanes, words
from tasks_app.lanes import Lane
from tasks_app.models import Dependency, Task
from tasks_app.queries.graph import blockers_of
from tasks_app.queries.history import history_of

NEEDS_YOUR_WORD = "Someone else filed, rewrote or freed it after the shift began."

_PLACE = "place"  # that it is To-do, and in the shift's workstream
_VOUCHED_FOR = frozenset({"title", "detail", _PLACE})


@dataclass(frozen=True)
class Listed:
    task: Task
    why_not: str = ""


def untaken(shift: Shift) -> QuerySet[Task]:
    """The unfinished tasks of its workstream or project that it has had no go at."""
    tasks = Task.objects.filter(project_id=shift.project_id, archived=False, stored_lane__in=lanes.UNFINISHED)
    if not shift.whole_project:
        tasks = tasks.filter(workstream_id=shift.workstream_id or 0)
    if shift.pk:
        tasks = tasks.exclude(pk__in=shift.assignments.filter(superseded=False).values("number"))
    return tasks.select_related("tab").defer("detail")


def ready_tasks(shift: Shift) -> Iterator[Task]:
    """The most pressing first. Read no more than you need: each may cost a look at its history."""
    ready = list(untaken(shift).filter(lane=Lane.TODO)) if _any_to_do(shift.project_id, shift.pk) else []
    taken = _in_other_shifts(shift) if ready else set()
    return (task for task in _in_order(shift, ready) if not _why_not(shift, task, taken))


@prepared
def _any_to_do(project_id: int, shift_id: int) -> QuerySet[Task, int]:
    taken = under_way().filter(shift_id=shift_id, task__isnull=False).values("task")
    tasks = Task.objects.filter(project_id=project_id, archived=False, lane=Lane.TODO).exclude(pk__in=taken)
    return tasks.values_list("pk", flat=True)[:1]


def outlook(shift: Shift) -> list[Listed]:
    """Those that it can come to take, in the order in which one agent would; then the rest, each with the reason."""
    tasks, taken = _in_order(shift, list(untaken(shift))), _in_other_shifts(shift)
    reasons = {task.pk: _why_not(shift, task, taken) for task in tasks}
    blockers = blockers_of(task.pk for task in tasks if task.waiting)
    coming = set(under_way().filter(shift_id=shift.pk or 0).values_list("number", flat=True))
    waits = {pk: [each.id for each in found if each.unmet and each.id not in coming] for pk, found in blockers.items()}
    order = planning.in_sequence([task.pk for task in tasks if not reasons[task.pk]], waits)
    by_id = {task.pk: task for task in tasks}
    reachable = [Listed(by_id.pop(pk)) for pk in order]
    return reachable + [Listed(task, reasons[pk] or words.hold(blockers[pk])) for pk, task in by_id.items()]


def _in_order(shift: Shift, tasks: list[Task]) -> list[Task]:
    edges = Dependency.objects.filter(
        task__project_id=shift.project_id, task__stored_lane__in=lanes.UNFINISHED, prerequisite__isnull=False
    )
    weights = planning.weights(list(edges.values_list("task_id", "prerequisite_id"))) if len(tasks) > 1 else {}

    def place(task: Task) -> tuple[int, ...]:
        return lanes.USUAL_PRIORITY if task.priority is None else task.priority, -weights.get(task.pk, 0), task.pk

    return sorted(tasks, key=place)


def _in_other_shifts(shift: Shift) -> set[int]:
    return set(under_way().filter(shift__project_id=shift.project_id).values_list("number", flat=True))


def _why_not(shift: Shift, task: Task, taken: set[int]) -> str:
    if task.pk in taken:
        return "Another shift has it."
    if task.stored_lane != Lane.TODO:
        return f"It is in {lanes.LABELS[task.stored_lane]}."
    if task.tab and shift.assigned.get(str(task.pk)) != task.tab_id:
        return f"It belongs to tab {task.tab.name}." + " --take-assigned takes it." * (not shift.pk)
    return "" if has_consent(shift, task) else NEEDS_YOUR_WORD


def has_consent(shift: Shift, task: Task) -> bool:
    """Whether the last word on its text, and on its being in the plan, is the owner's or is from before the start."""
    included, kept_out_by = shift.included.get(str(task.pk)), shift.left_out.get(str(task.pk))
    untouched = task.updated_at < shift.created_at and task.pk <= shift.newest_task and not kept_out_by
    if shift.new_tasks or not shift.pk or untouched:
        return True
    unsettled, owner = {*_VOUCHED_FOR, *filter(None, [kept_out_by])}, str(Actor.human(shift.host.owner))
    for change in history_of(task).filter(cursor__gt=included or shift.cursor).exclude(by=str(SYSTEM)):
        if change.action == "created":
            return change.by == owner or not unsettled
        touched = unsettled & _touched(change.data["changed"])
        if touched and change.by != owner:
            return False
        unsettled -= touched
    # An import logs no entry for each task.
    return bool(included) or (task.pk <= shift.newest_task and kept_out_by not in unsettled)


def _touched(changed: dict[str, list[Any]]) -> set[str]:
    # A task shows as Blocked until its prerequisites are done, and that is nobody's word.
    came_from = changed.get("stored_lane", changed.get("lane", [Lane.BLOCKED]))[0]
    placed = "workstream" in changed or came_from not in (Lane.BLOCKED, Lane.TODO)
    return {*changed, *[_PLACE] * placed, *["lane"] * ("stored_lane" in changed)}
