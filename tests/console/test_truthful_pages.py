"""Home, the Board and Weave leave out nothing that matters, and lead to no dead end."""

import re

import pytest

from maiterm.console.pages import weave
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
