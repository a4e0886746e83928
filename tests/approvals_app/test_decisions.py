import pytest

from approvals_app.jobs import prune_notifications
from approvals_app.models import Notification
from approvals_app.signals import notification_made
from tests.factories import HostFactory, TabFactory, operator_of
from tests.support.clients import Api, HostEnd
from tests.support.follow_ups import SCRIPT
from tests.support.tasks import Worker


@pytest.fixture
def peer(desk):
    return TabFactory(project=desk.tab.project, host=desk.tab.host, name="peer")


def ask(desk, title="Pick a database"):
    question = {"kind": "decision", "text": "Which one?", "options": ["SQLite", "PostgreSQL"]}
    desk.agent.update(desk.agent.add(title), ask=question)


def stall(desk):
    desk.due()
    desk.host.request("message.held", id=desk.host.section("messages")[0]["id"], reason="draft")
    desk.wait(minutes=4)


@pytest.fixture
def one_of_each(desk, peer):
    desk.schedule(script=SCRIPT, name="export")
    stall(desk)
    desk.wait(seconds=1)
    desk.agent.add("Write importer", assign_to="peer")
    desk.wait(seconds=1)
    ask(desk)


def notices(host_end):
    return [(row["title"], row["body"]) for row in host_end.section("notifications")]


@pytest.mark.usefixtures("one_of_each")
def test_decisions_holds_all_four_kinds_oldest_first_each_with_its_card(desk):
    script, alert, hand_off, question = found = desk.decisions()
    assert [(each["kind"], each["tab_name"], each["controls"]) for each in found] == [
        ("script", "main", ["allow", "decline"]),
        ("alert", "main", ["cancel", "dismiss"]),
        ("hand_off", "peer", ["start", "dismiss"]),
        ("question", "main", ["answer", "dismiss"]),
    ]
    assert script["script"]["script"] == SCRIPT
    assert alert["message"]["held_by"] == "there is a draft in the input box"
    assert hand_off["text"] == "Tab main handed “Write importer” to tab peer."
    assert question["question"]["options"] == ["SQLite", "PostgreSQL"]


@pytest.mark.usefixtures("one_of_each")
def test_decisions_can_be_narrowed_and_shows_an_outsider_nothing(desk, peer):
    assert [each["kind"] for each in desk.get(f"decisions/?tab={peer.pk}")["results"]] == ["hand_off"]
    assert len(desk.get(f"decisions/?project={peer.project_id}")["results"]) == 4
    assert desk.get(f"decisions/?project={peer.project_id + 1}")["results"] == []
    assert Api(operator_of()).get("decisions/").json()["results"] == []


@pytest.mark.usefixtures("one_of_each")
def test_answering_an_item_between_pages_skips_no_other(desk):
    first = desk.get("decisions/?limit=2")
    desk.answer("allow")
    second = desk.get(first["next"])
    assert ([each["kind"] for each in second["results"]], second["next"]) == (["hand_off", "question"], None)
    assert desk.api.get("decisions/?cursor=mine").status_code == 400


@pytest.mark.usefixtures("one_of_each")
def test_each_new_item_notifies_the_owners_desktop_once(desk):
    assert notices(desk.host) == [
        ("Allow a watch script?", "main"),
        ("A message is held up: main", "Not delivered yet: there is a draft in the input box."),
        ("A task was handed to another tab", "Tab main handed “Write importer” to tab peer."),
        ("Waiting on your decision: main", "Pick a database: Which one?"),
    ]
    for row in desk.host.section("notifications") * 2:
        assert row["url"].endswith("/admin/decisions/")
        desk.host.request("notification.shown", id=row["id"])
    desk.wait(hours=1)
    assert notices(desk.host) == []


def test_each_of_the_owners_hosts_shows_it_and_nobody_elses(desk):
    second, theirs = HostEnd(HostFactory(owner=desk.tab.host.owner)), HostEnd(HostFactory())
    ask(desk)
    desk.host.request("notification.shown", id=desk.host.section("notifications")[0]["id"])
    assert (len(notices(second)), notices(theirs)) == (1, [])


def test_several_waiting_scripts_share_one_notice(desk, peer):
    desk.schedule(script=SCRIPT)
    Worker(peer).call("createFollowUp", prompt="Import", script="true")
    [notice] = desk.host.section("notifications")
    assert (notice["key"], notice["body"]) == ("scripts", "main, peer (2 scripts)")
    desk.host.request("notification.shown", id=notice["id"])
    assert notices(desk.host) == []


def test_what_was_answered_before_it_was_shown_is_not_shown(desk):
    desk.watch()
    ask(desk)
    desk.post(f"questions/{desk.decisions()[0]['id']}/dismiss/")
    assert notices(desk.host) == []


def test_other_channels_hear_of_each_notification(desk):
    heard = []

    def hear(notification, **_):
        heard.append(notification)

    notification_made.connect(hear)
    ask(desk)
    notification_made.disconnect(hear)
    assert heard == [Notification.objects.get()]


def test_an_answered_question_shows_whether_the_agent_has_received_the_answer(desk):
    ask(desk)
    desk.post(f"questions/{desk.decisions()[0]['id']}/answer/", option=1)
    [answered] = desk.get("decisions/answered/")["results"]
    assert (answered["question"], answered["answer"], answered["received"]) == ("Which one?", "PostgreSQL", False)
    desk.host.deliver()
    [answered] = desk.get("decisions/answered/")["results"]
    assert (answered["received"], answered["progress"]) == (True, "The agent received it.")
    desk.wait(minutes=61)
    assert desk.get("decisions/answered/")["results"] == []


def test_a_hand_off_types_nothing_until_the_human_clicks_do_it(desk, peer):
    desk.agent.add("Write importer", assign_to="peer")
    assert desk.host.section("messages") == []
    [card] = desk.decisions()
    assert desk.post(f"hand-offs/{card['id']}/start/")["task"]["lane"] == "active"
    assert [offer["tab"] for offer in desk.host.section("messages")] == [peer.pk]
    assert desk.api.post(f"hand-offs/{card['id']}/start/").status_code == 404


def test_a_do_it_that_is_refused_leaves_the_card_up(desk, peer):
    desk.agent.add("Write importer", assign_to="peer", block_on=[desk.agent.add("Schema")])
    [card] = desk.decisions()
    assert card["controls"] == ["dismiss"]
    assert desk.api.post(f"hand-offs/{card['id']}/start/").status_code == 409
    assert desk.decisions() == [card]


def test_dismissing_a_hand_off_leaves_the_task_assigned(desk, peer):
    task = desk.agent.add("Write importer", assign_to="peer")
    desk.post(f"hand-offs/{desk.decisions()[0]['id']}/dismiss/")
    assert (desk.decisions(), desk.get(f"tasks/{task}/")["tab"], desk.host.deliver()) == ([], peer.pk, [])


@pytest.mark.parametrize("update", [{"status": "active"}, {"status": "done"}, {"assign_to": "none"}])
def test_a_hand_off_card_goes_when_the_task_is_taken_up_ends_or_moves_on(desk, peer, update):
    task = desk.agent.add("Write importer", assign_to="peer")
    desk.wait(seconds=1)
    Worker(peer).update(task, **update)
    assert desk.decisions() == []


def test_a_hand_off_card_does_not_come_back_when_the_task_stops_again(desk, peer):
    task = desk.agent.add("Write importer", assign_to="peer")
    desk.wait(seconds=1)
    Worker(peer).update(task, status="active")
    Worker(peer).update(task, ask={"text": "Which format?"})
    assert [decision["kind"] for decision in desk.decisions()] == ["question"]


def test_a_task_that_is_started_and_handed_off_in_one_call_gets_its_card(desk, peer):
    desk.agent.update(desk.agent.add("Write importer"), status="active", assign_to="peer")
    assert [decision["kind"] for decision in desk.decisions()] == ["hand_off"]


def test_no_hand_off_card_is_up_while_overlord_is_off_or_the_tab_is_exempt(desk, peer):
    desk.agent.add("Write importer", assign_to="peer")
    desk.prefer(overlord=False)
    assert desk.decisions() == []
    desk.prefer(overlord=True)
    assert len(desk.decisions()) == 1
    desk.api.patch(f"tabs/{peer.pk}/", {"exempt": True})
    assert desk.decisions() == []


def test_notifications_are_pruned_after_a_day(desk):
    ask(desk)
    for hours, left in ((23, 1), (2, 0)):
        desk.wait(hours=hours)
        prune_notifications()
        assert Notification.objects.count() == left
