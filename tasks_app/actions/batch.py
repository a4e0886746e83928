"""Changes to one project's tasks, made in memory under its lock and stored together.

An action loads rows through the batch and sets their plain fields. The batch then does all that follows: which rows
wait, the derived columns, versions, the change log and the signals.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.db import connection
from django.utils import timezone

from maiterm.common.errors import Refused
from maiterm.core.actors import Actor
from maiterm.core.bulk import insert_one, update_rows
from maiterm.core.changes import Log, changing
from tasks_app import fields, signals
from tasks_app.actions import work
from tasks_app.actions.problems import Problems
from tasks_app.lanes import FINISHED, Lane
from tasks_app.models import Task
from tasks_app.queries import graph
from tasks_app.queries.rows import no_such_task, tasks_in, workstream_names
from tasks_app.words import quoted

_UNTRACKED = {"id", "project_id", "version", "created_at", "updated_at", "source_key"}
_FIELDS = {field.attname: field for field in Task._meta.concrete_fields}
_TRACKED = [name for name in _FIELDS if name not in _UNTRACKED]
_LOGGED = ("title", "detail", "priority", "lane", "stored_lane", "tab_id", "workstream_id", "archived")
_TEXT_LOGGED = 4000  # characters of each value, which bounds an entry of the log
_LOOPS_NAMED = 5  # finding each is a walk of the graph
_LOOP_ENDS_NAMED = 10


@contextmanager
def editing(project_id: int, actor: Actor) -> Iterator["Batch"]:
    """All of the block is stored, or none of it."""
    with changing(project_id, actor) as log:
        batch = Batch(project_id, log)
        yield batch
        batch.note_loops()
        batch.problems.raise_if_any()
        batch.store()


class Batch:
    def __init__(self, project_id: int, log: Log) -> None:
        self.project_id = project_id
        self.log = log
        self.actor = log.actor
        self.now = timezone.now()
        self.problems = Problems()
        self.afterwards: list[Callable[[], object]] = []  # run once the rows are stored, still under the lock
        self.unblocked: list[Task] = []
        self._rows: dict[int, Task] = {}
        self._before: dict[int, dict[str, Any]] = {}
        self._created: set[int] = set()
        self._touched: set[int] = set()
        self._rewired: set[int] = set()
        self._hanging: dict[int, dict[str, list[Any]]] = defaultdict(dict)
        self._new_edges: dict[tuple[int, int], str] = {}  # each with its place in the request

    def load(self, ids: Iterable[int]) -> None:
        self.take(tasks_in(self.project_id, set(ids) - self._rows.keys()).values())

    def take(self, tasks: Iterable[Task]) -> list[Task]:
        """Track rows that were read under the lock. Use the ones returned: a row is held once."""
        taken = [self._rows.setdefault(task.pk, task) for task in tasks]
        for task in taken:
            if task.pk not in self._before:
                self._before[task.pk] = {name: getattr(task, name) for name in _TRACKED}
        return taken

    def row(self, task_id: int) -> Task:
        if task_id not in self._rows:
            self.load([task_id])
        if task_id not in self._rows:
            raise no_such_task(task_id)
        return self._rows[task_id]

    def editable(self, task_id: int) -> Task:
        if (task := self.row(task_id)).archived:
            raise Refused("task_archived", f"#{task_id} is put away with archived tab {task.tab}. Restore that first.")
        return task

    def label(self, task_id: int) -> str:
        """For a refusal. A row of this batch will not exist after one, so its id would mislead."""
        title = quoted(self.row(task_id).title)
        return title if task_id in self._created else f"#{task_id} {title}"

    def create(self, tasks: list[Task]) -> None:
        for task in tasks:
            task.created_at = task.updated_at = task.moved_at = self.now
            task.derive()
        if len(tasks) == 1:
            insert_one(tasks[0])
        else:
            Task.objects.bulk_create(tasks)
        self._created.update(task.pk for task in self.take(tasks))

    def forget(self, tasks: Iterable[Task]) -> None:
        """They are deleted."""
        for task in tasks:
            del self._rows[task.pk]

    def touch(self, task: Task) -> None:
        """Something that hangs off the row changed, so it gets a new version even if no column did."""
        self._touched.add(task.pk)

    def changed(self, task: Task, field: str, old: Any, new: Any) -> None:
        """For its history: the question or the prerequisites, which are no columns of the row."""
        self._hanging[task.pk].setdefault(field, [old, new])[1] = new

    def rewired(self, task: Task, *, added: Iterable[int] = (), place: str = "") -> None:
        """Its prerequisites changed."""
        self.touch(task)
        self._rewired.add(task.pk)
        self._new_edges |= {(task.pk, prerequisite_id): place for prerequisite_id in added}

    def note_loops(self) -> None:
        for loop in islice(graph.loops_closed_by(list(self._new_edges)), _LOOPS_NAMED):
            refusal = Refused(
                "dependency_loop", f"That would make a loop: {self._named(loop)}. Remove one of these first."
            )
            self.problems.add(refusal, self._new_edges[loop[0], loop[1]])

    def _named(self, loop: list[int]) -> str:
        def chain(ids: list[int]) -> str:
            return " → ".join(map(self.label, ids))

        if (hidden := len(loop) - 2 * _LOOP_ENDS_NAMED) <= 0:
            return chain(loop)
        return f"{chain(loop[:_LOOP_ENDS_NAMED])} → ({hidden:,} more) → {chain(loop[-_LOOP_ENDS_NAMED:])}"

    def store(self) -> None:
        stranded = self._settle_waiting()
        changed = self._write()
        for task in changed:
            self._record(task)
        self._follow_work(changed)
        self._send_signals([task for task in changed if task.pk not in self._created], stranded)
        for step in self.afterwards:
            step()

    def _was(self, task: Task, field: str) -> Any:
        return self._before[task.pk][field]

    def _matters_to_dependents(self, task: Task) -> bool:
        lanes = {task.stored_lane, self._was(task, "stored_lane")}
        return (len(lanes) > 1 and not lanes.isdisjoint(FINISHED)) or task.archived != self._was(task, "archived")

    def _settle_waiting(self) -> dict[int, list[Task]]:
        """Set `waiting` on each row that may be affected. Returns, by prerequisite, those that a drop has stranded."""
        moved = [task.pk for task in self._rows.values() if self._matters_to_dependents(task)]
        affected = {dependent.id for dependents in graph.dependents_of(moved).values() for dependent in dependents}
        self.load(affected)
        affected = (affected | self._rewired) & self._rows.keys()
        blockers = graph.blockers_of(affected)
        stranded = defaultdict(list)
        for task in (self._rows[task_id] for task_id in sorted(affected)):
            task.waiting = False
            if not task.finished:
                self.touch(task)
            for blocker in blockers.get(task.pk, []):
                lane = self._rows[blocker.id].stored_lane if blocker.id in self._rows else blocker.lane
                task.waiting |= lane not in (None, Lane.DONE)
                is_news = lane != blocker.lane or (task.pk, blocker.id) in self._new_edges
                if lane == Lane.DROPPED and is_news and not task.finished:
                    stranded[blocker.id].append(task)
        return stranded

    def _write(self) -> list[Task]:
        """Only the columns that differ, so that an index on any other is left alone."""
        groups = defaultdict(list)
        changed = []
        for task in self._rows.values():
            task.derive()
            names = [name for name in _TRACKED if getattr(task, name) != self._was(task, name)]
            if edited := task.pk not in self._created and bool(names or task.pk in self._touched):
                task.version += 1
                task.updated_at = self.now
                names.append("updated_at")
            if names:
                groups[tuple(names), edited].append([*(getattr(task, name) for name in names), task.pk])
            if names or task.pk in self._created:
                changed.append(task)
        for (columns, edited), rows in groups.items():
            update_rows(connection, [_FIELDS[name] for name in columns], rows, also="version = version + 1" * edited)
        return changed

    def _record(self, task: Task) -> None:
        was_tab = self._was(task, "tab_id")
        action = "created" if task.pk in self._created else "updated"
        handed = {"was_tab": was_tab} if was_tab != task.tab_id else {}
        changed = {} if task.pk in self._created else self._differences(task)
        data = {"tab": task.tab_id, "lane": task.lane, "title": task.title, **handed}
        self.log.record("task", task.pk, action, **data, **{"changed": changed} if changed else {})

    def _differences(self, task: Task) -> dict[str, list[Any]]:
        pairs = {name.removesuffix("_id"): [self._was(task, name), getattr(task, name)] for name in _LOGGED}
        if pairs["stored_lane"] == pairs["lane"]:
            del pairs["stored_lane"]
        pairs = {field: pair for field, pair in (pairs | self._hanging[task.pk]).items() if pair[0] != pair[1]}
        if "workstream" in pairs:
            pairs["workstream"] = list(map(workstream_names(self.project_id).get, pairs["workstream"]))
        return {field: fields.excerpts(pair, _TEXT_LOGGED) for field, pair in pairs.items()}

    def _follow_work(self, changed: list[Task]) -> None:
        moved, handed = [], []
        for task in changed:
            if {task.stored_lane, self._was(task, "stored_lane")}.isdisjoint(work.FOLLOWED):
                continue
            if task.pk in self._created or task.stored_lane != self._was(task, "stored_lane"):
                moved.append(task)
            elif task.tab_id != self._was(task, "tab_id"):
                handed.append(task)
        if moved or handed:
            work.follow(self.actor, moved, handed, self.now)

    def _send_signals(self, updated: list[Task], stranded: dict[int, list[Task]]) -> None:
        self.unblocked = [
            task for task in updated if self._was(task, "waiting") and not (task.waiting or task.finished)
        ]
        ended = [task for task in updated if task.finished and task.lane != self._was(task, "lane")]
        moved = [task for task in updated if task.stored_lane != self._was(task, "stored_lane")]
        taken_up = [task for task in moved if task.stored_lane in (Lane.ACTIVE, Lane.REVIEW)]
        reassigned = [task for task in updated if task.tab_id != self._was(task, "tab_id")]
        for signal, tasks in (
            (signals.tasks_taken_up, taken_up),
            (signals.tasks_ended, ended),
            (signals.tasks_unblocked, self.unblocked),
            (signals.tasks_reassigned, reassigned),
        ):
            if tasks:
                signal.send(Task, tasks=tasks, actor=self.actor)
        for prerequisite_id, tasks in stranded.items():
            signals.tasks_stranded.send(Task, tasks=tasks, prerequisite=self.row(prerequisite_id), actor=self.actor)
