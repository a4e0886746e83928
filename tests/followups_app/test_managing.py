import pytest

from maiterm.core.models import Change
from tests.factories import UserFactory, operator_of
from tests.support.clients import Api
from tests.support.follow_ups import SCRIPT


def test_each_row_leads_with_what_it_waits_for_and_a_script_that_asks_comes_first(desk):
    desk.schedule(in_minutes=16)
    desk.watch("true", name="CI", deadline_minutes=64)
    desk.due()
    desk.schedule(script=SCRIPT)
    desk.wait(minutes=3)
    rows = desk.rows()
    assert [row["waits_for"] for row in rows] == [
        f"waiting for approval of script “{SCRIPT}”",
        "due 3m ago",
        "in 12m",
        "waiting for script “CI” to pass, for at most 1h more",
    ]
    assert [row["approval"] for row in rows] == [desk.cards()[0]["id"], None, None, None]


def test_a_row_says_who_added_it(desk):
    desk.schedule(in_minutes=1)
    desk.post(f"tabs/{desk.tab.pk}/follow-ups/", prompt=" Look at CI\n", in_minutes=2)
    assert [(row["added_by"], row["by_human"], row["prompt"]) for row in desk.rows()] == [
        ("the agent", False, "Check the deploy"),
        ("operator", True, " Look at CI\n"),
    ]


def test_a_row_that_is_due_says_what_holds_it(desk):
    follow_up = desk.due()
    desk.host.request("message.held", id=desk.host.section("messages")[0]["id"], reason="draft")
    assert desk.row(follow_up)["held_by"] == "there is a draft in the input box"


@pytest.mark.parametrize(
    "body",
    [
        {"prompt": "x"},
        {"prompt": "", "in_minutes": 5},
        {"prompt": "x", "in_minutes": 0},
        {"prompt": "x", "in_minutes": "nan"},
        {"prompt": "x", "in_minutes": 5, "script": "true"},
    ],
)
def test_scheduling_one_yourself_takes_a_prompt_and_minutes_in_range(desk, body):
    assert desk.api.post(f"tabs/{desk.tab.pk}/follow-ups/", body).status_code == 400


def test_send_now_sends_one_copy_early_however_often_it_is_clicked(desk):
    follow_up = desk.schedule("First.\n\nSecond.")
    assert [desk.post(f"follow-ups/{follow_up}/send/")["state"] for _ in range(2)] == ["due", "due"]
    [offer] = desk.host.section("messages")
    claim = desk.host.request("message.claim", id=offer["id"], attempt=offer["attempt"])
    assert "The user sent it early.\nFirst.\n\nSecond.\n" in claim["text"]
    assert desk.post(f"follow-ups/{follow_up}/send/")["state"] == "sending"
    desk.host.request("message.received", tab=desk.tab.pk, references=[claim["reference"]])
    assert desk.api.post(f"follow-ups/{follow_up}/send/").json()["code"] == "cannot_send"
    desk.wait(hours=1)
    assert desk.host.deliver() == []


def test_send_now_passes_the_same_checks_as_the_schedule(desk):
    follow_up = desk.schedule()
    desk.prefer(follow_ups=False)
    assert desk.post(f"follow-ups/{follow_up}/send/")["held_by"] == "follow-ups are off"
    assert desk.host.deliver() == []


def test_send_now_on_a_script_runs_nothing_and_says_that_it_did_not_pass(desk):
    desk.post(f"follow-ups/{desk.schedule(script=SCRIPT, name='export')}/send/")
    assert "The user sent it without waiting for script “export” to pass." in desk.host.deliver()[0]
    assert (desk.cards(), desk.host.section("runs")) == ([], [])


def test_an_unconfirmed_one_is_typed_again_only_on_send_now(desk):
    follow_up = desk.due()
    [offer] = desk.host.section("messages")
    desk.host.request("message.claim", id=offer["id"], attempt=1)
    desk.host.request("message.unconfirmed", id=offer["id"], attempt=1, detail="It is in the input box.")
    desk.wait(hours=1)
    assert desk.host.deliver() == []
    assert [(row["state"], row["outcome"]) for row in desk.rows()] == [("unconfirmed", "It is in the input box.")]
    desk.post(f"follow-ups/{follow_up}/send/")
    assert len(desk.host.deliver()) == 1


def test_finished_ones_leave_the_list_but_can_be_asked_for(desk):
    follow_up = desk.due()
    desk.host.deliver()
    assert desk.rows() == []
    [row] = desk.get(f"tabs/{desk.tab.pk}/follow-ups/?state=delivered")["results"]
    assert (row["id"], row["controls"]) == (follow_up, [])


def test_the_badge_shows_waiting_due_approval_and_off(desk):
    assert desk.badge() is None
    desk.schedule(in_minutes=12)
    assert desk.badge() == {
        "state": "waiting",
        "count": 1,
        "next_due_at": "2027-03-02T12:12:00+00:00",
        "text": "In 12m: Check the deploy",
    }
    desk.due("Look at CI")
    assert (desk.badge()["state"], desk.badge()["text"]) == ("due", "Due 0s ago: Look at CI (1 more)")
    desk.schedule(script=SCRIPT)
    assert (desk.badge()["state"], desk.get(f"tabs/{desk.tab.pk}/")["waiting_scripts"]) == ("approval", 1)
    desk.prefer(follow_ups=False)
    assert (desk.badge()["state"], desk.badge()["count"]) == ("off", 3)


def test_every_step_is_in_the_log_under_its_tab(desk):
    desk.watch()
    desk.run("passed")
    steps = Change.objects.filter(data__tab=desk.tab.pk).exclude(kind="message").order_by("cursor")
    assert [(step.kind, step.action, step.by) for step in steps] == [
        ("follow_up", "scheduled", "agent:main"),
        ("script_approval", "asked", "agent:main"),
        ("script_approval", "allowed", "human:operator"),
        ("follow_up", "checked", "host:laptop"),
        ("follow_up", "fired", "host:laptop"),
    ]


def test_only_the_hosts_owner_may_have_text_typed_there(desk):
    follow_up, teammate = desk.schedule(), Api(operator_of(desk.tab.project))
    assert desk.row(follow_up)["controls"] == ["send", "remove"]
    assert teammate.get(f"follow-ups/{follow_up}/").json()["controls"] == []
    assert teammate.post(f"follow-ups/{follow_up}/send/").status_code == 403
    assert teammate.post(f"tabs/{desk.tab.pk}/follow-ups/", {"prompt": "x", "in_minutes": 1}).status_code == 403
    assert teammate.delete(f"follow-ups/{follow_up}/").status_code == 403


def test_view_only_staff_change_nothing_and_outsiders_see_nothing(desk):
    follow_up, viewer = desk.schedule(), UserFactory()
    viewer.projects.add(desk.tab.project)
    assert Api(viewer).get(f"follow-ups/{follow_up}/").json()["controls"] == []
    assert Api(viewer).delete(f"follow-ups/{follow_up}/").status_code == 403
    outsider = Api(operator_of())
    for path in (f"follow-ups/{follow_up}/", f"follow-ups/{follow_up}/runs/", f"tabs/{desk.tab.pk}/follow-ups/"):
        assert outsider.get(path).status_code == 404


def test_the_log_names_the_follow_up_at_each_state_that_its_message_gives_it(desk):
    follow_up = desk.schedule(in_minutes=1)
    desk.wait(seconds=57)
    desk.wait(seconds=3)
    desk.host.deliver()
    steps = Change.objects.filter(kind="follow_up", object_id=follow_up).order_by("cursor")
    assert [step.data["state"] for step in steps] == ["waiting", "waiting", "due", "sending", "delivered"]
