import csv
import io
import tempfile
from datetime import UTC
from pathlib import Path

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from maiterm.common.text import match_key, one_line
from maiterm.core.actors import SYSTEM
from tasks_app.inputs import clean_workstream, draft_question
from tasks_app.lanes import Lane
from tasks_app.models import Dependency, Note, Task, Workstream, key_of
from tasks_app.transfer.exporting import export_csv, export_json
from tasks_app.transfer.importing import Import
from tasks_app.transfer.recognise import read_board
from tasks_app.transfer.records import Report
from tests.factories import ProjectFactory

pytestmark = pytest.mark.django_db

AWKWARD = ["=1+1", "'=A1", "'", "-", "@x", '"', ",", ";", "\n", "\r\n", "\t", " ", "#1", "1.0", "n/a", "Title", "```"]
# Reading a file drops colour codes and stray byte-order marks on purpose.
characters = st.characters(codec="utf-8", exclude_characters="\x00\x1b\ufeff")
texts = st.lists(st.sampled_from(AWKWARD) | st.text(characters, max_size=5), max_size=4).map("".join)
lines = texts.map(one_line).filter(bool)
times = st.datetimes(timezones=st.just(UTC))
notes = st.builds(dict, by=st.sampled_from(Note.By.values), author=lines | st.just(""), text=lines, at=times)
questions = st.one_of(
    st.builds(dict, kind=st.just("action"), text=lines, command=texts),
    st.lists(lines, min_size=1, max_size=3, unique_by=match_key).map(
        lambda options: {"text": "Which?", "options": options, "recommended": options[-1]}
    ),
)
boards = st.lists(
    st.builds(
        dict,
        columns=st.builds(
            dict,
            title=lines,
            detail=texts,
            stored_lane=st.sampled_from(Lane.values),
            priority=st.none() | st.integers(0, 4),
            created_at=times,
            updated_at=times,
            moved_at=times,
        ),
        workstream=st.none() | lines.map(clean_workstream),
        waits_on=st.lists(st.integers(0, 5), max_size=3, unique=True),
        notes=st.lists(notes, max_size=2),
        question=st.none() | questions,
    ),
    max_size=6,
)


def build(board):
    project, tasks = ProjectFactory(), []
    for row in board:
        task = Task(project=project, **row["columns"])
        prerequisites = [tasks[index] for index in row["waits_on"] if index < len(tasks)]
        if name := row["workstream"]:
            task.workstream = project.workstreams.get_or_create(name_key=key_of(name), defaults={"name": name})[0]
        task.waiting = any(other.stored_lane != "done" for other in prerequisites)
        task.asking = bool(row["question"]) and task.stored_lane == "blocked"
        task.derive()
        task.save()
        Dependency.objects.bulk_create(Dependency(task=task, prerequisite=other) for other in prerequisites)
        Note.objects.bulk_create(Note(task=task, **note) for note in row["notes"])
        if task.asking:
            question = draft_question(**row["question"])
            question.task = task
            question.save()
        tasks.append(task)
    return project


def contents(project, detail=str):
    """Read from the tables, so that a field which the export forgets is missed."""
    tasks = list(project.tasks.order_by("pk"))
    not_carried = {"id", "project", "workstream", "detail", "imported", "source_key", "folded"}
    return [
        (
            {field.name: getattr(task, field.name) for field in Task._meta.fields if field.name not in not_carried},
            detail(task.detail),
            task.workstream and task.workstream.name,
            [tasks.index(edge.prerequisite) for edge in task.blockers.order_by("pk")],
            list(task.notes.order_by("pk").values_list("by", "author", "text", "at")),
            list(task.questions.values_list("kind", "text", "options", "recommended", "command", "asked_at")),
        )
        for task in tasks
    ]


def carry(export, source, target):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
        export(source, file)
        file.flush()
        report = Report()
        board = read_board(Path(file.name), report)
    Import(board, report).store(actor=SYSTEM, project=target, progress=lambda *_: None)
    return report


def as_a_cell_keeps_it(text):
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").strip()


@pytest.mark.parametrize(("export", "detail"), [(export_json, str), (export_csv, as_a_cell_keeps_it)])
@settings(max_examples=40)
@given(board=boards)
def test_an_export_imports_back_whole_and_adds_nothing_where_it_came_from(export, detail, board):
    with transaction.atomic():
        original, copy = build(board), ProjectFactory()
        expected = contents(original, detail)
        report = carry(export, original, copy)
        assert contents(copy, detail) == expected
        assert report.guessed == report.left_out == report.moved == {}
        carry(export, copy, original)
        assert contents(original, detail) == expected
        transaction.set_rollback(True)


def test_an_empty_workstream_travels_and_a_tab_does_not(project, tab):
    Workstream.objects.create(project=project, name="Later", name_key=key_of("Later"))
    task = Task(project=project, title="Mine", tab=tab, archived=True)
    task.derive()
    task.save()
    copy = ProjectFactory()
    report = carry(export_json, project, copy)
    assert (copy.workstreams.get().name, copy.tasks.get().tab) == ("Later", None)
    assert list(report.left_out) == ["The tab that held a task: imported tasks are unclaimed."]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"])
def test_no_cell_of_a_csv_export_starts_a_formula(project, formula):
    task = Task(project=project, title=formula, detail=formula)
    task.derive()
    task.save()
    out = io.StringIO(newline="")
    export_csv(project, out)
    [row] = csv.DictReader(io.StringIO(out.getvalue(), newline=""))
    assert row["title"] == row["detail"] == f"'{formula}"
