"""A human and an agent at one task at once."""

import pytest

from maiterm.delivery.models import Message
from tasks_app.models import Question
from tests.factories import TabFactory


@pytest.fixture
def asked(agent):
    task = agent.add("Choose a scale", status="active")
    agent.update(task, ask={"text": "Spring or beam?"})
    return task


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
