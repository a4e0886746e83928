"""The task panel, Do it, and work that nothing will wake."""

from datetime import timedelta

import pytest

from maiterm.core.models import Tab
from tasks_app import signals
from tests.factories import TabFactory, UserFactory, operator_of
from tests.support.clients import Api
from tests.support.tasks import Worker, refusal


def test_the_panel_shows_this_tabs_work_by_workstream_and_points_at_the_rest(agent, peer, board):
    auth, loose = agent.create("One", "Two", workstream="Auth"), agent.create("Loose")
    rest = {"unclaimed": board.add("Unclaimed"), "parked": agent.add("Parked", status="backlog")}
    rest |= {lane: agent.add(lane, status=lane) for lane in ("done", "dropped")}
    peer.create("Theirs", "Also theirs")
    peer.add("Their parked", status="backlog")
    panel = board.get(f"tabs/{agent.tab.pk}/panel/")
    groups = [(group["label"], group["count"], [task["id"] for task in group["tasks"]]) for group in panel["groups"]]
    assert groups == [("Auth", 2, auth), ("No workstream", 1, loose)]
    assert [count["label"] for count in panel["counts"]] == ["1 unclaimed", "1 parked", "1 done", "1 dropped"]
    for count in panel["counts"]:
        assert [task["id"] for task in board.get(count["url"])["results"]] == [rest[count["key"]]]
    assert panel["elsewhere"]["words"] == "2 tasks in flight on other tabs."
    assert [lane["label"] for lane in panel["add_lanes"]] == ["To-do", "Active", "Parked"]


def test_a_long_panel_says_where_the_rest_is(agent, board):
    agent.create(*map(str, range(200)))
    last = agent.add("Last")
    panel = board.get(f"tabs/{agent.tab.pk}/panel/")
    assert panel["groups"][0]["count"] == 201
    assert [task["id"] for task in board.get(panel["more"])["results"]] == [last]


def test_a_tab_carries_its_current_task(agent, peer, board):
    agent.add("Next")
    task = agent.add("Now", status="active")
    current = {tab["name"]: tab["task"] for tab in board.get("tabs/")["results"]}
    assert current == {"main": {"id": task, "title": "Now", "lane": "active"}, "peer": None}


def test_unassign_and_claim_change_the_owner_and_not_the_lane(agent, board):
    task = agent.add(status="review")
    released = board.edit(task, tab=None)
    assert (released["lane"], released["tab"], "claim" in released["controls"]) == ("review", None, True)
    assert board.edit(task, tab=agent.tab.pk)["tab_name"] == "main"


def test_do_it_moves_the_task_tells_the_agent_at_once_and_reports_each(agent, board, host_end):
    task = board.add("Fix @login", detail="The spec")
    told = board.post(f"tasks/{task}/start/", tab=agent.tab.pk)
    assert (told["task"]["lane"], told["task"]["tab"], told["message"]["state"]) == ("active", agent.tab.pk, "due")
    assert host_end.section("messages")[0]["urgent"]
    assert f"Start on task #{task} now: Fix \\@login\n\nThe spec" in host_end.deliver()[0]
    assert board[task]["message"]["state"] == "delivered"


@pytest.mark.parametrize(
    ("change", "why"), [({"agent": "exited"}, "has exited"), ({"state": "suspended"}, "suspended")]
)
def test_do_it_moves_the_task_even_when_the_agent_cannot_be_told(agent, board, change, why):
    task = agent.add()
    Tab.objects.filter(pk=agent.tab.pk).update(**change)
    told = board.post(f"tasks/{task}/start/")
    assert (told["task"]["lane"], told["message"]) == ("active", None)
    assert why in told["told"]


def test_do_it_clicked_twice_is_typed_once(agent, board, host_end):
    task = agent.add()
    for _ in range(2):
        board.post(f"tasks/{task}/start/")
    assert len(host_end.deliver()) == 1


@pytest.mark.parametrize("change", [{"lane": "dropped"}, {"tab": None}])
def test_a_do_it_that_is_no_longer_true_is_never_typed(agent, board, host_end, change):
    board.post(f"tasks/{(task := agent.add())}/start/")
    board.edit(task, **change)
    assert host_end.deliver() == []


def test_an_unconfirmed_do_it_is_typed_again_only_while_it_is_true(agent, board, host_end):
    message = board.post(f"tasks/{(task := agent.add())}/start/")["message"]["id"]
    host_end.request("message.claim", id=message, attempt=1)
    host_end.request("message.unconfirmed", id=message, attempt=1, detail="No receipt.")
    board.edit(task, lane="dropped")
    assert refusal(board.api.post(f"messages/{message}/resend/")) == (409, "task_moved")
    board.edit(task, lane="active")
    assert board.post(f"messages/{message}/resend/")["state"] == "due"


def test_a_null_detail_is_an_empty_one(board):
    assert (
        board.edit(board.add(detail="Old"), detail=None)["detail"]
        == board[board.add("New", detail=None)]["detail"]
        == ""
    )


def test_a_tab_with_no_terminal_gets_do_it_in_its_next_reply(project, host, board):
    client = Worker(TabFactory(project=project, host=host, runtime="", agent=""))
    board.post(f"tasks/{client.add()}/start/")
    assert ["⟦DO IT⟧" in client.call("listTasks") for _ in range(2)] == [True, False]


def test_only_the_owner_of_the_host_may_use_do_it(agent, board, project):
    task, teammate = agent.add(), Api(operator_of(project))
    assert "start" not in teammate.get(f"tasks/{task}/").json()["controls"]
    assert refusal(teammate.post(f"tasks/{task}/start/")) == (403, "not_your_host")
    assert board[task]["lane"] == "todo"


def test_view_only_staff_get_no_controls_and_change_nothing(agent, project):
    task, user = agent.add(), UserFactory()
    user.projects.add(project)
    viewer = Api(user)
    assert viewer.get(f"tasks/{task}/").json()["controls"] == []
    for response in (viewer.patch(f"tasks/{task}/", {"title": "x"}), viewer.delete(f"tasks/{task}/")):
        assert refusal(response) == (403, "view_only")


def unattended(board):
    return {each["task"]["id"]: each for each in board.get("tasks/unattended/")["results"]}


def test_work_that_nothing_will_wake_is_listed_with_a_fix_that_works(api, agent, peer, board):
    orphan, silent = peer.add("Orphan", status="active"), agent.add("Silent", status="blocked")
    stranded = agent.add("Stranded", block_on=[dropped := agent.add("Dropped", status="dropped")])
    agent.add("Shelved", status="backlog", block_on=[dropped])
    agent.add("Waiting", block_on=[agent.add("Alive", status="active")])
    agent.update(agent.add("Asking"), ask={"text": "Which?"})
    agent.update(agent.add("Explained"), status="blocked", note="The vendor is down")
    Tab.objects.filter(pk=peer.tab.pk).update(agent="exited")
    found = unattended(board)
    reasons = {orphan: "agent_exited", silent: "no_reason", stranded: "dropped_prerequisite"}
    assert {task: each["reason"] for task, each in found.items()} == reasons
    for fix in (each["fix"] for each in found.values()):
        assert getattr(api, fix["method"].lower())(fix["path"], fix["body"]).status_code == 200
    assert unattended(board) == {}


def test_an_exited_agent_with_a_follow_up_is_attended(agent, board, monkeypatch):
    agent.add(status="active")
    Tab.objects.update(agent="exited")
    monkeypatch.setattr(signals, "WILL_WAKE", [set])
    assert unattended(board) == {}


def test_an_old_note_does_not_explain_a_new_block(clock, agent, board):
    agent.update(task := agent.add(), note="Starting")
    clock.shift(timedelta(hours=1))
    agent.update(task, status="blocked")
    assert list(unattended(board)) == [task]
