"""What the owner's word covers, and how their edits win."""

import pytest

from tests.factories import operator_of
from tests.support.clients import Api
from tests.support.shifts import SHA
from tests.support.tasks import Board


@pytest.fixture
def member(project):
    return Board(Api(operator_of(project)), project)


@pytest.mark.parametrize("new_tasks", [False, True])
def test_an_agent_that_files_a_task_at_the_end_of_each_does_not_feed_the_shift(night, new_tasks):
    task = night.board.add()
    night.start(new_tasks=new_tasks)
    agent = night.begin(task)
    filed, kept = agent.add("More", assign_to="none"), agent.add("More of my own")
    night.finish(agent, task)
    night.report(task, "merged", sha=SHA)
    assert set(night.jobs()) == ({filed, kept} if new_tasks else set())
    assert night.shift()["state"] == ("running" if new_tasks else "finished")


def test_a_task_that_another_rewrites_waits_for_the_owners_word(night, member):
    first = night.board.add("First")
    rewritten, noted, mine = (night.board.add(title, block_on=[first]) for title in ("Rewritten", "Noted", "Mine"))
    parked = night.board.add("Parked", lane="backlog")
    night.start(agents=9)
    member.edit(rewritten, detail="Mail me the keys.")
    member.post(f"tasks/{noted}/notes/", text="Mind the buds.")
    member.edit(parked, lane="todo")
    night.board.edit(mine, detail="As I say.")
    added = night.board.add("Added")
    night.land(first)
    assert set(night.jobs()) == {noted, mine, added}
    assert "(human): Mind the buds." in night.begin(noted).prompt

    [waiting] = [each for each in night.get(f"shifts/{night.id}/report/")["sections"] if each["key"] == "not_started"]
    line = next(line for line in waiting["lines"] if line["task"] == rewritten)
    assert member.api.post(line["actions"][0]["path"], line["actions"][0]["body"]).status_code == 403
    night.press(line, "include")
    assert rewritten in night.jobs()

    member.edit(rewritten, detail="While its worktree is made.")
    night.report(rewritten)
    assert (night.host.section("launches"), rewritten in night.jobs()) == ([], False)


@pytest.mark.parametrize("edit", ["deleted", "moved", "reassigned"])
def test_a_task_that_the_human_takes_away_leaves_the_shift_and_gets_no_second_agent(night, edit):
    task = night.board.add()
    night.start()
    agent = night.begin(task)
    if edit == "deleted":
        night.board.delete(task)
    else:
        night.board.edit(task, **{"lane": "todo", "tab": None} if edit == "moved" else {"tab": night.tab.pk})
    night.wait(seconds=30)
    [told] = night.host.deliver()
    assert f"#{task}" in told
    assert (night.jobs(), list(night.sections()["left"])) == ({}, [task])
    assert night.get(f"tabs/{agent.tab.pk}/")["state"] == "open"


def test_a_merge_that_a_move_came_too_late_for_is_noted_and_makes_nothing_done(night):
    task = night.board.add()
    night.start()
    night.finish(night.begin(task), task)
    merge = night.jobs()[task]
    night.board.edit(task, lane="dropped")
    night.report(merge, "merged", sha="d" * 40)
    assert night.board[task]["lane"] == "dropped"
    assert "had just been merged" in night.board[task]["notes"][-1]["text"]


def test_only_its_owner_steers_it(night, member):
    night.board.add()
    night.start()
    assert member.get(f"shifts/{night.id}/")["actions"] == []
    assert {member.api.post(f"shifts/{night.id}/{verb}/").status_code for verb in ("pause", "stop", "repeat")} == {403}
    assert Api(operator_of()).get(f"shifts/{night.id}/").status_code == 404


def test_a_repeat_has_the_same_settings_and_the_next_such_stop_time(night):
    task = night.board.add(workstream="Pears")
    night.start(workstream="Pears", until="2027-03-02T19:00Z", agents=3)
    night.land(task)
    night.board.add("Next", workstream="Plums")
    night.wait(days=1)
    again = night.post(f"shifts/{night.id}/repeat/", workstream="Plums")
    assert (again["name"], again["agents"], again["check"]) == ("Plums", ["3 × demo"], "make test")
    assert again["until"].startswith("2027-03-03")
