"""An agent that ends a held task, or another tab's, is told so."""

from tests.factories import TabFactory
from tests.support.tasks import Worker


def notes(board, task):
    return [note["text"] for note in board[task]["notes"]]


def test_done_on_a_held_task_names_what_it_waits_on(agent, board):
    schema = agent.add("Schema")
    task = agent.add("Importer", block_on=[schema])
    assert f"#{task} is set to Done, though it still waits on #{schema} “Schema”." in agent.update(task, status="done")
    assert (board[task]["lane"], len(notes(board, task))) == ("done", 1)
    assert "though" not in agent.update(task, status="done")
    assert "still waits on" in agent.call("createTasks", tasks=[{"title": "X", "status": "done", "block_on": [schema]}])


def test_nothing_is_said_if_the_same_call_finishes_the_prerequisite(agent, board):
    schema = agent.add("Schema")
    task = agent.add("Importer", block_on=[schema])
    reply = agent.call("updateTasks", updates=[{"id": each, "status": "done"} for each in (task, schema)])
    assert "though" not in reply
    assert notes(board, task) == []


def test_ending_another_tabs_task_names_that_tab(agent, board):
    peer = Worker(TabFactory(project=agent.tab.project, host=agent.tab.host, name="peer"))
    for lane in ("Done", "Dropped"):
        task = peer.add(lane)
        assert f"set to {lane}, though it is tab peer's work. That tab was not told." in agent.update(task, status=lane)
        assert notes(board, task) == [f"Set to {lane}, though it is tab peer's work."]
