import re
from datetime import timedelta
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from maiterm.console import swimlanes
from maiterm.core.models import Tab
from tests.factories import ProjectFactory, TabFactory, UserFactory, operator_of
from tests.support.clients import Agent

PAGES = ["/admin/", "/admin/board/", "/admin/decisions/", "/admin/weave/", "/admin/preferences/"]


def cards(html):
    return [int(found) for found in re.findall(r'<article class="card[^>]* data-task="(\d+)"', html)]


def calls(html):
    """The REST calls that a page's buttons and forms would make."""
    return re.findall(r'data-api="([^"]+)"', html)


def link_to(html, words):
    return unescape(re.search(rf'href="(\?[^"]+)"[^>]*>{words}</a>', html)[1])


@pytest.fixture
def busy(agent, create, tab):
    """A question, a held task, a waiting script and a follow-up. Gives every page that shows some of it."""
    asked, _ = create("Choose a scale", {"title": "Order it", "block_on": ["Choose a scale"]})
    agent.call("updateTasks", updates=[{"id": asked, "ask": {"kind": "decision", "text": "Which?", "options": ["A"]}}])
    agent.call("createFollowUp", prompt="Import it", script="test -e export.csv", name="Wait for the export")
    agent.call("createFollowUp", prompt="Check the deploy", in_minutes=20)
    return [*PAGES, f"/admin/tabs/{tab.pk}/", f"/admin/board/?task={asked}"]


def test_a_visitor_is_sent_to_sign_in(client, busy):
    for page in busy:
        assert client.get(page).url.startswith("/admin/login/")
    assert "maiterm open" in client.get("/admin/login/").content.decode()


def test_an_empty_installation_shows_how_to_start_an_agent(visit):
    assert "maiterm run claude" in visit("/admin/")
    assert all("<h1>" in visit(page) for page in PAGES)


def test_view_only_staff_see_the_work_and_no_control(visit, busy, project):
    viewer = UserFactory()
    viewer.projects.add(project)
    for page in busy:
        html = visit(page, viewer)
        assert 'draggable="true"' not in html
        # The forms that show a value are still there, disabled.
        assert [call for call in calls(html) if not call.startswith("PATCH")] == []
        assert not re.search(r"<button[^>]* data-api", html)
    assert "Which?" in visit("/admin/decisions/", viewer)
    assert '<fieldset class="facts" disabled>' in visit(busy[-1], viewer)


def test_a_member_sees_nothing_of_another_project(visit, busy, tab):
    outsider = operator_of(ProjectFactory())
    visit(f"/admin/tabs/{tab.pk}/", outsider, status=404)
    for page in [
        *PAGES,
        busy[-1],
        f"/admin/board/?project={tab.project_id}",
        f"/admin/weave/?project={tab.project_id}",
    ]:
        assert not re.search("orchard|Choose a scale|Which|export|laptop", visit(page, outsider)), page


def test_a_member_is_offered_nothing_that_would_type_or_run_on_anothers_host(visit, busy, project):
    member = operator_of(project)
    offered = " ".join(call for page in busy for call in calls(visit(page, member)))
    assert "PATCH tasks/" in offered
    assert not re.search("answer|allow|decline|send|start|reload|close", offered)


@pytest.mark.parametrize("junk", ["", "x", "-1", "9" * 30, "\0", "é" * 400, "%_\\"], ids=range(7))
def test_a_mangled_query_still_gives_the_page(visit, busy, junk):
    names = ["task", "project", "tab", "search", "workstream", "view", "cards", "moved", "unfold", "dock"]
    for page in busy[:-1]:
        assert "<h1>" in visit(page, **dict.fromkeys(names, junk))


def test_one_notice_covers_every_waiting_script_on_every_page(visit, busy, agent):
    agent.call("createFollowUp", prompt="Look", script="exit 1", name="Another")
    for page in [*busy, "/admin/core/tab/"]:
        assert visit(page).count("Allow 2 watch scripts?") == 1


def test_the_script_card_is_the_same_in_all_three_places(clock, visit, busy, tab):
    html = visit("/admin/decisions/") + visit(f"/admin/tabs/{tab.pk}/")
    found = re.findall(r'<article class="box decision script.*?</article>', html, re.S)
    assert len(found) == 3
    assert len(set(found)) == 1
    assert "<code>test -e export.csv</code>" in found[0]


def test_the_board_orders_a_lane_by_priority(visit, create):
    usual, low, urgent = create("Usual", {"title": "Low", "priority": 4}, {"title": "Urgent", "priority": 0})
    html = visit("/admin/board/")
    assert cards(html) == [urgent, usual, low]
    assert ">P0</span>" in html


def test_the_boards_filters_narrow_it(visit, create, tab, host):
    [press] = create("Oil the press", workstream="Cider")
    [ladder] = create({"title": "Mend the ladder", "assign_to": "none"})
    [bees] = create("Feed the bees", by=Agent(other := TabFactory(host=host)))
    assert sorted(cards(visit("/admin/board/"))) == [press, ladder, bees]
    assert cards(visit("/admin/board/", search="LADDER")) == [ladder]
    assert cards(visit("/admin/board/", workstream="Cider")) == [press]
    assert cards(visit("/admin/board/", tab="none")) == [ladder]
    assert cards(visit("/admin/board/", tab=tab.pk)) == [press]
    assert cards(visit("/admin/board/", project=other.project_id)) == [bees]
    assert "No task matches" in visit("/admin/board/", search="pears")


def test_a_long_lane_says_what_it_leaves_out_and_loads_it_on_demand(visit, create):
    ids = create(*(f"Crate {number}" for number in range(45)))
    html = visit("/admin/board/")
    assert cards(html) == ids[:20]
    assert cards(visit("/admin/board/" + link_to(html, "25 more"))) == ids
    assert ids[-1] in cards(visit("/admin/board/", moved=ids[-1]))


def test_further_workstreams_load_on_demand(visit, create, monkeypatch):
    monkeypatch.setattr(swimlanes, "CARDS", 2)
    ids = [create("Plan", workstream=name)[0] for name in "ABC"]
    html = visit("/admin/board/")
    assert cards(html) == ids[:2]
    assert cards(visit("/admin/board/" + link_to(html, "1 more workstream"))) == ids


def test_no_page_asks_the_database_once_a_task(visit, busy, create):
    def count():
        with CaptureQueriesContext(connection) as queries:
            for page in busy:
                visit(page)
        return len(queries)

    create("First", {"title": "Second", "block_on": ["First"]}, workstream="Cider")  # the Board asks once a cell
    before = count()
    create(*({"title": f"Crate {number}", "block_on": ["First"]} for number in range(15)), "First", workstream="Cider")
    assert count() <= before


def test_home_lists_what_nothing_will_wake_with_a_verb_that_fixes_it(visit, create, agent, tab, api):
    fax, _ = create("Buy a fax", {"title": "Fax the labels", "block_on": ["Buy a fax"]})
    agent.call("updateTasks", updates=[{"id": fax, "status": "dropped"}])
    create({"title": "Stuck", "status": "blocked"}, {"title": "Orphan", "status": "active"})
    Tab.objects.filter(pk=tab.pk).update(agent="exited")
    fixes = re.findall(r'<button[^>]* data-api="(\w+) ([^"]+)" data-body="([^"]+)"', visit("/admin/"))
    assert len(fixes) == 3
    for method, path, body in fixes:
        assert api.generic(method, path, unescape(body), "application/json").status_code == 200
    assert "Nothing will wake these" not in visit("/admin/")


def test_home_shows_stale_work_and_a_host_that_went_away(clock, visit, create):
    create({"title": "Prune", "status": "active"}, {"title": "Some day", "status": "backlog"})
    assert "Gone stale" not in visit("/admin/")
    clock.shift(timedelta(days=8))
    html = visit("/admin/")
    assert "Gone stale" in html
    assert "Some day" not in html
    assert "last seen" in html


def test_the_panel_unfolds_the_rows_behind_a_count(visit, create, tab):
    [loose, _] = create({"title": "Loose end", "assign_to": "none"}, {"title": "Old news", "status": "done"})
    page = f"/admin/tabs/{tab.pk}/"
    html = visit(page)
    assert "Loose end" not in html
    html = visit(page + link_to(html, "1 unclaimed"))
    assert f"PATCH tasks/{loose}/" in calls(html)
    assert "Old news" not in html


def test_a_tab_offers_the_verbs_of_its_state_and_says_what_closing_loses(visit, tab, api):
    page = f"/admin/tabs/{tab.pk}/"
    assert 'data-confirm="The agent is stopped, its follow-ups are cancelled' in visit(page)
    api.post(f"tabs/{tab.pk}/archive/")
    assert [call for call in calls(visit(page)) if "tabs/" in call and "follow-ups" not in call] == [
        f"POST tabs/{tab.pk}/restore/",
        f"DELETE tabs/{tab.pk}/",
    ]


def test_weave_draws_a_task_right_of_what_it_waits_on_and_marks_a_dead_end(visit, create, agent):
    first, second, third, _ = create(
        "First",
        {"title": "Second", "block_on": ["First"]},
        {"title": "Third", "block_on": ["First", "Second"]},
        "Alone",
    )
    agent.call("updateTasks", updates=[{"id": first, "status": "dropped"}])
    html = visit("/admin/weave/")
    nodes = {int(pk): (int(x), int(y)) for pk, x, y in re.findall(r'"task-(\d+)" x="(\d+)" y="(\d+)"', html)}
    assert len(set(nodes.values())) == 4
    assert nodes[first][0] < nodes[second][0] < nodes[third][0]
    assert (html.count('class="edge stuck"'), html.count('class="edge"')) == (2, 1)


def test_a_refresh_leaves_a_message_for_the_page_that_it_is_meant_for(client, operator, tab):
    client.force_login(operator)
    client.post("/admin/core/tab/", {"action": "", "index": 0, "_selected_action": tab.pk})
    assert b"messagelist" not in client.get("/admin/core/tab/", headers={"X-Refresh": "1"}).content
    assert b"messagelist" in client.get("/admin/core/tab/").content
