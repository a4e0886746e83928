"""A project's tasks as plain rows, in the order in which they were made."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import TextIO

from django.db import connection, transaction
from django.utils import timezone

from maiterm.core.models import Project
from tasks_app.models import Dependency, Note, Question, Task, Work, Workstream
from tasks_app.transfer import writers
from tasks_app.transfer.writers import Row


def export_json(project: Project, out: TextIO) -> None:
    with _one_instant(), closing(_rows(project)) as rows:
        names = list(Workstream.objects.filter(project=project).order_by("pk").values_list("name", flat=True))
        writers.write_json(out, project=project.name, at=timezone.now(), workstreams=names, tasks=rows)


def export_csv(project: Project, out: TextIO) -> None:
    with _one_instant(), closing(_rows(project)) as rows:
        writers.write_csv(out, tasks=rows)


def key_in_files(*, task_id: int, created_at: datetime, source_key: str) -> str:
    """What a task is known by in an export. The time sets it apart from that id in another installation."""
    return source_key or f"maiterm:{task_id}:{created_at:%Y%m%dT%H%M%S.%f}"


@contextmanager
def _one_instant() -> Iterator[None]:
    """Read one snapshot and hold up no writer, however slowly the output is taken."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def _rows(project: Project) -> Generator[Row, None, None]:
    """Close it when the output fails half way, or its cursor outlives the connection."""
    prerequisites, notes, questions = _prerequisites(project), _notes(project), _questions(project)
    works = _works(project)
    columns = ("pk", "title", "detail", "stored_lane", "lane", "priority", "workstream__name", "tab__name")
    tasks = Task.objects.filter(project=project).order_by("pk")
    for task in tasks.values(*columns, "created_at", "updated_at", "moved_at", "source_key").iterator():
        task_id = task["pk"]
        yield {
            "id": task_id,
            "title": task["title"],
            "detail": task["detail"],
            "lane": task["stored_lane"],
            "shown_lane": task["lane"],
            "workstream": task["workstream__name"],
            "priority": task["priority"],
            "depends_on": prerequisites.get(task_id, []),
            "tab": task["tab__name"],
            "notes": notes.get(task_id, []),
            "question": questions.get(task_id),
            "work": works.get(task_id),
            "created_at": task["created_at"],
            "updated_at": task["updated_at"],
            "moved_at": task["moved_at"],
            "source_key": key_in_files(task_id=task_id, created_at=task["created_at"], source_key=task["source_key"]),
        }


def _prerequisites(project: Project) -> dict[int, list[int]]:
    edges = Dependency.objects.filter(task__project=project, prerequisite__isnull=False).order_by("pk")
    found = defaultdict(list)
    for task_id, prerequisite_id in edges.values_list("task_id", "prerequisite_id"):
        found[task_id].append(prerequisite_id)
    return found


def _notes(project: Project) -> dict[int, list[Row]]:
    found = defaultdict(list)
    for note in Note.objects.filter(task__project=project).order_by("pk").iterator():
        found[note.task_id].append({"by": note.by, "author": note.author, "text": note.text, "at": note.at})
    return found


def _works(project: Project) -> dict[int, Row]:
    found = Work.objects.filter(task__project=project).values_list("pk", "summary", "guess")
    return {
        task_id: {name: value for name, value in summary.items() if name != "stamp"} | {"guess": guess}
        for task_id, summary, guess in found
        if summary
    }


def _questions(project: Project) -> dict[int, Row]:
    return {
        question.task_id: {
            "kind": question.kind,
            "text": question.text,
            "options": question.options,
            "recommended": None if question.recommended is None else question.options[question.recommended],
            "command": question.command,
            "asked_at": question.asked_at,
        }
        for question in Question.objects.filter(task__project=project, state=Question.State.OPEN)
    }
