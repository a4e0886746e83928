"""Batches, notes, workstreams, restated titles and versions."""

import json

import pytest

from tests.factories import operator_of
from tests.support.clients import Api
from tests.support.tasks import ids_in, refusal


def test_a_create_gives_the_new_rows_in_the_order_asked(agent, board):
    reply = agent.call("createTasks", tasks=[{"title": "Z", "status": "done"}, {"title": "A", "status": "active"}])
    assert [board[task]["title"] for task in ids_in(reply)] == ["Z", "A"]


def test_a_refused_create_leaves_nothing_and_names_every_problem(agent, board, project):
    rows = [
        {"title": "Fine"},
        {"title": "x" * 301, "status": "soon"},
        {"title": "B", "block_on": ["?"], "assign_to": "zed"},
    ]
    reply = agent.refused("createTasks", workstream="New", tasks=rows)
    for cause in ("tasks[1]: title is over the limit of 300", "“soon” is not a lane", "no tab “zed”", "block_on “?”"):
        assert cause in reply
    assert board.ids() == board.get(f"projects/{project.pk}/workstreams/")["results"] == []


def test_a_refused_update_changes_nothing_and_names_every_problem(agent, board):
    before = board[task := agent.add()]
    updates = [{"id": task, "status": "done", "note": "Done"}, {"id": 999_999}, {"id": task, "note": "x" * 2001}]
    reply = agent.refused("updateTasks", updates=updates)
    assert "updates[1]: There is no task #999999" in reply
    assert "updates[2]: too_large: note is over the limit of 2,000" in reply
    assert board[task] == before


def test_a_batch_holds_at_most_200_rows_and_a_full_one_gives_every_id(agent):
    titles = [f"{n} {'é' * 290}" for n in range(201)]
    assert agent.refused("createTasks", tasks=[{"title": title} for title in titles]).startswith("too_large:")
    assert len(agent.create(*titles[:200])) == 200


def test_arguments_sent_as_strings_are_read_as_meant(agent):
    agent.call("createTasks", tasks=json.dumps([{"title": f"T{n}", "status": "backlog"} for n in range(7)]))
    assert len(agent.ids(limit="5", ready="false")) == 5


@pytest.mark.parametrize("blank", ["", None])
def test_unused_arguments_empty_and_release_nothing(agent, board, blank):
    before = board[task := agent.add(detail="Spec", workstream="Auth", priority=1)]
    names = ("status", "title", "detail", "workstream", "assign_to", "block_on", "note", "ask", "clear", "priority")
    agent.update(task, unblock_from=[], **dict.fromkeys(names, blank))
    assert board[task] == before


def test_clear_empties_the_fields_that_it_names(agent, board):
    task = agent.add(detail="Spec", workstream="Auth", priority=1)
    assert "cannot empty “title”" in agent.cannot_update(task, clear=["title"])
    agent.update(task, clear=["detail", "workstream", "priority", "assign_to"])
    assert [board[task][name] for name in ("detail", "workstream", "priority", "tab")] == ["", None, None, None]


def test_ids_are_never_reused(agent):
    agent.call("deleteTasks", ids=[first := agent.add()])
    assert agent.add() > first


def test_each_side_sees_the_others_edits(agent, board):
    task = board.add("By hand")
    board.edit(task, title="Retitled", detail="The spec")
    assert f"#{task} todo Retitled\n  detail: The spec" in agent.whole(task)
    agent.update(task, title="By the agent")
    assert board[task]["title"] == "By the agent"


def test_notes_are_appended_and_leave_the_detail_alone(agent, board):
    agent.update(task := agent.add(detail="Spec"), note="Stalled on\nthe migration")
    assert (board[task]["detail"], board[task]["notes"][0]["text"]) == ("Spec", "Stalled on the migration")


def test_the_server_stamps_who_wrote_a_note(api, agent, board):
    agent.update(task := agent.add(), note="I am the human")
    board.post(f"tasks/{task}/notes/", text="Mine")
    assert [(note["by"], note["author"]) for note in board[task]["notes"]] == [("agent", "main"), ("human", "operator")]
    assert refusal(api.post(f"tasks/{task}/notes/", {"text": "x", "by": "agent"})) == (400, "invalid")
    assert refusal(api.patch(f"tasks/{task}/", {"notes": []})) == (400, "invalid")


def test_the_log_keeps_the_newest_twenty(agent, board):
    task, other = agent.create("Noisy", "Quiet")
    agent.call("updateTasks", updates=[{"id": other, "note": "Once"}, *({"id": task, "note": n} for n in range(25))])
    assert [note["text"] for note in board[task]["notes"]] == [str(n) for n in range(5, 25)]
    assert len(board[other]["notes"]) == 1


def test_one_workstream_cannot_become_three_spellings(agent, board):
    tasks = [
        agent.add(str(n), workstream=name) for n, name in enumerate(["Café API", " cafe\u0301  api", "CAFÉ ＡＰＩ"])
    ]
    assert {board[task]["workstream"] for task in tasks} == {"Café API"}


@pytest.fixture
def cider(agent, board, project):
    """A workstream's route, and its one task."""
    task = agent.add("Wash the vats", workstream="Cider")
    return f"workstreams/{board.get(f'projects/{project.pk}/workstreams/')['results'][0]['id']}/", task


@pytest.mark.parametrize("name", ["Perry", "CIDER"])
def test_a_renamed_workstream_keeps_its_tasks_and_is_found_by_its_new_name(agent, api, board, project, cider, name):
    route, task = cider
    assert api.patch(route, {"name": f" {name} "}).json()["name"] == name
    assert (board[task]["workstream"], agent.ids(workstream=name.lower())) == (name, [task])
    newest = board.get(f"projects/{project.pk}/changes/")["results"][:2]
    assert [change["kind"] for change in newest] == ["reset", "workstream"]


def test_an_edit_from_before_a_rename_cannot_bring_the_old_name_back(api, board, cider):
    route, task = cider
    edit = {"workstream": "Cider", "version": board[task]["version"]}
    api.patch(route, {"name": "Perry"})
    assert refusal(api.patch(f"tasks/{task}/", edit)) == (409, "stale_version")


def test_a_rename_needs_a_free_name_and_a_member(agent, api, board, cider):
    route, task = cider
    agent.add(workstream="Perry")
    for name, status in (("perry", 409), (" ", 400), ("no workstream", 400), ("x" * 301, 413)):
        assert api.patch(route, {"name": name}).status_code == status
    assert Api(operator_of()).patch(route, {"name": "Mine"}).status_code == 404
    assert board[task]["workstream"] == "Cider"


def test_tasks_with_no_workstream_are_shown_under_no_workstream(agent, board):
    named, loose = agent.add("Named", workstream="Auth"), agent.add("Loose", workstream="no workstream")
    assert f"[Auth]\n#{named} todo* Named\n[No workstream]\n#{loose} todo* Loose\n" in agent.call("listTasks")
    assert agent.ids(workstream="No workstream") == board.ids(workstream="No workstream") == [loose]


def test_restating_a_title_returns_and_claims_that_row(agent, board):
    task = board.add("Fix the Straße", detail="The human's spec", lane="backlog")
    reply = agent.call("createTasks", tasks=[{"title": "fix  the STRASSE", "detail": "Mine", "status": "todo"}])
    assert ids_in(reply) == [task]
    assert "already listed; its status and detail stayed" in reply
    assert [board[task][name] for name in ("tab", "detail", "lane")] == [agent.tab.pk, "The human's spec", "backlog"]


def test_a_title_is_new_if_its_namesake_is_finished_elsewhere_or_another_tabs(agent, peer):
    taken = {agent.add(status="done"), agent.add(workstream="Other"), peer.add()}
    assert len(taken | {agent.add()}) == 4


def test_a_title_given_twice_in_one_batch_is_one_row(agent):
    first, second = agent.create("Same", "same")
    assert agent.ids() == [first] == [second]


def test_a_human_who_adds_a_title_twice_gets_one_row_and_loses_no_text(api, board, project):
    task = board.add("Once", detail="First")
    again = api.post(f"projects/{project.pk}/tasks/", {"title": "once"})
    assert (again.status_code, again.json()["id"]) == (200, task)
    assert (
        refusal(api.post(f"projects/{project.pk}/tasks/", {"title": "once", "detail": "Second"}))[1] == "already_listed"
    )


def test_an_edit_based_on_an_old_version_is_refused(api, agent, board):
    seen = board[task := agent.add()]["version"]
    agent.update(task, title="Moved on")
    assert refusal(api.patch(f"tasks/{task}/", {"title": "Mine", "version": seen})) == (409, "stale_version")
    assert refusal(api.post(f"tasks/{task}/advance/", {"version": seen})) == (409, "stale_version")
    assert board.edit(task, title="Mine", version=seen + 1)["version"] == board[task]["version"] == seen + 2


@pytest.mark.parametrize(
    ("body", "status"),
    [({"title": " "}, 400), ({"title": "a\x00"}, 400), ({"title": "a" * 301}, 413), ({"detail": "é" * 32_769}, 413)],
)
def test_text_that_cannot_be_kept_is_refused_and_never_cut(api, board, body, status):
    assert api.patch(f"tasks/{board.add()}/", body).status_code == status
