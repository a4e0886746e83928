"""Home, the Board and Weave leave out nothing that matters, and lead to no dead end."""

import re

import pytest

from approvals_app.kinds import KINDS, Kind
from approvals_app.queries.decisions import Decision, origin
from maiterm.console.pages import weave
from maiterm.core.actors import Actor
from maiterm.core.controls import Control, offer, part
from maiterm.core.models import Launch, Tab
from tasks_app.models import Workstream
from tests.factories import TabFactory, operator_of
from tests.support.clients import Agent


def section(html, name):
    return re.search(rf'<section class="box" id="{name}">.*?</section>', html, re.S)[0]


def drawn(html):
    return {int(found) for found in re.findall(r'data-task="(\d+)"', html)}


def arrows(html):
    return {(int(start), int(end)) for start, end in re.findall(r'data-ends="(\d+) (\d+)"', html)}


def test_restarting_from_home_tells_the_agent_to_carry_on_and_only_once(create, api, host_end):
    [task] = create({"title": "Prune @home", "status": "active"})
    Tab.objects.update(agent="exited")
    fix = api.get("tasks/unattended/").json()["results"][0]["fix"]
    assert "told to carry on" in api.post(fix["path"]).json()["told"]
    assert api.post(fix["path"]).json()["code"] == "not_stranded"
    Tab.objects.update(agent="busy")
    Launch.objects.update(state="done")
    assert api.post(fix["path"]).json()["code"] == "not_stranded"
    [told] = host_end.deliver()
    assert f"Carry on with task #{task}: Prune \\@home" in told
    assert Launch.objects.count() == 1


def test_home_shows_work_to_review_and_work_that_is_ready_however_much_is_active(visit, create):
    create(*({"title": f"Crate {number}", "status": "active"} for number in range(9)))
    create({"title": "Taste it", "status": "review"}, "Bottle it", {"title": "Sell it", "block_on": ["Bottle it"]})
    html = visit("/admin/")
    assert "Taste it" in section(html, "review")
    assert re.findall(r"(\w+) it<", section(html, "ready_to_start")) == ["Bottle"]


def test_home_shows_a_task_that_waits_on_an_archived_tab(visit, create, api, project, host):
    other = TabFactory(project=project, host=host, name="cellar")
    [first] = create("Rack it", by=Agent(other))
    create({"title": "Bottle it", "block_on": [str(first)]})
    api.post(f"tabs/{other.pk}/archive/")
    listed = section(visit("/admin/"), "unattended")
    assert "parked with archived tab cellar" in listed
    assert f'data-api="POST tabs/{other.pk}/restore/"' in listed
    assert "Remove the dependency" in section(visit("/admin/", operator_of(project)), "unattended")


def test_weave_draws_what_a_parked_prerequisite_waits_on(visit, create):
    first, parked, last = create(
        "First",
        {"title": "Parked", "status": "backlog", "block_on": ["First"]},
        {"title": "Last", "block_on": ["Parked"]},
    )
    assert arrows(visit("/admin/weave/")) == {(first, parked), (parked, last)}


def test_a_crowded_weave_draws_linked_work_first(visit, create, monkeypatch):
    monkeypatch.setattr(weave, "MOST_TASKS", 30)
    create(*({"title": f"Crate {number}", "status": "active"} for number in range(40)))
    chain = [{"title": f"Step {n}", "assign_to": "none", "block_on": [f"Step {n - 1}"][:n]} for n in range(14)]
    create(*chain)
    html = visit("/admin/weave/")
    assert (len(arrows(html)), len(drawn(html))) == (13, 14 + 24)
    assert "16 more open tasks" in html


@pytest.mark.parametrize("page", ["/admin/board/", "/admin/weave/"])
def test_a_workstream_filter_follows_a_renaming(visit, create, api, page):
    [vats] = create("Wash the vats", workstream="Cider")
    create("Mend the ladder")
    for name in ("Perry", "Scrumpy"):
        api.patch(f"workstreams/{Workstream.objects.get().pk}/", {"name": name})
    html = visit(page, workstream="Cider")
    assert drawn(html) == {vats}
    assert 'data-key="Scrumpy" selected' in html


def test_a_task_that_was_just_added_is_on_the_board_whatever_hides_it(visit, create):
    *_, last = create(*(f"Crate {number}" for number in range(30)))
    html = visit("/admin/board/", added=last)
    assert (last in drawn(html), "does not match" in html) == (True, False)
    html = visit("/admin/board/", added=last, search="pears", view="stale")
    assert (drawn(html), "does not match" in html) == ({last}, True)


def test_an_archived_tabs_page_lists_what_delete_would_destroy(visit, create, api, tab):
    create("Rack the cider", {"title": "Pick the pears", "status": "done"})
    api.post(f"tabs/{tab.pk}/archive/")
    listed = section(visit(f"/admin/tabs/{tab.pk}/"), "archived")
    assert all(words in listed for words in ("Rack the cider", "Pick the pears", "Delete destroys them all"))


def test_the_tab_page_names_the_switch_that_is_off(visit, api, tab):
    api.patch("preferences/", {"overlord": False})
    assert "Overlord is off in Preferences" in visit(f"/admin/tabs/{tab.pk}/")
    api.patch("preferences/", {"follow_ups": False})
    assert "Follow-ups are off in Preferences" in visit(f"/admin/tabs/{tab.pk}/")


def test_a_new_fork_is_starting_until_its_launch_fails(api, tab, host_end):
    fork = api.post(f"tabs/{tab.pk}/fork/").json()["id"]
    host_end.request("tab.report", tab=fork, agent="exited")
    assert api.get(f"tabs/{fork}/").json()["status"] == "starting"
    host_end.request("launch.done", id=Launch.objects.get().pk, ok=False, detail="No such program.")
    assert api.get(f"tabs/{fork}/").json()["status"] == "exited"


def test_no_refusal_that_a_page_shows_names_an_argument_or_a_version(api, create, tab):
    [task] = create("Oil the press")
    refusals = [
        api.patch(f"tasks/{task}/", {"block_on": [task]}),
        api.patch(f"tasks/{task}/", {"title": "Stale", "version": 9}),
        api.post(f"tabs/{tab.pk}/follow-ups/", {"prompt": "Look", "in_minutes": 0}),
    ]
    for refusal in refusals:
        assert not re.search("_|version", refusal.json()["message"])


def test_a_kind_and_a_control_that_no_template_knows_are_drawn(visit, tab, monkeypatch):
    water = Control("water", "Water it", "PATCH tabs/{id}/", [], asks="name", hint="Its new name")

    def rows(user, tab_id):
        words = {"title": "A tree is thirsty", "text": "It <b>droops</b>.", "parts": part("fine", "No rain.")}
        actions = offer([water], Actor.human(user), tab, tab.pk)
        return [Decision(kind="thirst", id=1, at=tab.created_at, **words, **origin(tab), **actions)]

    monkeypatch.setitem(KINDS, "thirst", Kind("thirst", rows, set))
    monkeypatch.setattr("maiterm.core.api.tabs.TAB_CONTROLS", [water])
    button = f'data-api="PATCH tabs/{tab.pk}/" data-asks="name"'
    html = visit("/admin/decisions/")
    assert all(words in html for words in ("It &lt;b&gt;droops", "No rain.", 'placeholder="Its new name"', button))
    assert button in visit(f"/admin/tabs/{tab.pk}/")
