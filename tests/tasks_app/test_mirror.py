"""Claude Code's own task list, copied one way."""

import pytest

from maiterm.core.actions.preferences import set_preferences


@pytest.fixture
def report(host_end, tab):
    def report(*items, whole=False, session="one", tab=tab.pk):
        items = [dict(zip(("id", "status", "title"), item, strict=False)) for item in items]
        host_end.request("tab.todos", tab=tab, session_id=session, items=items, whole=whole)

    return report


def rows(board):
    return {task["title"]: task["lane"] for task in board.get("tasks/")["results"]}


def test_a_tab_that_never_uses_the_tools_shows_up_marked_imported(report, agent, board, host_end):
    report(("1", "pending", "Parse"))
    report(("1", "in_progress"))
    [task] = board.get("tasks/")["results"]
    assert (task["title"], task["lane"], task["imported"], task["tab"]) == ("Parse", "active", True, agent.tab.pk)
    assert "Parse [imported]" in agent.call("listTasks")
    report(("1", "in_progress", "Parse"))
    assert board[task["id"]] == task
    assert host_end.deliver() == []


def test_what_was_finished_before_it_was_seen_is_left_behind(report, board):
    report(("1", "completed", "History"), ("2", "pending", "Next"))
    assert rows(board) == {"Next": "todo"}


def test_a_list_that_vanishes_ends_as_done(report, board):
    report(("a", "pending", "One"), ("b", "in_progress", "Two"), whole=True)
    report(whole=True)
    assert rows(board) == {"One": "done", "Two": "done"}


def test_an_item_that_is_given_up_is_dropped_and_a_completed_one_stays_done(report, board):
    report(*((title, "pending", title) for title in ("Done", "Tidied", "Deleted", "Left", "Kept")))
    report(("Done", "completed"), ("Tidied", "completed"), ("Deleted", "deleted"))
    report(("Tidied", "deleted"))
    report(("Kept", "pending", "Kept"), whole=True)
    assert rows(board) == {"Done": "done", "Tidied": "done", "Deleted": "dropped", "Left": "dropped", "Kept": "todo"}


def test_it_never_overwrites_a_row_that_a_person_or_an_agent_edited(report, agent, board):
    report(("1", "pending", "One"), ("2", "pending", "Two"))
    one, two = board.ids()
    board.edit(one, title="The human's")
    agent.update(two, status="review")
    report(("1", "completed", "One"), ("2", "completed", "Two"))
    assert rows(board) == {"The human's": "todo", "Two": "review"}


def test_it_never_doubles_a_row_that_the_agent_also_filed(report, agent, board):
    agent.add("Filed first", workstream="Auth")
    report(("1", "in_progress", "filed first"), ("2", "pending", "Mirrored first"))
    second = agent.add("Mirrored first", workstream="Auth")
    assert rows(board) == {"Filed first": "todo", "Mirrored first": "todo"}
    assert (len(board.ids()), board[second]["workstream"]) == (2, "Auth")


def test_a_deleted_row_does_not_come_back(report, board):
    report(("1", "pending", "Unwanted"))
    board.delete(*board.ids())
    report(("1", "in_progress", "Unwanted"))
    assert board.ids() == []


def test_a_new_session_or_a_fork_doubles_nothing(report, board, tab):
    report(("1", "pending", "Parse"))
    report(("1", "completed", "Parse"), session="fork", tab=(fork := board.post(f"tabs/{tab.pk}/fork/")["id"]))
    report(("2", "pending", "Parse"), session="fork", tab=fork)
    report(("7", "in_progress", "Parse"), session="two")
    assert (len(board.ids()), rows(board)) == (1, {"Parse": "active"})


def test_an_overlong_item_is_shortened_and_marked(report, board):
    report(("1", "pending", "x" * 400))
    assert list(rows(board)) == ["x" * 299 + "…"]


def test_nothing_is_mirrored_while_task_tracking_is_off(report, board, operator):
    set_preferences(user=operator, task_tracking=False)
    report(("1", "pending", "Parse"))
    assert board.ids() == []
