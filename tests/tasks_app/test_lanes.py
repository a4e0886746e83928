from datetime import timedelta

import pytest

from tests.support.tasks import refusal


def test_new_work_starts_in_todo_and_is_the_callers(agent, board):
    task = board[agent.add()]
    assert (task["lane"], task["tab"]) == ("todo", agent.tab.pk)


@pytest.mark.parametrize("lane", ["backlog", "todo", "active", "blocked", "review", "done", "dropped"])
def test_an_agent_may_create_in_any_lane(agent, board, lane):
    assert board[agent.add(status=lane)]["lane"] == lane


@pytest.mark.parametrize(
    ("word", "lane"), [("In Progress", "active"), ("pending", "todo"), ("completed", "done"), ("To-do", "todo")]
)
def test_other_words_for_a_lane_are_read_as_meant(agent, board, word, lane):
    task = agent.add(status="review")
    agent.update(f"#{task}", status=word)
    assert board[task]["lane"] == lane


def test_a_human_adds_only_to_todo_active_or_parked(api, board, project):
    for lane in ("todo", "active", "backlog"):
        assert board[board.add(lane, lane=lane)]["lane"] == lane
    for lane in ("blocked", "review", "done", "dropped"):
        assert refusal(api.post(f"projects/{project.pk}/tasks/", {"title": "No", "lane": lane})) == (400, "invalid")


def test_the_steppers_walk_the_six_and_never_reach_dropped(api, board):
    task = board.add(lane="backlog")
    assert refusal(api.post(f"tasks/{task}/back/")) == (409, "end_of_flow")
    walked = [board.post(f"tasks/{task}/advance/")["lane"] for _ in range(5)]
    assert walked == ["todo", "active", "blocked", "review", "done"]
    assert "advance" not in board[task]["controls"]
    assert refusal(api.post(f"tasks/{task}/advance/")) == (409, "end_of_flow")
    assert board.post(f"tasks/{task}/back/")["lane"] == "review"


def test_dropped_is_reversible(agent, board):
    dragged, stepped = agent.create("Dragged", "Stepped", status="dropped")
    assert board.edit(dragged, lane="review")["lane"] == "review"
    assert board.post(f"tasks/{stepped}/back/")["lane"] == "todo"


def test_dropped_is_counted_apart_from_done(agent, board):
    agent.create("One", "Two", status="done")
    agent.add(status="dropped")
    counts = {each["lane"]: each["count"] for each in board.get("tasks/counts/")["lanes"]}
    assert (counts["done"], counts["dropped"]) == (2, 1)


def test_park_shelves_a_row_and_unpark_brings_it_to_todo(api, agent, board):
    task = agent.add(status="active")
    assert refusal(api.post(f"tasks/{task}/unpark/")) == (409, "not_parked")
    assert board.post(f"tasks/{task}/park/")["lane"] == "backlog"
    assert board.post(f"tasks/{task}/unpark/")["lane"] == "todo"


def test_backlog_is_exempt_from_every_in_flight_and_staleness_check(clock, agent, board):
    active, todo = agent.add("Active", status="active"), agent.add("Next")
    agent.add("Shelved", status="backlog")
    agent.add("Shelved and waiting", status="backlog", block_on=[todo])
    agent.add("Finished", status="done")
    assert board.ids(view="in_flight") == [active, todo]
    assert board.ids(view="stale") == []
    clock.shift(timedelta(days=1))
    assert board.ids(view="stale") == [active]
    clock.shift(timedelta(days=400))
    assert board.ids(view="stale") == [active, todo]
    assert [task["id"] for task in board.get("tasks/")["results"] if task["stale"]] == [active, todo]
    agent.update(active, note="Still on it")
    assert board.ids(view="stale") == [todo]


def test_priority_orders_rows_within_a_lane_everywhere(agent, board):
    low, usual, high = agent.add("Low", priority=4), agent.add("Usual"), agent.add("High", priority=0)
    active = agent.add("Active", status="active", priority=4)
    [group] = board.get(f"tabs/{agent.tab.pk}/panel/")["groups"]
    in_panel = [task["id"] for task in group["tasks"]]
    assert agent.ids() == agent.ids(ready=True) == board.ids() == in_panel == [active, high, usual, low]
    assert "0 (highest) to 4" in agent.cannot_update(low, priority=5)


def test_the_latest_finished_work_is_listed_first(clock, agent):
    first, second = agent.create("First", "Second")
    agent.update(first, status="done")
    clock.shift(timedelta(minutes=1))
    agent.update(second, status="done")
    assert agent.ids() == [second, first]
