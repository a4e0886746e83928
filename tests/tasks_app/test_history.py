import json

import pytest

from maiterm.core.models import Change


@pytest.fixture
def records(client, operator):
    client.force_login(operator)
    return client


def history(board, task):
    return board.get(f"tasks/{task}/history/")["results"]


def test_each_change_is_kept_with_who_made_it_and_both_values(agent, peer, board):
    task, first = agent.create("Oil the press", "Buy linseed")
    agent.update(task, detail="Use linseed", status="active", note="Started")
    agent.update(task, note="A note changes no field")
    board.edit(task, title="Oil both presses", workstream="Cider", priority=1, tab=peer.tab.pk)
    peer.update(task, ask={"text": "Which oil?"})
    board.edit(task, block_on=[first])
    assert [(entry["by"], entry["changed"]) for entry in history(board, task)] == [
        ("human:operator", {"blockers": [[], [first]]}),
        ("agent:peer", {"lane": ["active", "blocked"], "question": [None, "Which oil?"]}),
        (
            "human:operator",
            {
                "title": ["Oil the press", "Oil both presses"],
                "workstream": [None, "Cider"],
                "priority": [None, 1],
                "tab": [agent.tab.pk, peer.tab.pk],
            },
        ),
        ("agent:main", {"detail": ["", "Use linseed"], "lane": ["todo", "active"]}),
        ("agent:main", {}),
    ]
    assert history(board, task)[2]["words"][1:] == [
        "Priority: none → P1",
        "Workstream: none → “Cider”",
        "Assignee: main → peer",
    ]


def test_a_long_text_is_kept_from_where_it_differs_and_no_entry_is_large(agent, board):
    start = "All the same. " * 2000
    task = agent.add(detail=f"{start}Pears{'.' * 30_000}")
    agent.update(task, detail=f"{start}Plums{'.' * 30_000}")
    [entry, _] = history(board, task)
    old, new = entry["changed"]["detail"]
    assert ("Pears" in old, "Plums" in new, old[0], old[-1]) == (True, True, "…", "…")
    assert "Plums" in entry["words"][0]
    assert len(json.dumps(Change.objects.latest("pk").data)) < 9000


def test_records_shows_a_tasks_history_and_finds_it_by_title_or_number(agent, board, records):
    task, _ = agent.create("Oil the press", "Mend the ladder")
    board.edit(task, title="Grease the press")
    agent.update(task, status="review")

    def found(response):
        return {(change.kind, change.object_id) for change in response.context["cl"].result_list}, response.text

    subjects, page = found(records.get(f"/admin/tasks_app/task/{task}/history/", follow=True))
    assert subjects == {("task", task)}
    assert "Title: “Oil the press” → “Grease the press”" in page
    assert "Lane: To-do → Review" in page
    assert found(records.get("/admin/core/change/", {"q": "press grease"}))[0] == {("task", task)}
    board.delete(task)
    for search in (f"#{task}", "oil the"):
        assert found(records.get("/admin/core/change/", {"q": search}))[0] == {("task", task)}
