"""Storing a board. An import only adds: a task that is already there is never changed, and waits on nothing new.

So no new edge can close a loop through a stored task, and the board's own check for loops is enough.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from django.db import DEFAULT_DB_ALIAS, connections
from django.utils import timezone

from maiterm.core.actors import Actor
from maiterm.core.bulk import BATCH, insert_rows
from maiterm.core.changes import changing
from maiterm.core.models import Project
from tasks_app import lanes
from tasks_app.lanes import Lane
from tasks_app.models import Dependency, Note, Question, Task, Work, Workstream, key_of
from tasks_app.transfer.exporting import key_in_files
from tasks_app.transfer.records import Board, Record, Report, quoted
from tasks_app.transfer.summary import Added

Progress = Callable[[int, int], None]  # tasks stored, and tasks to store


@dataclass(frozen=True, slots=True)
class _Known:
    """What an import needs to know of a task that it may have to wait on."""

    title: str
    lane: str


class Import:
    """One board on its way into one project. The tasks are drafted at once, so that the lock is held for less time."""

    def __init__(self, board: Board, report: Report) -> None:
        self.board, self.report, self.now = board, report, timezone.now()
        self.known = {record.key: _Known(record.title, record.lane) for record in board.records}
        self.new = [(record, self._draft(record)) for record in board.records]
        self.ids: dict[str, int] = {}

    def preview(self, project: Project) -> Added:
        """What `store` would add. The project may be unsaved."""
        self._skip_stored(project)
        self._report_stuck()
        shown = Counter(task.lane for _, task in self.new)
        return Added(
            lanes={label: shown[lane] for lane, label in lanes.LABELS.items()},
            workstreams=len(self._new_workstreams(project)),
            dependencies=sum(len(record.waits_on) for record, _ in self.new),
            already_there=len(self.board.records) - len(self.new),
        )

    def store(self, *, actor: Actor, project: Project, progress: Progress) -> Added:
        with changing(project.pk, actor) as log:
            added = self.preview(project)
            Workstream.objects.bulk_create(self._new_workstreams(project))
            self._store_tasks(project, progress)
            Dependency.objects.bulk_create(self._dependencies(), batch_size=BATCH)
            Note.objects.bulk_create(self._notes(), batch_size=BATCH)
            Question.objects.bulk_create(self._questions(), batch_size=BATCH)
            Work.objects.bulk_create(self._works(), batch_size=BATCH)
            if self.new or added.workstreams:
                # Subscribers fetch again, since an entry for each task could flood them and the log.
                log.record("reset", None, "imported", tasks=len(self.new), format=self.board.format)
        return added

    def _draft(self, record: Record) -> Task:
        created_at = record.created_at or record.updated_at or self.now
        updated_at = record.updated_at or created_at
        task = Task(
            title=record.title,
            detail=record.detail,
            priority=record.priority,
            stored_lane=record.lane,
            waiting=self._waits(record),
            asking=record.question is not None,
            imported=True,
            source_key=record.key,
            created_at=created_at,
            updated_at=updated_at,
            moved_at=record.moved_at or updated_at,
        )
        task.derive()
        return task

    def _waits(self, record: Record) -> bool:
        return any(self.known[key].lane != Lane.DONE for key in record.waits_on)

    def _skip_stored(self, project: Project) -> None:
        stored = Task.objects.filter(project_id=project.pk)
        columns = ("pk", "created_at", "source_key", "title", "stored_lane")
        for task_id, created_at, source_key, title, lane in stored.values_list(*columns).iterator():
            key = key_in_files(task_id=task_id, created_at=created_at, source_key=source_key)
            if key in self.known:
                self.ids[key], self.known[key] = task_id, _Known(title, lane)
        self.new = [(record, task) for record, task in self.new if record.key not in self.ids]
        for record, task in self.new:
            if task.waiting != self._waits(record):  # a stored prerequisite has moved on from where the file has it
                task.waiting = not task.waiting
                task.derive()

    def _store_tasks(self, project: Project, progress: Progress) -> None:
        by_key = dict(project.workstreams.values_list("name_key", "pk"))
        by_name = {name: by_key.get(key_of(name)) for name in {record.workstream for record, _ in self.new}}
        for record, task in self.new:
            task.project_id, task.workstream_id = project.pk, by_name[record.workstream]
        fields = [field for field in Task._meta.concrete_fields if not field.primary_key]
        values = attrgetter(*(field.attname for field in fields))
        for count in insert_rows(connections[DEFAULT_DB_ALIAS], fields, (values(task) for _, task in self.new)):
            progress(count, len(self.new))
        self.ids.update(project.tasks.exclude(source_key="").values_list("source_key", "pk"))

    def _new_workstreams(self, project: Project) -> list[Workstream]:
        stored = set(Workstream.objects.filter(project_id=project.pk).values_list("name_key", flat=True))
        new: dict[str, Workstream] = {}
        for name in dict.fromkeys([*self.board.workstreams, *(record.workstream for record, _ in self.new)]):
            if name and (key := key_of(name)) not in stored:
                new.setdefault(key, Workstream(project_id=project.pk, name=name, name_key=key))
        return list(new.values())

    def _report_stuck(self) -> None:
        for record, task in self.new:
            for prerequisite in (self.known[key] for key in record.waits_on):
                if prerequisite.lane == Lane.DROPPED and task.held:
                    self.report.warn_stuck(record.place, f"{record.label} waits on {quoted(prerequisite.title)}.")

    def _dependencies(self) -> Iterator[Dependency]:
        for record, _ in self.new:
            for key in record.waits_on:
                yield Dependency(task_id=self.ids[record.key], prerequisite_id=self.ids[key])

    def _notes(self) -> Iterator[Note]:
        for record, task in self.new:
            for note in record.notes:
                at = note.at or task.updated_at
                yield Note(task_id=self.ids[record.key], by=note.by, author=note.author, text=note.text, at=at)

    def _questions(self) -> Iterator[Question]:
        for record, _ in self.new:
            if record.question:
                question = record.question.draft()
                question.task_id, question.asked_at = self.ids[record.key], record.question.asked_at or self.now
                yield question

    def _works(self) -> Iterator[Work]:
        for record, _ in self.new:
            if record.work:
                summary = dict(record.work)
                yield Work(task_id=self.ids[record.key], guess=summary.pop("guess"), summary=summary)
