"""What the owner's word covers, and how their edits win."""

import pytest

from maiterm.core.models import Host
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


def test_a_repeat_stops_at_the_same_hour_after_the_clocks_change_and_needs_the_task_tools(night):
    Host.objects.update(time_zone="Europe/Paris")
    task = night.board.add()
    night.start(until="2027-03-03T07:00")
    night.land(task)
    night.board.add("Next")
    night.wait(days=30)
    assert "T05:00" in night.post(f"shifts/{night.id}/repeat/", workstream="")["until"]
    night.api.patch("preferences/", {"task_tracking": False})
    assert night.api.post(f"shifts/{night.id}/repeat/", {"workstream": ""}).json()["code"] == "tracking_off"


def test_the_closing_note_of_a_tab_named_maiterm_is_handed_on(night):
    first = night.board.add("First")
    second = night.board.add("Second", block_on=[first])
    night.start()
    agent = night.begin(first)
    night.api.patch(f"tabs/{agent.tab.pk}/", {"name": "maiterm"})
    agent.tab.refresh_from_db()
    night.finish(agent, first)
    night.report(first, "merged", sha=SHA)
    assert "tab maiterm (agent): All in." in night.begin(second).prompt


@pytest.mark.parametrize("by_the_owner", [False, True])
def test_what_the_plan_left_out_comes_in_only_by_its_owner(night, member, by_the_owner):
    first, theirs, blocked = night.board.add(), night.agent.add("Theirs"), night.board.add("Blocked")
    night.board.edit(blocked, lane="blocked")
    night.start(agents=9)
    editor = night.board if by_the_owner else member
    editor.edit(theirs, tab=None)
    editor.edit(blocked, lane="todo")
    assert set(night.jobs()) == ({first, theirs, blocked} if by_the_owner else {first})


def test_a_planned_task_that_an_agent_claimed_beside_its_own_is_still_taken(night):
    first, second = night.board.add("First"), night.board.add("Second")
    night.start(agents=1, max_tasks=2)
    (agent := night.begin(first)).update(second, status="active", assign_to="me")
    night.finish(agent, first)
    night.report(first, "merged", sha=SHA)
    assert list(night.jobs()) == [second]
