from importlib import import_module

import pytest
from django.apps import apps

from tasks_app.models import Task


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
