from datetime import timedelta

import pytest
from django.utils import timezone

from followups_app import jobs
from followups_app.models import ScriptRun
from maiterm.common.errors import Refused
from maiterm.core.models import Change, Host
from tests.factories import HostFactory
from tests.support.clients import HostEnd
from tests.support.follow_ups import SCRIPT

BROKEN = {"exit_code": 2, "detail": "it exited with code 2", "output": "sh: tset: not found"}


def test_the_first_run_follows_allow_at_once_in_the_tabs_folder(desk):
    follow_up = desk.watch(timeout_seconds=5)
    [run] = desk.host.section("runs")
    wanted = {"follow_up": follow_up, "tab": desk.tab.pk, "script": SCRIPT, "folder": "/srv/orchard"}
    assert run == {"id": run["id"], "timeout_seconds": 5, **wanted}


def test_exit_0_makes_it_due_with_what_the_script_printed(desk):
    desk.watch(name="export landed")
    desk.run("passed", exit_code=0, output="3 rows\n")
    [text] = desk.host.deliver()
    assert "waiting for script “export landed” to pass.\nThe script passed.\nCheck the deploy\n" in text
    assert "\n| 3 rows\n" in text
    desk.wait(hours=1)
    assert (desk.host.section("runs"), desk.host.section("watches")) == ([], [])


def test_exit_1_wakes_nobody_and_runs_again_after_60_seconds_by_default(desk):
    desk.watch()
    desk.run("not_yet", exit_code=1)
    desk.wait(seconds=59)
    assert (desk.host.section("runs"), desk.host.deliver()) == ([], [])
    desk.wait(seconds=1)
    assert len(desk.host.section("runs")) == 1


def test_three_broken_runs_in_a_row_make_it_due_saying_why(desk):
    follow_up = desk.watch()
    for _ in range(3):
        assert desk.row(follow_up)["state"] == "waiting"
        desk.run("broken", **BROKEN)
        desk.wait(minutes=1)
    [text] = desk.host.deliver()
    assert "broke 3 times in a row" in text
    assert "it exited with code 2" in text
    assert "| sh: tset: not found" in text


@pytest.mark.parametrize(("between", "state"), [("not_yet", "waiting"), ("void", "due")])
def test_a_sound_run_ends_the_streak_and_a_void_one_does_not_count(desk, between, state):
    follow_up = desk.watch()
    for result in ("broken", "broken", between, between, "broken"):
        assert desk.row(follow_up)["state"] == "waiting"
        desk.run(result, **BROKEN)
        desk.wait(minutes=1)
    assert desk.row(follow_up)["state"] == state


def test_a_lost_lease_is_run_again_and_never_counts_as_broken(desk):
    follow_up = desk.watch()
    for _ in range(4):
        lost = desk.claim()
        desk.wait(minutes=2)
        desk.host.request("run.done", id=lost, result="broken", **BROKEN)
        desk.wait(seconds=2)
    assert desk.row(follow_up)["state"] == "waiting"
    assert [run["result"] for run in desk.get(f"follow-ups/{follow_up}/runs/")["results"]] == ["", *["lost"] * 4]


def test_a_pass_that_is_reported_after_its_lease_lapsed_still_counts_once(desk):
    desk.watch()
    late = desk.claim()
    desk.wait(minutes=5)
    desk.wait(seconds=2)
    for _ in range(2):
        desk.host.request("run.done", id=late, result="passed", output="changed")
    assert len(desk.host.deliver()) == 1
    assert desk.host.section("runs") == []


def test_a_report_that_arrives_twice_counts_once(desk):
    follow_up = desk.watch()
    run = desk.claim()
    for _ in range(3):
        desk.host.request("run.done", id=run, result="broken", **BROKEN)
    assert "broken, 1 of 3" in desk.row(follow_up)["script"]["last_check"]


def test_a_script_never_overlaps_itself(desk):
    desk.watch(every_seconds=15)
    run = desk.claim()
    desk.wait(seconds=59)
    desk.host.request("tab.report", tab=desk.tab.pk, agent="busy")
    assert [row["id"] for row in desk.host.section("runs")] == [run]
    with pytest.raises(Refused, match="already claimed"):
        desk.host.request("run.claim", id=run)


def test_an_away_hosts_scripts_are_not_leased_until_it_is_back(desk):
    Host.objects.update(connection="")
    follow_up = desk.watch()
    desk.wait(minutes=10)
    assert not ScriptRun.objects.exists()
    assert desk.row(follow_up)["held_by"] == "its host, laptop, is away"
    Host.objects.update(connection="again")
    desk.wait(seconds=2)
    assert len(desk.host.section("runs")) == 1


def test_a_script_runs_on_its_tabs_machine_and_no_other(desk):
    follow_up = desk.watch()
    other = HostEnd(HostFactory(owner=desk.tab.host.owner))
    [run] = desk.host.section("runs")
    assert (other.section("runs"), other.section("watches")) == ([], [])
    with pytest.raises(Refused, match="no run"):
        other.request("run.claim", id=run["id"])
    other.request("run.done", id=desk.claim(), result="passed")
    assert desk.row(follow_up)["state"] == "waiting"


@pytest.mark.parametrize(("away", "back"), [("suspend", "wake"), ("archive", "restore")])
def test_a_tab_that_is_put_away_runs_no_script_and_keeps_its_state(desk, away, back):
    follow_up = desk.watch()
    desk.claim()
    desk.do(away)
    desk.wait(hours=1)
    assert desk.host.section("runs") == []
    assert desk.host.section("watches") == [{"follow_up": follow_up}]
    desk.do(back)
    assert len(desk.host.section("runs")) == 1


def test_no_script_runs_while_follow_ups_are_off(desk):
    desk.watch()
    desk.prefer(follow_ups=False)
    desk.wait(hours=1)
    assert desk.host.section("runs") == []
    desk.prefer(follow_ups=True)
    assert len(desk.host.section("runs")) == 1


def test_cancelling_stops_the_run_and_ignores_its_pass(desk):
    follow_up = desk.watch()
    run = desk.claim()
    desk.agent.call("cancelFollowUp", id=follow_up)
    assert desk.host.section("runs") == []
    desk.host.request("run.done", id=run, result="passed")
    assert desk.host.deliver() == []


@pytest.mark.parametrize("options", [{"every_seconds": 15, "timeout_seconds": 60}, {"every_seconds": 86400}])
def test_a_script_runs_every_15_seconds_to_once_a_day(desk, options):
    desk.watch(**options)
    desk.run("not_yet")
    desk.wait(seconds=options["every_seconds"] - 1)
    assert desk.host.section("runs") == []
    desk.wait(seconds=1)
    assert len(desk.host.section("runs")) == 1


@pytest.mark.parametrize(
    ("field", "value"),
    [("every_seconds", 14), ("every_seconds", 86401), ("timeout_seconds", 0), ("timeout_seconds", 61)],
)
def test_a_schedule_or_time_limit_out_of_range_is_refused_by_name(desk, field, value):
    assert desk.refusal(script=SCRIPT, **{field: value}).startswith(f"out_of_range: {field} is {value}.")
    assert desk.cards() == []


def test_a_row_gives_the_scripts_schedule_and_how_its_last_check_went(desk):
    follow_up = desk.watch(every_seconds=300)
    assert desk.row(follow_up)["script"]["summary"] == "every 5 min; not run yet"
    desk.run("not_yet")
    desk.wait(seconds=12)
    script = desk.row(follow_up)["script"]
    assert (script["text"], script["summary"]) == (SCRIPT, "every 5 min; last check 12s ago: not yet")


def test_a_long_watch_fills_neither_the_runs_nor_the_log(desk):
    follow_up = desk.watch()
    for _ in range(25):
        desk.run("not_yet", exit_code=1, output="nothing", seconds=0.2)
        desk.wait(minutes=1)
    runs = desk.get(f"follow-ups/{follow_up}/runs/")["results"]
    assert len(runs) == 21
    assert (runs[1]["result"], runs[1]["exit_code"], runs[1]["output"]) == ("not_yet", 1, "nothing")
    assert Change.objects.filter(action="checked").count() == 1


def test_runs_are_pruned_after_a_week(desk):
    desk.watch()
    desk.run("passed")
    for days, left in ((6, 1), (2, 0)):
        desk.clock.move_to(timezone.now() + timedelta(days=days))
        jobs.prune_follow_ups()
        assert ScriptRun.objects.count() == left
