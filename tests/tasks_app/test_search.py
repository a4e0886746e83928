from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tasks_app import text_index
from tasks_app.models import Task
from tests.factories import TabFactory, operator_of
from tests.support.tasks import Worker


@pytest.mark.parametrize(
    ("title", "search", "found"),
    [
        ("Ship to Zürich", "zurich", True),
        ("Ship to Zurich", "ZÜRICH", True),
        ("Ship to Zu\u0308rich", "Zürich", True),
        ("Straße in Łódź", "strasse lodz", True),
        ("Позвонить Ивану", "ПОЗВОНИТЬ", True),
        ("позвонить", "Позвонить", True),
        ("ガスを止める", "カス", False),
        ("Oil the press", '"the press" oil', True),
        ("Oil the press", "“oil  the”", True),
        ("Press the oil", '"the press"', False),
        ("Oil the press", '"oil pre', True),
    ],
)
def test_search_takes_phrases_and_ignores_case_and_accents(agent, board, title, search, found):
    agent.update(task := agent.add("Déjà vu"), title=title)
    assert agent.ids(search=search) == board.ids(search=search) == [task] * found


def test_tasks_stored_before_accents_were_folded_are_found(agent):
    task = agent.add("Ship it", detail="To Zürich")
    Task.objects.update(folded=None)
    import_module("tasks_app.migrations.0002_folded_text").fill(apps, None)
    assert agent.ids(search="zurich") == [task]


@pytest.mark.parametrize("most", [0, 500])
def test_any_part_of_a_word_is_found_through_edits_however_many_match(agent, monkeypatch, most):
    monkeypatch.setattr(text_index, "MOST_CANDIDATES", most)
    kept, gone = agent.create("Fix a*b OR (c)", "Fix the press")
    agent.update(kept, detail="In setup_py: 100%")
    agent.call("deleteTasks", ids=[gone])
    assert [agent.ids(search=each) for each in ("fix", "a*b", "OR (c)", "tup_p", "00%", "b")] == [[kept]] * 6
    assert agent.ids(search="press") == agent.ids(search="set_p") == []


def test_the_index_is_made_again_once_a_migration_has_dropped_its_upkeep(agent):
    triggers = [f"DROP TRIGGER task_text_{when}" for when in ("added", "changed", "removed")]
    with connection.cursor() as cursor:
        for statement in triggers if connection.vendor == "sqlite" else ["DROP INDEX task_text"]:
            cursor.execute(statement)
        task = agent.add("Oil the press")
        assert agent.ids(search="press") == [task]
        connection.check_constraints()
        text_index.make(using="default")
        cursor.execute(text_index._IS_WHOLE[connection.vendor])
        assert cursor.fetchone()
    assert agent.ids(search="press") == [task]


@pytest.mark.parametrize("asked", [{}, {"ready": True}, {"status": "todo"}, {"scope": "tab"}])
def test_a_search_with_a_few_matches_reads_no_other_task(agent, asked):
    found = agent.create(*(f"Feed quokka {number}" for number in range(20)))
    agent.add("Oil the press")
    with CaptureQueriesContext(connection) as queries:
        assert agent.ids(search="quokka", **asked) == found
    if connection.vendor == "sqlite":  # PostgreSQL's planner goes by its statistics
        searches = [query["sql"] for query in queries if "%quokka%" in query["sql"]]
        plans = [step for sql in searches for *_, step in connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}")]
        reads = [step for step in plans if step.startswith(("SCAN", "SEARCH"))]
        assert reads
        assert [step for step in reads if "rowid=?" not in step] == []


def test_the_admins_list_finds_by_text_or_workstream_in_its_own_order_and_projects(agent, client, project):
    oil, _, wipe = agent.create("Oil the press", "Mend the ladder", "Wipe the press")
    agent.update(bottles := agent.add("Order bottles"), workstream="Pressing day")
    Worker(TabFactory()).add("Oil the press next door")
    client.force_login(operator_of(project))

    def found(**asked):
        return [task.pk for task in client.get("/admin/tasks_app/task/", asked).context["cl"].result_list]

    assert found(q="the press") == [wipe, oil]
    assert found(q="the press", o="2") == [oil, wipe]
    assert found(q="press") == [bottles, wipe, oil]
    assert found(q=" ") == found(q='"') == found()
    agent.update(oil, status="active")
    assert found(q="press", lane__exact="active") == [oil]
