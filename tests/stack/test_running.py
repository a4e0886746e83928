import pytest

from maiterm.common.errors import NotFound
from maiterm.stack import signals
from tests.factories import HostFactory, operator_of
from tests.support.clients import Api, HostEnd


@pytest.fixture
def do(api, web):
    return lambda verb: api.post(f"services/{web.pk}/{verb}/").json()


@pytest.fixture
def shown(api, web):
    return lambda field="status": api.get(f"services/{web.pk}/").json()[field]


def test_a_service_is_ready_or_stopped_only_once_its_host_says_so(do, shown, report, events):
    assert (shown(), shown("controls")) == ("stopped", ["start", "edit", "log", "remove"])
    assert do("start")["status"] == "starting, waiting for port 8000"
    report("ready")
    assert (shown(), shown("controls")) == ("ready", ["stop", "restart", "log", "remove"])
    assert (do("stop")["status"], events) == ("stopping", ["web ready"])
    report("ended")
    assert (shown(), events) == ("stopped", ["web ready", "web stopped"])


def test_a_crash_shows_its_exit_code(do, shown, report, events):
    do("start")
    report("ended", crashed=True, exit_code=3, detail="exited with code 3")
    assert (shown(), shown("exit_code"), events) == ("crashed: it exited with code 3", 3, ["web stopped"])
    assert do("start")["exit_code"] is None


def test_a_repeated_or_late_report_changes_nothing(do, shown, report, events, host_end):
    do("start")
    first_run = host_end.section("services")[0]["run"]
    for event in ("ready", "ready", "ended", "ended", "ready"):
        report(event)
    do("start")
    report("ready", run=first_run)
    report("ended", run=first_run)
    assert (shown("state"), events) == ("starting", ["web ready", "web stopped"])


def test_starting_twice_is_one_run(do, host_end):
    do("start")
    rows = host_end.section("services")
    do("start")
    assert host_end.section("services") == rows


def test_a_restart_begins_only_when_the_old_run_has_ended_and_a_stop_calls_it_off(do, shown, report):
    do("start")
    assert do("restart")["status"] == "restarting"
    report("ended")
    assert shown("state") == "starting"
    do("restart")
    do("stop")
    report("ended")
    assert shown("state") == "stopped"


def test_a_state_is_not_recorded_without_its_signal(do, shown, report):
    def fail(**_):
        raise RuntimeError

    do("start")
    signals.service_ready.connect(fail)
    with pytest.raises(RuntimeError):
        report("ready")
    signals.service_ready.disconnect(fail)
    assert shown("state") == "starting"


def test_removing_tells_those_who_wait_and_the_host(api, web, events, host_end):
    assert api.delete(f"services/{web.pk}/").status_code == 204
    assert (events, host_end.section("services")) == (["web removed"], [])


def test_a_watched_service_follows_its_check_and_cannot_be_started(api, project, host, report, events):
    added = api.post(f"projects/{project.pk}/services/", {"name": "db", "port": 5432}).json()
    assert (added["status"], added["controls"]) == ("not checked yet", ["edit", "remove"])
    for event in ("ended", "ready", "ended", "ready"):
        report(event)
    assert events == ["db ready", "db stopped", "db ready"]
    assert api.post(f"services/{added['id']}/start/").json()["code"] == "watched_only"


def test_the_state_of_a_service_whose_host_is_away_is_not_passed_off_as_current(do, shown, report, host):
    do("start")
    report("ready")
    host.connection = ""
    host.save()
    assert shown() == "ready (last known: laptop is away)"


def test_only_the_hosts_owner_runs_changes_or_reads_a_service(web, project, host):
    teammate, address = Api(operator_of(project)), f"services/{web.pk}/"
    assert teammate.get(address).json()["controls"] == []
    replies = [
        *(teammate.post(f"{address}{verb}/") for verb in ("start", "stop", "restart")),
        teammate.patch(address, {"command": "id"}),
        teammate.delete(address),
        teammate.get(f"{address}log/"),
        teammate.post(f"projects/{project.pk}/services/", {"name": "x", "port": 1, "host": host.pk}),
        teammate.post(f"projects/{project.pk}/services/import/", {"path": "/srv", "host": host.pk}),
    ]
    assert {reply.json()["code"] for reply in replies} == {"not_your_host"}


def test_an_outsider_and_another_host_see_nothing(web):
    assert Api(operator_of()).get(f"services/{web.pk}/").status_code == 404
    other = HostEnd(HostFactory())
    assert other.section("services") == []
    with pytest.raises(NotFound):
        other.request("service.ready", id=web.pk, run=web.run)
