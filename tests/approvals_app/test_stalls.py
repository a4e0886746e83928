"""Stalls as the server derives them from a host's reports, with their cards, notices and recoveries."""

import itertools
from datetime import timedelta

import pytest
from django.utils import timezone

from approvals_app.jobs import sweep_stalls
from approvals_app.models import Notification
from approvals_app.queries.stalls import stalls_on
from followups_app.actions.recovery import withdraw_recovery
from followups_app.queries import follow_ups
from maiterm.core.actions.hosts import host_disconnected
from maiterm.core.models import Host, Launch
from tasks_app.models import Note
from tests.factories import TabFactory, UserFactory
from tests.support.clients import Api
from tests.support.follow_ups import Desk

_keys = itertools.count()


class Night(Desk):
    def take_task(self, title="Import the weights"):
        self.task = self.agent.add(title, status="active")
        return self

    def state(self, agent):
        self.host.request("tab.report", tab=self.tab.pk, agent=agent)

    def halt(self, cause, *, agent="idle", resets_in=None, **facts):
        now = timezone.now().timestamp()
        self.state(agent)
        facts = {"in_turn": cause != "idle", "resets_at": resets_in and now + resets_in} | facts
        self.host.request("tab.halt", tab=self.tab.pk, cause=cause, key=str(next(_keys)), since=now, **facts)

    def move(self):
        self.state("busy")
        self.host.request("tab.halt", tab=self.tab.pk)

    def wait(self, **span):
        super().wait(**span)
        sweep_stalls()

    def card(self):
        [card] = self.get(f"decisions/?tab={self.tab.pk}")["results"]
        assert card["kind"] == "stall"
        return card

    def press(self, name):
        action = next(each for each in self.card()["actions"] if each["name"] == name)
        send = getattr(self.api, action["method"].lower())
        assert (
            send(action["path"], action["body"]) if action["method"] == "POST" else send(action["path"])
        ).status_code < 300

    def is_due_after(self, **span):
        self.wait(seconds=timedelta(**span).total_seconds() - 5)
        early = self.host.section("messages")
        self.wait(seconds=5)
        return not early and bool(self.host.section("messages"))


@pytest.fixture
def night(clock, tab):
    return Night(tab, clock).take_task()


def notices():
    return [f"{each.title} / {each.body}" for each in Notification.objects.order_by("pk")]


def test_an_error_is_continued_four_times_ever_later_and_then_rings_once(night):
    for number, seconds in enumerate([30, 120, 480, 1800]):
        night.halt("error", detail="API Error: 500", again=number > 0)
        assert night.card()["stall"]["recovering"]
        assert night.rows()[0]["added_by"] == "maiterm"
        assert night.is_due_after(seconds=seconds)
        [offer] = night.host.section("messages")
        text = night.host.request("message.claim", id=offer["id"], attempt=1)
        night.host.request("message.typed", id=offer["id"], attempt=1)
        night.move()
        night.host.request("message.received", tab=night.tab.pk, references=[text["reference"]])
        assert night.decisions() == []
    assert text["text"].startswith("⟦FOLLOW-UP⟧ From maiterm, not from the user.\nYour last turn was cut short")
    assert f"#{night.task}: Import the weights" in text["text"]
    assert notices() == []
    night.halt("error", detail="API Error: 500", again=True)
    night.wait(hours=2)
    night.wait(hours=2)
    assert night.rows() == []
    [notice] = notices()
    assert notice.startswith(f"Stopped by an API error: main / #{night.task} Import the weights. It was told")
    assert Note.objects.filter(author="maiterm", text__contains="API Error: 500").count() == 4

    night.move()
    night.halt("error")
    assert night.is_due_after(seconds=30)


@pytest.mark.parametrize("hours", [3.5, 72])
def test_a_limit_is_continued_once_and_only_after_its_reset(night, hours):
    night.halt("usage_limit", resets_in=hours * 3600)
    assert night.is_due_after(hours=hours, minutes=2)
    assert len(night.host.deliver()) == 1
    night.wait(hours=2)
    assert (night.host.deliver(), notices()) == ([], [])


@pytest.mark.parametrize("resets_in", [None, -7200, 1e12])
def test_a_limit_whose_reset_cannot_be_read_is_tried_after_an_hour(night, resets_in):
    night.halt("usage_limit", resets_in=resets_in)
    assert night.is_due_after(hours=1)


def test_any_new_turn_withdraws_the_continue(night):
    night.halt("usage_limit", resets_in=600)
    night.move()
    night.state("idle")
    night.wait(hours=1)
    assert (night.host.deliver(), night.rows(), night.decisions()) == ([], [], [])


def test_a_limit_with_no_active_task_is_a_card_and_nothing_is_spent(clock, tab):
    night = Night(tab, clock)
    night.halt("usage_limit", resets_in=600)
    night.wait(days=1)
    assert "it has no Active task" in night.card()["text"]
    assert (night.host.deliver(), len(notices())) == ([], 1)


def test_ten_tabs_at_one_limit_share_a_notice_and_continue_apart(clock, project, host):
    nights = [Night(TabFactory(project=project, host=host), clock).take_task(f"Part {n}") for n in range(10)]
    for night in nights:
        night.halt("usage_limit", resets_in=3600)
        night.wait(seconds=1)
    night.wait(seconds=10)
    assert len(notices()) == 1
    due = sorted(each.due_at for each in follow_ups.unsent_recoveries())
    assert len(due) == 10
    assert min(later - earlier for earlier, later in itertools.pairwise(due)) >= timedelta(seconds=20)


def test_an_agent_that_crashes_at_every_start_gets_three_restarts_and_then_one_card(night):
    night.agent_exits()
    for _ in range(3):
        night.wait(seconds=10)
        night.restart(ok=False, detail="It exited as it started.")
        night.wait(seconds=2)
    for _ in range(2):
        night.wait(hours=1)
    assert Launch.objects.count() == 3
    assert "restarted 3 times" in night.card()["text"]
    assert "It exited as it started." in night.card()["stall"]["detail"]
    assert (len(notices()), night.rows()) == (1, [])


def test_a_killed_agent_is_restarted_and_told_once(night):
    night.agent_exits()
    assert night.card()["stall"]["cause"] == "exited"
    night.wait(seconds=2)
    night.restart()
    night.wait(seconds=5)
    [text] = night.host.deliver()
    assert "has been restarted" in text
    assert (night.decisions(), notices()) == ([], [])


def test_an_agent_that_the_human_quit_is_left_alone(night):
    night.schedule(in_minutes=600)
    night.host.request("tab.exited", tab=night.tab.pk, quit=True)
    night.wait(minutes=30)
    assert (night.decisions(), night.host.section("launches")) == ([], [])


@pytest.mark.parametrize("off", ["keep_going", "overlord", "follow_ups", "restart_agent", "exempt"])
def test_recovery_obeys_the_preferences_also_once_it_is_planned(night, off):
    night.agent_exits()
    night.api.patch(f"tabs/{night.tab.pk}/", {"exempt": True}) if off == "exempt" else night.prefer(**{off: False})
    night.wait(minutes=1)
    assert (night.host.section("launches"), night.rows(), len(notices())) == ([], [], 1)


def test_an_error_that_needs_a_human_is_not_continued(night):
    night.halt("error", detail="Please run /login", needs_human=True)
    night.wait(hours=1)
    assert (night.rows(), len(notices())) == ([], 1)


def test_a_continue_is_not_typed_once_its_task_has_moved(night):
    night.halt("error")
    night.wait(seconds=30)
    night.api.patch(f"tasks/{night.task}/", {"lane": "done"})
    assert night.host.deliver() == []
    night.wait(seconds=2)
    assert night.rows() == []


@pytest.mark.parametrize("by_card", [True, False])
def test_a_continue_that_is_removed_is_not_added_again(night, human, by_card):
    night.halt("error")
    night.press("remove") if by_card else withdraw_recovery(actor=human, tab=night.tab)
    for _ in range(2):
        night.wait(minutes=5)
    assert night.rows() == []
    assert "removed" in night.card()["text"]


def test_a_continue_can_be_withheld_without_ringing(night, monkeypatch):
    paused = {night.tab.pk}
    monkeypatch.setattr(follow_ups, "RECOVERY_WITHHELD", [paused.intersection])
    night.agent_exits()
    for _ in range(3):
        night.wait(minutes=5)
    assert (night.host.section("launches"), night.host.section("messages"), notices()) == ([], [], [])
    paused.clear()
    night.wait(seconds=31)
    assert len(night.host.section("launches")) == 1


def test_a_continue_takes_none_of_the_ten_places_and_none_of_the_agents_notes(night):
    for number in range(Note.KEPT - 1):
        night.agent.update(night.task, note=f"Step {number}")
    for _ in range(2):
        night.move()
        night.halt("error")
    for _ in range(10):
        night.schedule()
    assert len(night.rows()) == 11
    assert Note.objects.filter(text__startswith="Step").count() == Note.KEPT - 1


def test_only_send_now_and_say_are_offered_as_insisted(night):
    night.due()
    night.host.request("message.held", id=night.host.section("messages")[0]["id"], reason="usage_limit")
    assert night.post(f"follow-ups/{night.schedule()}/send/")["held_by"] is None
    night.post(f"tabs/{night.tab.pk}/say/", text="Go on")
    assert [offer.get("insisted", False) for offer in night.host.section("messages")] == [False, True, True]


def test_a_message_held_by_the_same_trouble_adds_no_card(night):
    night.halt("dialog", agent="dialog", detail="Trust this folder?", digest="abc")
    night.due()
    [offer] = night.host.section("messages")
    night.host.request("message.held", id=offer["id"], reason="dialog")
    night.host.request("message.trouble", id=offer["id"], detail="At a dialog.")
    for _ in range(2):
        night.wait(minutes=5)
    assert {"key": "Enter", "digest": "abc"} in [action["body"] for action in night.card()["actions"]]
    assert len(notices()) == 1


def test_a_dialog_is_shown_to_its_owner_alone(night, project):
    night.halt("dialog", agent="dialog", detail="export KEY=secret", digest="abc")
    night.wait(seconds=5)
    project.members.add(other := UserFactory())
    assert "secret" in str(night.card())
    [theirs] = Api(other).get("decisions/").json()["results"]
    assert "secret" not in f"{theirs} {notices()}"


def test_it_waits_half_a_minute_to_ring_for_someone_at_the_terminal(night):
    night.halt("dialog", agent="dialog", attended=True)
    night.wait(seconds=25)
    assert notices() == []
    night.wait(seconds=5)
    assert len(notices()) == 1


def test_a_dismissed_card_stays_away_until_the_agent_has_moved(night):
    night.halt("silent", agent="busy")
    assert [action["name"] for action in night.card()["actions"]] == ["interrupt", "dismiss"]
    night.press("dismiss")
    night.wait(hours=1)
    assert (night.decisions(), notices(), list(stalls_on([night.tab.pk]))) == ([], [], [night.tab.pk])
    night.move()
    night.halt("silent", agent="busy")
    assert night.card()


def test_an_idle_agent_is_stalled_only_while_nothing_will_wake_it(night):
    night.halt("idle", detail="Shall I use CSV?")
    assert night.card()["stall"]["detail"] == "Shall I use CSV?"
    follow_up = night.schedule()
    night.wait(seconds=3)
    assert night.decisions() == []
    night.api.delete(f"follow-ups/{follow_up}/")
    night.wait(seconds=3)
    assert night.card()
    night.agent.update(night.task, status="done")
    night.wait(seconds=3)
    assert night.decisions() == []


@pytest.mark.parametrize("verb", ["suspend", "archive", "close"])
def test_putting_the_tab_away_ends_its_stall_and_its_recovery(night, verb):
    night.halt("error")
    night.do(verb)
    night.wait(minutes=1)
    assert (night.decisions(), follow_ups.unsent_recoveries()) == ([], [])


def test_a_host_is_missed_only_for_the_time_that_the_server_was_awake(night, host):
    night.prefer(stall_minutes=0.5)
    host_disconnected(host=host, connection=host.connection)
    night.wait(seconds=3)
    night.wait(hours=8)
    assert night.decisions() == []
    for _ in range(9):
        night.wait(seconds=3)
    assert night.card()["stall"]["cause"] == "host_away"
    Host.objects.update(connection="back")
    night.wait(seconds=3)
    assert night.decisions() == []


@pytest.mark.parametrize("minutes", [0, 0.05, "soon", "nan", 1e9])
def test_stall_minutes_has_a_range(api, minutes):
    assert api.patch("preferences/", {"stall_minutes": minutes}).status_code == 400


def test_home_is_not_all_clear_while_a_dismissed_stall_stands(night, client, operator):
    client.force_login(operator)
    assert "Nothing is waiting for you" in client.get("/admin/").text
    night.halt("idle")
    night.press("dismiss")
    assert "Nothing is waiting for you" not in client.get("/admin/").text


def test_a_finished_turn_is_unread_until_someone_has_been_there(night):
    def unread():
        return night.get(f"tabs/{night.tab.pk}/")["unread"]

    night.move()
    assert not unread()
    night.state("idle")
    assert unread()
    night.host.request("tab.read", tab=night.tab.pk)
    assert not unread()
