import pytest

from tests.factories import operator_of
from tests.support.clients import Api


def test_an_agent_deletes_its_own_rows_unassigned_ones_and_finished_ones_of_any_tab(agent, peer, board):
    tasks = [agent.add(), board.add("Loose"), peer.add("Done", status="done"), peer.add("Dropped", status="dropped")]
    assert agent.call("deleteTasks", ids=tasks).startswith("Deleted 4 tasks")
    assert board.ids() == []


@pytest.mark.parametrize("lane", ["backlog", "todo", "review"])
def test_another_tabs_unfinished_work_is_refused_and_nothing_is_deleted(agent, peer, lane):
    tasks = [agent.add(status="active"), peer.add(status=lane)]
    assert agent.refused("deleteTasks", ids=tasks).startswith("not_yours:")
    assert agent.ids() == tasks


@pytest.mark.parametrize("lane", ["todo", "dropped"])
def test_a_task_that_unfinished_work_waits_on_goes_only_with_that_work(agent, lane):
    dependent = agent.add("Dependent", block_on=[first := agent.add(status=lane)])
    reply = agent.refused("deleteTasks", ids=[first])
    assert reply.startswith("still_needed:")
    assert f"waited on by #{dependent}" in reply
    agent.call("deleteTasks", ids=[first, dependent])
    assert agent.ids() == []


def test_a_done_prerequisite_can_go(agent):
    dependent = agent.add("Dependent", block_on=[first := agent.add(status="done")])
    agent.call("deleteTasks", ids=[first])
    assert agent.ids(ready=True) == [dependent]


def test_deleting_a_workstream_takes_every_row_and_then_the_workstream(agent):
    agent.create("One", "Two", workstream="Mistake")
    kept = agent.add(workstream="Real")
    assert "workstream “Mistake” and 2 tasks" in agent.call("deleteTasks", workstream="mistake")
    assert agent.ids() == [kept]
    assert "Workstreams: Real\n" in agent.call("listTasks")


def test_the_guards_hold_for_a_workstream_and_for_archived_rows(agent, peer, board):
    peer.add(workstream="Shared", block_on=[first := agent.add("First")])
    board.post(f"tabs/{peer.tab.pk}/archive/")
    assert agent.refused("deleteTasks", workstream="Shared").startswith("not_yours:")
    assert agent.refused("deleteTasks", ids=[first]).startswith("still_needed:")


@pytest.mark.parametrize("arguments", [{}, {"ids": []}, {"workstream": "No workstream"}])
def test_a_delete_that_names_nothing_is_refused(agent, arguments):
    agent.add()
    assert agent.refused("deleteTasks", **arguments).startswith("invalid:")


def test_the_owning_agent_is_told_between_turns_when_a_human_deletes_its_row(agent, board, host_end):
    board.delete(board.add("Unclaimed"))
    board.delete(task := agent.add("Not wanted"))
    assert [offer["urgent"] for offer in host_end.section("messages")] == [False]
    [typed] = host_end.deliver()
    assert f"The user deleted task #{task} “Not wanted”" in typed


def test_a_teammates_delete_is_told_without_words_that_they_could_have_written(agent, project, host_end):
    Api(operator_of(project)).delete(f"tasks/{(task := agent.add('Any words'))}/")
    assert f"deleted task #{task}. " in host_end.deliver()[0]


def test_deleting_a_task_takes_its_question(agent, board):
    agent.update(task := agent.add(), ask={"text": "Which?"})
    board.delete(task)
    assert board.get("questions/")["results"] == []
