"""A change to many rows at once ends as it would row by row."""

import pytest
from django.db import transaction

from followups_app.models import FollowUp
from maiterm.core.actions import lifecycle
from maiterm.core.actors import Actor
from maiterm.core.models import Change
from tasks_app.actions import agent, deleting, wholesale
from tasks_app.models import Dependency, Note, Question, Task, Work

LANES = ("todo", "active", "blocked", "review", "backlog", "done", "dropped")


@pytest.fixture
def crowded(tab):
    entries = [{"title": f"{lane} {number}", "status": lane} for lane in LANES for number in range(3)]
    ids = [each.task.pk for each in agent.create_tasks(tab=tab, entries=entries, workstream="Big").filed]
    agent.create_tasks(tab=tab, entries=[{"title": "Outside", "block_on": [str(ids[-4])], "assign_to": "none"}])
    updates = [
        {"id": ids[1], "block_on": [ids[0], ids[-4]], "note": "Noted."},
        {"id": ids[6], "ask": {"kind": "decision", "text": "Which?"}},
    ]
    agent.update_tasks(tab=tab, entries=updates)
    FollowUp.objects.create(tab=tab, prompt="Look.", trigger="task_done", task_id=ids[2])
    return tab


def stored():
    columns = ("id", "tab", "archived", "lane", "rank", "ready_for", "waiting", "asking")
    return [
        sorted(Task.objects.values_list(*columns)),
        list(Dependency.objects.order_by("pk").values()),
        *(list(model.objects.order_by("pk").values_list("task", "tab")) for model in (Question, Work, FollowUp)),
        list(FollowUp.objects.values_list("stage")),
        Note.objects.count(),
    ]


@pytest.mark.parametrize("verbs", ["archive", "archive restore", "close", "archive delete", "workstream"])
def test_it_ends_as_it_would_row_by_row(crowded, monkeypatch, verbs):
    def outcome(many):
        monkeypatch.setattr(wholesale, "MANY", many)
        with transaction.atomic():
            for verb in verbs.split():
                if verb == "workstream":
                    said = deleting.delete_tasks(tab=crowded, workstream="Big").ids
                else:
                    done = getattr(lifecycle, f"{verb}_tab")(actor=Actor.human(crowded.host.owner), tab=crowded)
                    said = done and done.agent_detail
            found = (said, stored()), Change.objects.filter(kind="reset").exists()
            transaction.set_rollback(True)
        return found

    (one_by_one, reset_before), (at_once, reset_after) = outcome(500), outcome(5)
    assert (at_once, reset_before, reset_after) == (one_by_one, False, True)
