"""The clock is set back three hours."""

from datetime import timedelta

import pytest
from celery import Celery
from django.utils import timezone

from maiterm.core.actions.housekeeping import record_heartbeat
from maiterm.core.beat import Scheduler
from maiterm.core.queries import health
from maiterm.embedded.jobs import catch_up_with_the_clock
from maiterm.host.scripts.sleep import SleepWatch
from tests.support.follow_ups import SCRIPT, Desk

STEP = timedelta(hours=-3)


@pytest.fixture
def desk(clock, tab):
    return Desk(tab, clock)


def set_back(clock):
    clock.shift(STEP)
    catch_up_with_the_clock()


def beat_every_two_seconds():
    app, sent = Celery(set_as_current=False), []
    app.conf.update(beat_schedule={"sweep": {"task": "sweep", "schedule": 2}}, result_expires=None)
    scheduler = Scheduler(app)
    scheduler.producer, scheduler.apply_entry = None, lambda entry, producer: sent.append(entry.name)
    return scheduler, sent


def test_beat_sleeps_until_a_job_is_due(clock):
    scheduler, sent = beat_every_two_seconds()
    clock.shift(timedelta(seconds=scheduler.tick()))
    scheduler.tick()
    assert sent == ["sweep"]


def test_beat_goes_on_ticking(clock):
    scheduler, sent = beat_every_two_seconds()
    scheduler.tick()
    clock.shift(STEP)
    for _ in range(3):
        assert scheduler.tick() <= 2
        clock.shift(timedelta(seconds=2))
    assert sent == ["sweep"] * 3


def test_a_heartbeat_from_the_future_does_not_vouch_for_beat(clock, db, monkeypatch):
    monkeypatch.setattr(health, "_started", float("-inf"))
    record_heartbeat(now=timezone.now())
    clock.shift(STEP)
    assert health.beat_state() == "stopped"


def test_a_span_is_waited_once_and_a_time_of_day_stays(desk):
    span, fixed = desk.schedule(in_minutes=20), desk.schedule(at="12:20")
    set_back(desk.clock)
    later = desk.schedule(in_minutes=30)
    for minutes, due in [(19, []), (1, [span]), (10, [span, later]), (169, [span, later]), (1, [span, fixed, later])]:
        desk.wait(minutes=minutes)
        catch_up_with_the_clock()
        assert [each for each in (span, fixed, later) if desk.row(each)["state"] == "due"] == due


def test_a_message_that_was_due_stays_due_and_its_stall_is_raised(desk):
    desk.due()
    set_back(desk.clock)
    assert desk.host.section("messages")[0]["due_at"] <= timezone.now().timestamp()
    desk.wait(minutes=4)
    assert [card["kind"] for card in desk.decisions()] == ["alert"]


@pytest.mark.parametrize("finished", [True, False])
def test_a_script_goes_on_being_run(desk, finished):
    desk.prefer(run_scripts_without_asking=True)
    desk.schedule(script=SCRIPT)
    (run,) = desk.host.section("runs")
    desk.host.request("run.claim", id=run["id"])
    if finished:
        desk.host.request("run.done", id=run["id"], result="not_yet")
    set_back(desk.clock)
    desk.wait(minutes=2)
    if not finished:
        desk.wait(seconds=2)
    assert [each["id"] for each in desk.host.section("runs")] == [run["id"] + 1]


def test_a_host_that_fell_silent_is_found_away(clock, host):
    set_back(clock)
    clock.shift(timedelta(minutes=1))
    host.refresh_from_db()
    assert not host.online


def test_an_earlier_sleep_excuses_no_broken_script(clock):
    watch = SleepWatch()
    clock.shift(timedelta(hours=1))
    for _ in range(30):
        watch.look()
        clock.shift(timedelta(seconds=5))
    clock.shift(STEP)
    assert watch.excuse(timezone.now().timestamp()) == ""
