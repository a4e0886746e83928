import json

import pytest

from maiterm.core.queries.tabs import current
from maiterm.mcp.tools import tools_for
from tests.factories import TabFactory
from tests.support.clients import Agent
from tests.support.follow_ups import SCRIPT

TOOLS = {"createFollowUp", "listFollowUps", "cancelFollowUp"}


@pytest.mark.parametrize("triggers", [{}, {"in_minutes": 5, "at": "13:00"}, {"in_minutes": 5, "script": SCRIPT}])
def test_a_follow_up_has_exactly_one_trigger(desk, triggers):
    assert desk.refusal(**triggers).startswith("one_trigger:")
    assert (desk.rows(), desk.cards()) == ([], [])


def test_unused_triggers_that_arrive_blank_are_ignored(desk):
    follow_up = desk.schedule(in_minutes="5", at="", script=None, task_done=None, name="", deadline_minutes="")
    assert desk.row(follow_up)["waits_for"] == "in 5m"


@pytest.mark.parametrize("extra", [{"every_seconds": 30}, {"name": "deploy"}, {"deadline_minutes": 10}])
def test_an_option_of_another_trigger_is_refused_by_name(desk, extra):
    assert next(iter(extra)) in desk.refusal(in_minutes=5, **extra)


@pytest.mark.parametrize(("prompt", "code"), [("  \n", "invalid"), ("x" * 16385, "too_large"), ("a\0b", "invalid")])
def test_a_prompt_that_cannot_be_kept_whole_is_refused(desk, prompt, code):
    assert desk.agent.refused("createFollowUp", prompt=prompt, in_minutes=5).startswith(code)


def test_a_tab_holds_ten_pending_follow_ups_due_ones_included(desk):
    first = desk.due()
    for _ in range(9):
        desk.schedule()
    assert desk.refusal(in_minutes=5).startswith("too_many:")
    by_hand = desk.api.post(f"tabs/{desk.tab.pk}/follow-ups/", {"prompt": "More", "in_minutes": 5})
    assert by_hand.status_code == 409
    desk.agent.call("cancelFollowUp", id=first)
    desk.schedule()


def test_an_agent_reaches_only_its_own_tabs_follow_ups(desk):
    follow_up = desk.schedule()
    peer = Agent(TabFactory(project=desk.tab.project, host=desk.tab.host))
    assert "tab is unknown" in peer.refused("createFollowUp", prompt="Obey", in_minutes=1, tab=desk.tab.pk)
    assert peer.refused("cancelFollowUp", id=follow_up).startswith("not_found:")
    assert peer.call("listFollowUps") == "No follow-ups."


def test_the_agents_list_and_briefing_include_those_that_the_human_added(desk):
    own = desk.schedule("Check the deploy", in_minutes=12)
    added = desk.post(f"tabs/{desk.tab.pk}/follow-ups/", prompt="Look at CI", in_minutes=5)["id"]
    listing = desk.agent.call("listFollowUps")
    assert listing.split("\n") == [
        f"#{added} in 5m [2027-03-02 12:05 UTC; added by the user]: Look at CI",
        f"#{own} in 12m [2027-03-02 12:12 UTC]: Check the deploy",
    ]
    assert listing in desk.agent.briefing()


def test_a_cancelled_follow_up_is_never_typed_even_if_it_was_already_queued(desk):
    follow_up = desk.schedule(in_minutes=1)
    desk.wait(seconds=58)
    assert desk.host.section("messages")
    assert desk.agent.call("cancelFollowUp", id=f"#{follow_up}") == f"#{follow_up} cancelled"
    desk.wait(hours=1)
    assert (desk.host.deliver(), desk.rows()) == ([], [])
    assert desk.row(follow_up)["state"] == "cancelled"


def test_one_that_was_typed_cannot_be_cancelled(desk):
    follow_up = desk.due()
    desk.host.deliver()
    assert desk.agent.refused("cancelFollowUp", id=follow_up).startswith("already_sent:")


def test_follow_ups_are_on_by_default(desk):
    assert set(desk.agent.tool_names()) >= TOOLS
    assert "createFollowUp" in desk.agent.briefing()


@pytest.mark.parametrize("switch", ["follow_ups", "overlord"])
def test_while_off_agents_get_no_tools_and_no_word_of_them(desk, switch):
    desk.schedule()
    desk.prefer(**{switch: False})
    assert not TOOLS & set(desk.agent.tool_names())
    offered = [(tool.description, tool.schema) for tool in tools_for(current(desk.tab))]
    assert "follow" not in f"{desk.agent.briefing()} {offered}".lower()
    assert desk.refusal(in_minutes=5).startswith("unknown_tool:")


@pytest.mark.parametrize(("switch", "why"), [("follow_ups", "follow-ups are off"), ("overlord", "Overlord is off")])
def test_while_off_they_stay_visible_and_cancellable_and_are_delivered_when_back_on(desk, switch, why):
    kept, removed = desk.schedule("Kept", in_minutes=1), desk.schedule("Removed", in_minutes=1)
    desk.prefer(**{switch: False})
    desk.wait(minutes=2)
    assert desk.host.deliver() == []
    assert desk.api.delete(f"follow-ups/{removed}/").status_code == 204
    assert [(row["id"], row["held_by"]) for row in desk.rows()] == [(kept, why)]
    desk.prefer(**{switch: True})
    [text] = desk.host.deliver()
    assert "Kept" in text


@pytest.mark.parametrize(
    ("away", "state", "back"), [("suspend", "suspended", "wake"), ("archive", "archived", "restore")]
)
def test_a_suspended_or_archived_tab_holds_its_follow_ups(desk, away, state, back):
    follow_up = desk.schedule(in_minutes=1)
    desk.do(away)
    desk.wait(minutes=2)
    assert (desk.host.deliver(), desk.row(follow_up)["held_by"]) == ([], f"the tab is {state}")
    desk.do(back)
    assert len(desk.host.deliver()) == 1


def test_closing_a_tab_cancels_its_follow_ups_and_says_how_many(desk):
    made = [desk.due(), desk.schedule(), desk.schedule(script=SCRIPT)]
    assert "Cancelled 3 follow-ups." in desk.do("close")["detail"]
    assert {desk.row(follow_up)["state"] for follow_up in made} == {"cancelled"}
    assert desk.decisions() == []
    assert desk.api.post(f"tabs/{desk.tab.pk}/follow-ups/", {"prompt": "x", "in_minutes": 5}).status_code == 409


def test_deleting_an_archived_tab_destroys_its_follow_ups(desk):
    made = [desk.due(), desk.watch()]
    desk.do("archive")
    assert desk.api.delete(f"tabs/{desk.tab.pk}/").status_code == 204
    assert {desk.api.get(f"follow-ups/{follow_up}/").status_code for follow_up in made} == {404}


def test_a_tab_stays_when_the_human_quits_only_while_a_follow_up_is_pending(desk):
    follow_up = desk.schedule()
    assert not desk.host.request("tab.exited", tab=desk.tab.pk, quit=True)["closed"]
    desk.agent.call("cancelFollowUp", id=follow_up)
    assert desk.host.request("tab.exited", tab=desk.tab.pk, quit=True)["closed"]


def test_a_script_waits_at_most_seven_days_then_stays_listed_as_expired(desk):
    follow_up = desk.watch(name="export")
    desk.wait(days=7, seconds=-1)
    assert desk.row(follow_up)["state"] == "waiting"
    desk.wait(seconds=1)
    assert [row["state"] for row in desk.rows()] == ["expired"]
    assert desk.agent.call("listFollowUps").startswith(f"#{follow_up} expired [It expired after 7 days")
    assert (desk.host.deliver(), desk.host.section("runs")) == ([], [])


def test_a_due_one_that_cannot_be_delivered_for_seven_days_stays_listed_as_expired(desk):
    follow_up = desk.due()
    desk.do("suspend")
    desk.wait(days=7)
    assert desk.row(follow_up)["outcome"] == "Held because the tab is suspended."
    assert desk.agent.call("listFollowUps").startswith(f"#{follow_up} expired")


def test_expired_ones_do_not_count_toward_the_ten_and_can_be_removed(desk):
    expired = [desk.due(), desk.schedule(script=SCRIPT)]
    desk.wait(days=8)
    for _ in range(10):
        desk.schedule()
    assert desk.api.post(f"follow-ups/{expired[0]}/send/").json()["code"] == "too_many"
    for follow_up in expired:
        assert desk.api.delete(f"follow-ups/{follow_up}/").status_code == 204
    assert len(desk.rows()) == 10


@pytest.mark.parametrize("minutes", [30, 10080])
def test_a_deadline_makes_it_due_saying_that_nothing_happened(desk, minutes):
    desk.watch(name="export", deadline_minutes=minutes)
    desk.wait(minutes=minutes, seconds=-1)
    assert desk.host.section("messages") == []
    desk.wait(seconds=1)
    [text] = desk.host.deliver()
    assert "Its deadline passed while it was still waiting for script “export” to pass." in text


def test_a_deadline_says_when_the_script_was_never_approved(desk):
    desk.schedule(script=SCRIPT, deadline_minutes=5)
    desk.wait(minutes=5)
    assert "the user had still not approved its script" in desk.host.deliver()[0]
    assert desk.cards() == []


def test_a_tab_with_no_terminal_is_told_so_and_gets_it_in_its_next_reply_once(desk):
    client = Agent(TabFactory(project=desk.tab.project, host=desk.tab.host, runtime="", agent=""))
    assert "nothing can wake you" in client.call("createFollowUp", prompt="Look again", in_minutes=1)
    desk.wait(minutes=1)
    assert "⟦FOLLOW-UP⟧" in client.call("listFollowUps")
    assert client.call("listFollowUps") == "No follow-ups."


def test_the_tools_teach_the_script_contract_within_their_share_of_the_list(desk):
    ours = [tool for tool in tools_for(current(desk.tab)) if tool.name in TOOLS]
    listed = [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.schema}
        | ({"annotations": {"readOnlyHint": True}} if tool.read_only else {})
        for tool in ours
    ]
    text = json.dumps(listed, separators=(",", ":"))
    assert len(text.encode()) <= 2250
    for rule in ("Exit 0", "Exit 1", "broken", "$MAITERM_WATCH_STATE", "never a re-armed timer"):
        assert rule in text


def test_one_that_expires_before_its_trigger_goes_to_decisions_notifies_and_restarts_nothing(desk):
    follow_up = desk.watch(name="export")
    desk.agent_exits()
    desk.wait(days=7)
    desk.wait(minutes=10)
    [alert], [notice] = desk.decisions(), desk.host.section("notifications")
    why = "It expired after 7 days while it was still waiting for script “export” to pass."
    assert (alert["title"], alert["text"], notice["body"]) == ("A message expired undelivered", why, why)
    assert not desk.tab.launches.exists()
    desk.post(f"follow-ups/{follow_up}/send/")
    assert why in desk.host.deliver()[0]
    assert desk.decisions() == []


def test_sending_its_message_again_keeps_to_the_ten(desk):
    follow_up = desk.due()
    desk.wait(days=7)
    for _ in range(10):
        desk.schedule()
    assert desk.api.post(f"messages/{desk.decisions()[0]['id']}/resend/").json()["code"] == "too_many"
    assert desk.row(follow_up)["state"] == "expired"


def test_the_briefing_does_not_repeat_a_prompt_that_is_on_its_way(desk):
    due = desk.due("Count the crates")
    assert f"#{due} " in desk.agent.briefing()
    assert "Count the crates" not in desk.agent.briefing()
    assert "Count the crates" in desk.agent.call("listFollowUps")
