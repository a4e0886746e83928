import pytest

from maiterm.common.errors import Refused
from maiterm.core.models import Tab
from maiterm.core.queries import tabs
from maiterm.core.queries.tokens import tab_of
from tests.factories import HostFactory, TabFactory, UserFactory, operator_of
from tests.support.clients import Agent, Api, HostEnd


def open_tab(host_end, folder="/srv/orchard", **more):
    return host_end.request("tab.open", folder=folder, **{"runtime": "demo", **more})


def test_worktrees_of_one_repository_share_a_project(host_end):
    first = open_tab(host_end, repository="/srv/orchard")
    second = open_tab(host_end, "/srv/orchard-fix", repository="/srv/orchard")
    assert first["project"] == second["project"]
    assert (first["project_name"], first["name"], second["name"]) == ("orchard", "demo", "demo-2")


def test_two_folders_of_one_name_are_two_projects(host_end):
    assert [open_tab(host_end, folder)["project_name"] for folder in ("/a/app", "/b/app")] == ["app", "app-2"]


def test_clones_of_one_remote_are_one_project(host_end, operator):
    here = open_tab(host_end, remote="git@forge.example:Team/orchard.git")
    there = open_tab(HostEnd(HostFactory(owner=operator)), "/home/b/o", remote="https://forge.example/team/orchard")
    assert here["project"] == there["project"]


def test_a_project_is_named_by_name_or_id_and_an_unknown_one_is_created(host_end):
    made = open_tab(host_end, project="Harvest")["project"]
    assert [open_tab(host_end, project=name)["project"] for name in ("harvest", str(made))] == [made, made]


def test_a_host_opens_no_tab_in_a_project_that_its_owner_is_not_in(project):
    with pytest.raises(Refused, match="not_a_member"):
        open_tab(HostEnd(HostFactory(owner=operator_of())), project=project.name)


def test_a_host_cannot_speak_for_another_hosts_tab(tab):
    with pytest.raises(Refused, match="not_found"):
        HostEnd(HostFactory()).request("tab.token", tab=tab.pk)


def test_resuming_a_known_session_takes_over_its_tab_unless_it_is_live(host_end, tab):
    with pytest.raises(Refused, match="session_live"):
        open_tab(host_end, session_id=tab.session_id)
    host_end.request("tab.exited", tab=tab.pk, quit=False)
    assert open_tab(host_end, session_id=tab.session_id)["tab"] == tab.pk


def test_a_session_picked_after_the_start_hands_the_new_agent_to_the_old_tab(host_end, tab):
    host_end.request("tab.exited", tab=tab.pk, quit=False)
    new = open_tab(host_end, project=tab.project.name)
    assert host_end.request("tab.session", tab=new["tab"], session_id=tab.session_id) == {"tab": tab.pk}
    assert tab_of(new["token"]) == tab
    assert list(Tab.objects.all()) == [tab]


def test_quitting_closes_the_tab_and_ends_its_token(host_end):
    opened = open_tab(host_end)
    assert host_end.request("tab.exited", tab=opened["tab"], quit=True)["closed"]
    assert tab_of(opened["token"]) is None
    assert host_end.section("tabs") == []


@pytest.mark.parametrize(("quit", "waited_on"), [(False, False), (True, True)])
def test_a_tab_stays_after_a_crash_or_while_something_waits_on_it(host_end, tab, monkeypatch, quit, waited_on):
    monkeypatch.setattr("maiterm.core.actions.tabs.KEEP_OPEN", [lambda tab: waited_on])
    assert not host_end.request("tab.exited", tab=tab.pk, quit=quit)["closed"]
    assert (tabs.current(tab).state, tabs.current(tab).agent) == ("open", "exited")


def test_a_launch_is_tried_once_however_often_it_is_asked_for(api, host_end, tab):
    api.post(f"tabs/{tab.pk}/reload/")
    api.post(f"tabs/{tab.pk}/reload/")
    (launch,) = host_end.section("launches")
    host_end.request("launch.claim", id=launch["id"])
    with pytest.raises(Refused, match="gone"):
        host_end.request("launch.claim", id=launch["id"])


def test_a_fork_is_a_new_tab_on_the_old_ones_session(api, host_end, tab):
    fork = api.post(f"tabs/{tab.pk}/fork/").json()
    (launch,) = host_end.section("launches")
    assert (fork["name"], launch["tab"], launch["source"]) == ("main-fork", fork["id"], tab.pk)


def test_a_runtime_that_cannot_fork_says_so(api, host_end, tab):
    host_end.request("tab.report", tab=tab.pk, can_fork=False)
    assert "demo cannot fork" in api.post(f"tabs/{tab.pk}/fork/").json()["message"]


def test_suspending_withdraws_a_launch_and_waking_asks_for_one(api, host_end, tab):
    api.post(f"tabs/{tab.pk}/reload/")
    assert api.post(f"tabs/{tab.pk}/suspend/").json()["controls"] == ["wake", "archive", "close"]
    assert host_end.section("launches") == []
    api.post(f"tabs/{tab.pk}/wake/")
    assert [launch["reason"] for launch in host_end.section("launches")] == ["wake"]


def test_only_an_archived_tab_can_be_deleted(api, tab):
    assert api.delete(f"tabs/{tab.pk}/").status_code == 409
    api.post(f"tabs/{tab.pk}/archive/")
    assert Agent(tab).refused("listTasks").startswith("tab_archived:")
    assert api.delete(f"tabs/{tab.pk}/").status_code == 204
    assert not Tab.objects.exists()


def test_only_the_hosts_owner_may_start_or_stop_its_tabs(tab):
    teammate = Api(operator_of(tab.project))
    assert teammate.get(f"tabs/{tab.pk}/").json()["controls"] == []
    assert teammate.post(f"tabs/{tab.pk}/reload/").status_code == 403
    assert Api(operator_of()).post(f"tabs/{tab.pk}/reload/").status_code == 404


def test_a_member_may_close_a_tab_whose_owner_has_left_the_project(project):
    owner = operator_of(project)
    tab = TabFactory(project=project, host=HostFactory(owner=owner))
    teammate, viewer = Api(operator_of(project)), UserFactory()
    viewer.projects.add(project)
    assert teammate.post(f"tabs/{tab.pk}/close/").status_code == 403
    owner.projects.clear()
    assert Api(viewer).post(f"tabs/{tab.pk}/close/").status_code == 403
    assert teammate.post(f"tabs/{tab.pk}/reload/").status_code == 403
    assert teammate.post(f"tabs/{tab.pk}/close/").json()["state"] == "closed"


def test_a_closed_tab_cannot_take_the_supervisors_place(api, tab):
    closed = TabFactory(project=tab.project, host=tab.host, state="closed")
    api.patch(f"tabs/{tab.pk}/", {"supervisor": True})
    assert api.patch(f"tabs/{closed.pk}/", {"supervisor": True}).json().get("code") == "tab_closed"
    assert api.get(f"tabs/{tab.pk}/").json()["supervisor"]


def test_an_operator_has_one_supervisor_at_a_time(api, tab):
    other = TabFactory(host=tab.host)
    for each in (tab, other):
        api.patch(f"tabs/{each.pk}/", {"supervisor": True})
    assert list(Tab.objects.filter(supervisor=True)) == [other]
