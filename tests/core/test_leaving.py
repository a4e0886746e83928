"""Once someone is removed from a project, nothing passes between it and their machine."""

import pytest

from maiterm.core.actors import Actor
from maiterm.stack.actions.definitions import add_service
from maiterm.stack.actions.running import start_service
from tasks_app.models import Task
from tests.factories import HostFactory, TabFactory, operator_of
from tests.support.clients import Api
from tests.support.follow_ups import SCRIPT, Desk


@pytest.fixture
def desk(clock, project):
    return Desk(TabFactory(project=project, host=HostFactory(owner=operator_of(project))), clock)


def leave(desk):
    desk.tab.project.members.remove(desk.tab.host.owner)


def test_their_host_neither_reads_nor_writes_it(desk):
    desk.agent.add("The secret plan")
    leave(desk)
    assert "secret" not in desk.host.request("tab.briefing", tab=desk.tab.pk)["text"]
    item = {"id": "1", "title": "Planted", "status": "pending"}
    desk.host.request("tab.todos", tab=desk.tab.pk, session_id="s", items=[item], whole=True)
    assert Task.objects.count() == 1
    assert desk.get(f"tabs/{desk.tab.pk}/")["task"] is None


def test_their_follow_ups_and_scripts_hold_until_they_return(desk):
    desk.watch()
    desk.run("not_yet")
    follow_up = desk.schedule(in_minutes=1)
    leave(desk)
    desk.agent_exits()
    desk.wait(minutes=2)
    assert [desk.host.section(name) for name in ("messages", "runs", "launches")] == [[], [], []]
    member = Api(operator_of(desk.tab.project))
    assert "may no longer change this project" in member.get(f"follow-ups/{follow_up}/").json()["held_by"]
    desk.tab.project.members.add(desk.tab.host.owner)
    desk.wait(seconds=2)
    assert [len(desk.host.section(name)) for name in ("messages", "runs")] == [1, 1]


def test_their_host_stops_its_services(desk):
    owner = Actor.human(desk.tab.host.owner)
    web = add_service(actor=owner, project=desk.tab.project, host=desk.tab.host, name="web", command="x", folder="/")
    start_service(actor=owner, service=web)
    leave(desk)
    assert [row["state"] for row in desk.host.section("services")] == ["stopping"]


def test_they_can_still_revoke_a_script_and_close_their_tab(desk):
    desk.watch(SCRIPT)
    task = desk.agent.add()
    leave(desk)
    [approval] = desk.get("approved-scripts/")["results"]
    assert desk.post(f"script-approvals/{approval['id']}/revoke/")["state"] == "revoked"
    assert [tab["controls"] for tab in desk.get("tabs/")["results"]] == [["close"]]
    assert desk.do("close")["state"] == "closed"
    assert Task.objects.get(pk=task).tab is None
