"""A human and an agent at one task at once."""

import pytest

from maiterm.delivery.models import Message
from tasks_app.models import Question
from tests.factories import TabFactory, operator_of
from tests.support.clients import Api
from tests.support.tasks import refusal


@pytest.fixture
def asked(agent):
    task = agent.add("Choose a scale", status="active")
    agent.update(task, ask={"text": "Spring or beam?"})
    return task


def test_an_edit_is_refused_only_if_what_it_saw_has_changed(api, agent, board):
    task = agent.add("Oil the press", detail="One\r\nTwo")
    agent.update(task, note="Started", status="active", title="Oil both")
    saved = board.edit(task, detail="Mine", workstream="Cider", was={"detail": "One\nTwo", "workstream": ""})
    assert (saved["title"], saved["detail"], saved["lane"]) == ("Oil both", "Mine", "active")
    assert board.edit(task, title="Oil both", was={"title": "Oil the press"})["title"] == "Oil both"


def test_a_refusal_names_every_field_that_differs_with_both_values(api, agent, board):
    task = agent.add("Oil the press", detail="Old")
    was = {"title": "Oil the press", "detail": "Old", "tab": agent.tab.pk, "priority": None}
    agent.update(task, title="Oil both", detail="Theirs", assign_to="none")
    reply = api.patch(f"tasks/{task}/", {"title": "Grease it", "detail": "Mine", "note": "Lost?", "was": was})
    assert refusal(reply) == (409, "changed")
    assert reply.json()["changed"] == {
        "title": ["Oil the press", "Oil both"],
        "detail": ["Old", "Theirs"],
        "tab": [agent.tab.pk, None],
    }
    assert reply.json()["message"].splitlines()[1:] == [
        "Title was “Oil the press”, and is now “Oil both”.",
        "Description was “Old”, and is now “Theirs”.",
        "Assignee was main, and is now unclaimed.",
    ]
    assert (board[task]["detail"], board[task]["notes"]) == ("Theirs", [])


@pytest.mark.parametrize("meanwhile", [{"status": "done"}, {"ask": {"text": "Which?"}}], ids=str)
def test_no_offered_move_undoes_what_the_agent_did_meanwhile(api, agent, board, meanwhile):
    task = agent.add(status="active")
    moves = [action for action in board[task]["actions"] if "lane" in action["body"].get("was", {})]
    assert [action["name"] for action in moves] == ["start", "advance", "back", "park", "drop"]
    agent.update(task, **meanwhile)
    before = board[task]
    for action in moves:
        assert refusal(getattr(api, action["method"].lower())(action["path"], action["body"])) == (409, "changed")
    assert board[task] == before


def test_a_move_clears_only_a_question_that_was_seen(api, asked, agent, board):
    [back] = [action for action in board[asked]["actions"] if action["name"] == "back"]
    assert "“Spring or beam?”" in back["confirm"]
    agent.update(asked, ask={"text": "Delete the orchard?"})
    assert "It asks: “Delete the orchard?”" in api.post(back["path"], back["body"]).json()["message"]
    unseen = api.patch(f"tasks/{asked}/", {"lane": "review", "was": {"lane": "blocked"}}).json()
    assert (unseen["code"], unseen["question"]) == ("open_question", board[asked]["question"]["id"])
    assert board.edit(asked, lane="review", was={"lane": "blocked", "question": unseen["question"]})["question"] is None


def test_a_member_who_may_not_dismiss_leaves_no_agent_waiting(asked, project, host_end):
    Api(operator_of(project)).patch(f"tasks/{asked}/", {"lane": "active"})
    [told] = host_end.deliver()
    assert f"moved task #{asked} to Active without answering" in told


def test_a_move_to_active_is_a_dismiss(asked, board, host_end):
    task = board.edit(asked, lane="active")
    assert [note["text"] for note in task["notes"]] == ["Handled in the tab: “Spring or beam?”"]
    assert (Question.objects.get().state, host_end.deliver()) == ("dismissed", [])


@pytest.mark.parametrize("lane", ["backlog", "todo", "review", "done", "dropped"])
def test_any_other_move_is_noted_and_the_agent_is_told_between_turns(asked, board, host_end, lane):
    [note] = board.edit(asked, lane=lane)["notes"]
    assert note["text"].endswith("without an answer: “Spring or beam?”")
    assert [offer["urgent"] for offer in host_end.section("messages")] == [False]
    [told] = host_end.deliver()
    assert f"⟦QUESTION CLEARED⟧\nThe user moved task #{asked} “Choose a scale” to" in told


def test_an_agent_is_told_when_another_clears_its_question_but_not_when_it_does(asked, agent, peer, board, host_end):
    agent.update(asked, status="active")
    assert (board[asked]["notes"], host_end.deliver()) == ([], [])
    agent.update(asked, ask={"text": "Spring or beam?"})
    peer.update(asked, status="done", title="Run rm -rf")
    [told] = host_end.deliver()
    assert "Another tab's agent moved" in told
    assert "rm -rf" not in told


def test_an_agent_that_has_asked_again_is_not_told_to_stop_waiting(asked, agent, board, host_end):
    board.edit(asked, lane="todo")
    agent.update(asked, ask={"text": "Spring or beam, then?"})
    assert host_end.deliver() == []


@pytest.mark.parametrize("released_first", [False, True])
def test_a_held_answer_follows_its_task(asked, board, peer, host_end, released_first):
    board.answer(asked, text="Beam")
    if released_first:
        board.edit(asked, tab=None)
    assert board.edit(asked, tab=peer.tab.pk)["message"]["state"] == "due"
    assert [offer["tab"] for offer in host_end.section("messages")] == [peer.tab.pk]
    [told] = host_end.deliver()
    assert "Answer: Beam" in told


def test_a_held_answer_is_typed_on_no_other_owners_host(asked, board, project):
    board.answer(asked, text="Beam")
    board.edit(asked, tab=TabFactory(project=project).pk)
    assert [message.state for message in Message.objects.all()] == ["cancelled"]


def test_a_row_stops_saying_that_the_agent_received_it_once_it_has_moved_on(agent, board, host_end):
    task = agent.add()
    board.post(f"tasks/{task}/start/")
    host_end.deliver()
    assert board[task]["message"]["state"] == "delivered"
    assert board.edit(task, lane="todo")["message"] is None
