from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from approvals_app.models import Notification
from followups_app import cron, jobs
from maiterm.core.models import Host
from maiterm.embedded.clock import catch_up

PARIS = ZoneInfo("Europe/Paris")
SPRING, AUTUMN = datetime(2027, 3, 28, tzinfo=PARIS), datetime(2027, 10, 31, tzinfo=PARIS)


def repeat(desk, line="0 * * * *"):
    return desk.post(f"tabs/{desk.tab.pk}/follow-ups/", prompt="Triage", repeat=line)["id"]


def move_to(desk, zone):
    Host.objects.filter(pk=desk.tab.host_id).update(time_zone=zone)


def runs(desk):
    return [row for row in desk.rows() if row["run_of"]]


def hold(desk, reason):
    [message] = desk.host.section("messages")
    desk.host.request("message.held", id=message["id"], reason=reason)


def test_it_shows_its_words_and_next_three_times_and_runs_at_each(desk):
    move_to(desk, "Europe/Paris")
    row = desk.row(repeat(desk, "0 9 * * 1-5"))
    assert row["waits_for"] == "in 20h; repeats at 09:00 on Monday through Friday"
    assert row["repeat"]["summary"].endswith(
        "Next: Wed 2027-03-03 09:00 CET; Thu 2027-03-04 09:00 CET; Fri 2027-03-05 09:00 CET."
    )
    desk.wait(hours=19, minutes=59)
    assert runs(desk) == []
    desk.wait(seconds=57)
    [message] = desk.host.section("messages")
    assert message["due_at"] == datetime(2027, 3, 3, 9, tzinfo=PARIS).timestamp()
    desk.wait(seconds=3)
    assert "It repeats at 09:00 on Monday through Friday.\nTriage" in desk.host.deliver()[0]
    delivered = []
    for _ in range(9):
        desk.wait(days=1)
        delivered.append(len(desk.host.deliver()))
    assert delivered == [1, 1, 0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("day", "line", "expected"),
    [
        (SPRING, "30 2 * * *", ["03:00 CEST"]),
        (AUTUMN, "30 2 * * *", ["02:30 CEST"]),
        (SPRING, "0 */2 * * *", ["00:00 CET", "03:00 CEST", "04:00 CEST"]),
        (AUTUMN, "0 */2 * * *", ["00:00 CEST", "02:00 CEST", "04:00 CET"]),
        (AUTUMN, "*/30 2 * * *", ["02:00 CEST", "02:30 CEST"]),
        (SPRING, "30 * * * *", ["00:30 CET", "01:30 CET", "03:30 CEST"]),
        (AUTUMN, "30 * * * *", ["00:30 CEST", "01:30 CEST", "02:30 CEST", "02:30 CET", "03:30 CET"]),
    ],
)
def test_a_clock_change_neither_skips_nor_doubles_a_run(desk, day, line, expected):
    move_to(desk, "Europe/Paris")
    desk.clock.move_to(day.astimezone(UTC) - timedelta(minutes=30))
    repeat(desk, line)
    typed = []
    while timezone.now() < day.replace(hour=4):
        desk.wait(minutes=30)
        typed += [f"{timezone.now().astimezone(PARIS):%H:%M %Z}" for _ in desk.host.deliver()]
    assert typed == expected


def test_no_time_comes_twice_from_within_the_hour_that_repeats():
    second_pass = AUTUMN.replace(hour=2, minute=10, fold=1).astimezone(UTC)
    ahead = cron.times_after("30 2 * * *", "Europe/Paris", second_pass)
    assert list(takewhile(lambda time: time < second_pass + timedelta(hours=23), ahead)) == []


@pytest.mark.parametrize(("line", "late"), [("0 9 * * *", "3 h late"), ("* * * * *", "for 2027-03-05 12:00 UTC.")])
def test_three_days_of_missed_runs_become_one(desk, line, late):
    repeat(desk, line)
    desk.wait(days=3)
    jobs.sweep_follow_ups()
    [text] = desk.host.deliver()
    assert late in text
    assert "also stands for those missed since 2027-03-0" in text
    desk.wait(seconds=2)
    assert desk.host.deliver() == desk.decisions() == []


def test_a_long_turn_queues_no_second_run_and_is_no_failure(desk):
    follow_up = repeat(desk)
    desk.wait(hours=1)
    hold(desk, "busy")
    for _ in range(5):
        desk.wait(hours=1)
    assert len(desk.host.deliver()) == 1
    assert not desk.row(follow_up)["repeat"]["paused"]


def test_three_runs_that_cannot_be_delivered_pause_it_with_one_card(desk):
    follow_up = repeat(desk)
    desk.wait(hours=1)
    hold(desk, "dialog")
    desk.wait(hours=1)
    assert not desk.row(follow_up)["repeat"]["paused"]
    desk.wait(hours=1)
    desk.wait(hours=1)
    [card] = desk.decisions()
    assert "3 runs in a row did not arrive. Not delivered yet: a dialog is open" in card["text"]
    assert Notification.objects.filter(kind="repeat").count() == 1
    assert runs(desk) == []
    desk.post(next(action["path"] for action in card["actions"] if action["name"] == "resume"))
    assert desk.decisions() == desk.host.deliver() == []
    desk.wait(hours=1)
    assert len(desk.host.deliver()) == 1


def test_unconfirmed_runs_count_only_in_a_row(desk):
    follow_up, paused = repeat(desk), []
    for arrives in (False, False, True, False, False, False):
        desk.wait(hours=1)
        if arrives:
            desk.host.deliver()
        else:
            [message] = desk.host.section("messages")
            attempt = {"id": message["id"], "attempt": message["attempt"]}
            desk.host.request("message.claim", **attempt)
            desk.host.request("message.unconfirmed", detail="No receipt.", **attempt)
        paused.append(desk.row(follow_up)["repeat"]["paused"])
    assert paused == [False] * 5 + [True]
    assert desk.post(f"follow-ups/{follow_up}/dismiss/")["repeat"]["paused"]
    assert "repeat" not in [card["kind"] for card in desk.decisions()]


@pytest.mark.parametrize("how", ["pause", "remove", "close"])
def test_stopping_it_withdraws_the_run_that_waits(desk, how):
    follow_up = repeat(desk)
    desk.wait(hours=1)
    {
        "pause": lambda: desk.post(f"follow-ups/{follow_up}/pause/"),
        "remove": lambda: desk.api.delete(f"follow-ups/{follow_up}/"),
        "close": lambda: desk.do("close"),
    }[how]()
    desk.wait(days=8)
    assert runs(desk) == desk.host.deliver() == desk.decisions() == []
    assert desk.row(follow_up)["state"] == ("waiting" if how == "pause" else "cancelled")


def test_send_now_twice_is_one_more_run_and_the_schedule_stays(desk):
    follow_up = repeat(desk)
    before = desk.row(follow_up)["due_at"]
    assert len({desk.post(f"follow-ups/{follow_up}/send/")["id"] for _ in range(2)}) == 1
    assert len(desk.host.deliver()) == 1
    assert desk.row(follow_up)["due_at"] == before


def test_it_follows_its_host_to_another_zone(desk):
    follow_up = repeat(desk, "0 9 * * *")
    move_to(desk, "America/New_York")
    desk.wait(seconds=30)
    assert "Next: Tue 2027-03-02 09:00 EST" in desk.row(follow_up)["repeat"]["summary"]


def test_a_clock_set_back_a_little_repeats_no_run_and_set_back_a_lot_stops_none(desk):
    repeat(desk)
    desk.wait(hours=1)
    assert len(desk.host.deliver()) == 1
    for back, expected in ((timedelta(minutes=100), 0), (timedelta(days=30), 1)):
        desk.clock.shift(-back)
        catch_up(now=timezone.now())
        desk.wait(seconds=0)
        desk.wait(hours=1)
        assert len(desk.host.deliver()) == expected


def test_only_a_human_makes_or_removes_one_and_the_briefing_leaves_its_prompt_out(desk):
    assert "repeat is unknown" in desk.refusal(repeat="* * * * *")
    assert desk.agent.refused("cancelFollowUp", id=repeat(desk)).startswith("humans_only")
    assert "repeats at the start of every hour" in desk.agent.briefing()
    assert "Triage" not in desk.agent.briefing()


def test_a_bad_line_is_refused_by_its_cause(desk):
    for line, cause in {
        "": "needs 5 fields, and has 0",
        "* * * * * *": "needs 5 fields, and has 6",
        "61 * * * *": "bad minute",
        "0 9 * * FUN": "bad day-of-week",
        "0 0 30 2 *": "bad day-of-month",
        "0 0 */31 2 MON#2": "no date ever matches",
    }.items():
        refusal = desk.api.post(f"tabs/{desk.tab.pk}/follow-ups/", {"prompt": "Triage", "repeat": line}).json()
        assert refusal["code"] == "bad_cron"
        assert cause in refusal["message"]
