from io import StringIO

import pytest
from django.core.management import call_command

from maiterm.common.errors import Refused
from maiterm.core.models import Change, Project
from tasks_app.models import Dependency, Note, Task, Workstream

pytestmark = pytest.mark.django_db

REPORT = "Ship the weekly report"


def run(path, *options):
    out = StringIO()
    call_command("import_tasks", str(path), *(options or ["--project=orchard"]), stdout=out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("sample", "held"),
    [
        ("beads", {REPORT}),
        ("backlog-md", {REPORT}),
        ("task-master", {REPORT, "Store the rows", "Email invoices"}),
        ("checklist.md", set()),
        ("sheet.csv", {REPORT, "Maybe a mobile app"}),
    ],
)
def test_each_sample_is_stored_with_its_lanes_and_edges_and_only_once(read, samples, sample, held):
    run(samples / sample)
    again = run(samples / sample)
    stored = {
        task.title: (
            task.stored_lane,
            task.workstream.name if task.workstream else "",
            task.priority,
            [edge.prerequisite.title for edge in task.blockers.order_by("pk")],
        )
        for task in Task.objects.all()
    }
    assert stored == read(samples / sample).outline
    assert {task.title for task in Task.objects.all() if task.lane != task.stored_lane} == held
    assert Task.objects.count() == len(stored)
    assert "Imported 0 tasks" in again
    assert Change.objects.filter(kind="reset").count() == 1


def test_a_dry_run_reports_the_same_and_saves_nothing(samples):
    preview = run(samples / "beads", "--project=orchard", "--dry-run")
    assert not any(model.objects.exists() for model in (Project, Task, Change))
    assert f"“{REPORT}” waits on “Print labels by fax”. (" in preview
    real = run(samples / "beads")
    assert preview == real.replace("Imported", "Would import") + "This was a dry run: nothing was saved.\n"


def test_a_failure_half_way_leaves_nothing(samples, monkeypatch):
    def fail(*_, **__):
        raise Refused("disk_full", "The disk is full.")

    monkeypatch.setattr(Note.objects, "bulk_create", fail)
    with pytest.raises(Refused):
        run(samples / "beads")
    assert not any(model.objects.exists() for model in (Project, Task, Workstream, Dependency))


def test_a_file_that_has_grown_adds_its_new_tasks_and_leaves_edits_alone(save):
    run(save("a.csv", "Id,Title,Epic\n1,Schema,API\n"))
    Task.objects.update(title="Schema, renamed", stored_lane="done", lane="done")
    run(save("a.csv", "Id,Title,Epic,Depends on\n1,Schema,API,\n2,Importer,api,1\n"))
    old, new = Task.objects.order_by("pk")
    assert (old.title, old.lane) == ("Schema, renamed", "done")
    assert (new.lane, new.blockers.get().prerequisite, new.workstream) == ("todo", old, old.workstream)


def test_another_board_with_the_same_ids_is_not_taken_for_the_first(save):
    for title in ("Of one board", "Of another"):
        run(save("tasks.json", f'{{"master": {{"tasks": [{{"id": 1, "title": "{title}"}}]}}}}'))
    assert Task.objects.count() == 2


def test_the_default_project_is_that_of_the_current_folder(save, monkeypatch):
    path = save("vineyard/todo.md", "- [ ] Prune\n")
    monkeypatch.chdir(path.parent)
    run(path, "--project=")
    run(path, "--project=")
    assert Task.objects.get().project.name == "vineyard"


def test_a_large_import_writes_in_bulk(save, django_assert_max_num_queries):
    rows = "".join(f"{number},Task {number},Job {number % 7},{number + 1},A note\n" for number in range(1000))
    with django_assert_max_num_queries(150):
        run(save("a.csv", f"Id,Title,Epic,Depends on,Notes\n{rows}"))
    assert (Task.objects.count(), Dependency.objects.count(), Note.objects.count()) == (1000, 999, 1000)
