import time

import pytest

from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Home
from maiterm.host.duties import scripts
from maiterm.host.scripts import sleep
from tests.support.duties import FakeLink, alive, eventually, pids_in, running

HANG = "echo $$ >> pids; exec sleep 600"


@pytest.fixture(autouse=True)
def _login_path(monkeypatch):
    async def login_environment():
        return {"PATH": "/login/bin:/usr/bin:/bin", "GITHUB_TOKEN": "secret"}

    monkeypatch.setattr(scripts, "login_environment", login_environment)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
async def link(home):
    async with running(scripts, home) as link:
        yield link


@pytest.fixture
def row(tmp_path):
    def row(number, script, follow_up=None):
        where = {"tab": 1, "folder": str(tmp_path.resolve()), "timeout_seconds": 600}
        return {"id": number, "follow_up": follow_up or number, "script": script, **where}

    return row


@pytest.fixture
def nap(monkeypatch):
    """Moves the wall clock on, as a sleep does."""
    real = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: real() + seconds)


async def test_a_run_is_claimed_run_with_the_login_path_and_reported(link, row):
    link.send("runs", [row(7, "echo $PATH $GITHUB_TOKEN")])
    done = await link.reported("run.done")
    assert link.requests == [("run.claim", {"id": 7})]
    assert done.pop("seconds") > 0
    output = "/login/bin:/usr/bin:/bin\n"
    assert done == {"id": 7, "result": "passed", "exit_code": 0, "output": output, "truncated": False, "detail": ""}


async def test_a_refused_claim_runs_nothing(link, row, tmp_path):
    link.refusals.append(Refused("not_allowed", "The approval was revoked."))
    link.send("runs", [row(1, "touch ran"), row(2, "true", follow_up=1)])
    await link.reported("run.done", id=2)
    assert len(link.reports) == 1
    assert not (tmp_path / "ran").exists()


async def test_a_claim_is_tried_again_when_the_server_was_away(link, row, monkeypatch):
    monkeypatch.setattr(scripts, "_CLAIM_RETRY_SECONDS", 0)
    link.refusals.append(Unavailable("offline", "Away."))
    link.send("runs", [row(1, "true")])
    await link.reported("run.done", result="passed")
    assert len(link.requests) == 2


async def test_a_run_that_is_still_listed_is_not_run_again(link, row, tmp_path):
    link.send("runs", [row(1, "echo once >> log")])
    await link.reported("run.done", id=1)
    link.send("runs", [row(1, "echo once >> log"), row(2, "true", follow_up=1)])
    await link.reported("run.done", id=2)
    assert (tmp_path / "log").read_text() == "once\n"


async def test_a_run_that_leaves_the_list_is_stopped_before_the_same_script_runs_again(link, row, tmp_path):
    link.send("runs", [row(1, HANG)])
    await pids_in(tmp_path / "pids")
    link.send("runs", [row(2, '! kill -0 "$(cat pids)"', follow_up=1)])
    assert (await link.reported("run.done", id=2))["result"] == "passed"
    assert (await link.reported("run.done", id=1))["result"] == "void"


async def test_a_host_that_stops_ends_its_runs_and_they_do_not_count(home, row, tmp_path):
    link = FakeLink()
    async with running(scripts, home, link):
        link.send("runs", [row(1, HANG)])
        pids = await pids_in(tmp_path / "pids")
    assert not alive(*pids)
    assert [args["result"] for _, args in link.reports] == ["void"]


async def test_twenty_hanging_scripts_do_not_hold_up_another(link, row, tmp_path):
    hanging = [row(number, HANG) for number in range(1, 21)]
    link.send("runs", hanging)
    pids = await pids_in(tmp_path / "pids", 20)
    link.send("runs", [*hanging, row(21, "true")])
    await link.reported("run.done", id=21, result="passed")
    assert alive(*pids) == pids


@pytest.mark.parametrize(("code", "result"), [(2, "void"), (0, "passed")])
async def test_a_sleep_during_a_run_excuses_a_failure_and_keeps_a_pass(link, row, tmp_path, nap, code, result):
    link.send("runs", [row(1, f"echo $$ > pids; until [ -e woke ]; do sleep 0.02; done; exit {code}")])
    await pids_in(tmp_path / "pids")
    nap(3600)
    (tmp_path / "woke").touch()
    assert (await link.reported("run.done"))["result"] == result


def test_a_failure_counts_again_once_the_machine_has_been_awake_a_while(monkeypatch):
    now = 0
    monkeypatch.setattr(time, "time", lambda: now)
    watch = sleep.SleepWatch()
    assert not watch.excuse(started_at=0)
    excuses = {}
    for now in range(3600, 3700, 2):
        excuses[now] = watch.excuse(started_at=now - 1)
    assert (excuses[3600], excuses[3630], excuses[3690]) == (
        "the machine slept during the run",
        "the machine had just woken",
        "",
    )


async def test_state_is_deleted_once_its_follow_up_no_longer_waits(link, row, home):
    link.send("runs", [row(number, 'touch "$MAITERM_WATCH_STATE"') for number in (1, 2)])
    await eventually(lambda: len(link.reports) == 2)
    link.send("watches", [{"follow_up": 2}])
    await eventually(lambda: not (home.path / "watch/1").exists())
    assert (home.path / "watch/2/state").exists()
