from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
from django.db.models import Model

from followups_app.jobs import sweep_follow_ups
from maiterm.core.models import Host


def in_zone(zone):
    Host.objects.update(time_zone=zone)


def test_a_follow_up_is_delivered_when_its_minutes_are_up_and_only_once(desk):
    follow_up = desk.schedule("Check the deploy", in_minutes=20)
    desk.wait(minutes=19)
    assert desk.host.deliver() == []
    desk.wait(minutes=1)
    [text] = desk.host.deliver()
    assert "\nCheck the deploy\n" in text
    desk.wait(hours=1)
    assert desk.host.deliver() == []
    assert desk.row(follow_up)["state"] == "delivered"


def test_the_host_has_the_message_before_it_is_due_and_cannot_claim_it_early(desk):
    desk.schedule(in_minutes=1)
    desk.wait(seconds=57)
    [offer] = desk.host.section("messages")
    assert offer["due_at"] == datetime(2027, 3, 2, 12, 1, tzinfo=UTC).timestamp()
    with pytest.raises(Exception, match="not_due"):
        desk.host.deliver()


def test_a_delivery_loads_no_row_a_field_at_a_time(desk, monkeypatch):
    desk.schedule(in_minutes=1)
    desk.wait(seconds=60)
    monkeypatch.setattr(Model, "refresh_from_db", reloaded := Mock())
    assert len(desk.host.deliver()) == 1
    reloaded.assert_not_called()


@pytest.mark.parametrize("minutes", [1, 1.5, "30", 10080])
def test_a_time_may_be_one_minute_to_seven_days_out(desk, minutes):
    assert desk.row(desk.schedule(in_minutes=minutes))["state"] == "waiting"


@pytest.mark.parametrize(
    "trigger",
    [
        {"in_minutes": 0},
        {"in_minutes": 0.9},
        {"in_minutes": -5},
        {"in_minutes": 10081},
        {"in_minutes": 10**18},
        {"at": "2027-03-02T12:00:30Z"},
        {"at": "2027-03-01T12:00Z"},
        {"at": "2027-03-09T12:01Z"},
        {"at": "0001-01-01T00:00+23:00"},
        {"at": "9999-12-31T23:59"},
    ],
)
def test_a_time_outside_that_range_is_refused(desk, trigger):
    assert desk.refusal(**trigger).startswith("out_of_range:")


def test_minutes_that_are_no_number_are_refused_by_name(desk):
    assert "in_minutes must be a number" in desk.refusal(in_minutes="soon")


@pytest.mark.parametrize("at", ["tomorrow", "25:00", "9", "2027-03-04", "2027-13-01T09:00"])
def test_a_clock_time_that_cannot_be_read_is_refused(desk, at):
    assert desk.refusal(at=at).startswith("invalid: at ")


def test_a_clock_time_is_the_hosts_local_time_and_the_reply_says_so(desk):
    in_zone("America/New_York")
    reply = desk.agent.call("createFollowUp", prompt="Stand-up", at="09:00")
    assert "2027-03-02 09:00 EST (14:00 UTC)" in reply
    assert datetime.fromisoformat(desk.rows()[0]["due_at"]) == datetime(2027, 3, 2, 14, 0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("at", "due_at"),
    [
        ("6:30", "2027-03-03T11:30Z"),
        ("2027-03-03T08:00", "2027-03-03T13:00Z"),
        ("2027-03-03 08:00:00+01:00", "2027-03-03T07:00Z"),
        ("2027-03-03t08:00z", "2027-03-03T08:00Z"),
    ],
)
def test_a_clock_time_is_the_next_such_time_or_iso_8601(desk, at, due_at):
    in_zone("America/New_York")
    assert datetime.fromisoformat(desk.row(desk.schedule(at=at))["due_at"]) == datetime.fromisoformat(due_at)


@pytest.mark.parametrize(
    ("now", "at", "fault"),
    [
        ("2027-03-13T20:00Z", "02:30", "skips"),
        ("2027-03-13T20:00Z", "2027-03-14T02:30", "skips"),
        ("2027-11-06T20:00Z", "01:30", "repeats"),
        ("2027-11-07T05:45Z", "01:30", "repeats"),
    ],
)
def test_a_time_that_a_clock_change_skips_or_repeats_is_refused(desk, now, at, fault):
    in_zone("America/New_York")
    desk.clock.move_to(datetime.fromisoformat(now))
    assert f"America/New_York {fault}" in desk.refusal(at=at)


def test_a_sweep_loads_and_locks_nothing_that_is_not_yet_due(desk, django_assert_num_queries):
    desk.schedule(in_minutes=5)
    desk.watch()
    desk.run("not_yet")
    with django_assert_num_queries(11):  # the cursors, its five lists, and what each has set aside
        sweep_follow_ups()


def test_it_reads_as_waiting_until_its_time_although_the_host_has_it_early(desk):
    def standing():
        asked = {state: desk.get(f"tabs/{desk.tab.pk}/follow-ups/?state={state}") for state in ("waiting", "due")}
        return desk.row(follow_up)["state"], desk.badge()["state"], [s for s, page in asked.items() if page["results"]]

    follow_up = desk.schedule(in_minutes=1)
    desk.wait(seconds=57)
    assert standing() == ("waiting", "waiting", ["waiting"])
    desk.wait(seconds=3)
    assert standing() == ("due", "due", ["due"])
