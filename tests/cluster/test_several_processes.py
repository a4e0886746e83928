"""The main job on two web processes, two workers, and a host on a machine of its own."""

import json
import os
import re
import sys
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from redis import Redis
from websockets.sync.client import connect

from tests.support.cluster import Cluster
from tests.support.installation import SECONDS, wait_for
from tests.support.proxy import Proxy
from tests.support.short_night import work_a_short_night

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def laptop(cluster):
    return cluster.machine("laptop")


def scheduled(tab, **arguments):
    tab.mcp("createFollowUp", **arguments)
    return max(row["id"] for row in tab.installation.rows(f"tabs/{tab.id}/follow-ups/"))


def test_an_agent_files_a_task_and_gets_its_follow_up_back_across_processes(cluster, laptop):
    tab = laptop.demo()
    assert "maiterm" in tab.transcript.texts("briefing")[0]
    stream = f"{cluster.urls[1].replace('http', 'ws')}/ws/v1/changes/?project={tab.project}"
    headers = {"Authorization": f"Bearer {laptop.home.connection().operator_token}"}
    with connect(stream, additional_headers=headers, proxy=None) as changes:
        tab.prompt('do:tool createTasks {"tasks": [{"title": "Weigh the crates"}]}')
        while (change := json.loads(changes.recv(SECONDS)))["kind"] != "task":
            pass
    assert laptop.get(f"tasks/{change['id']}/")["title"] == "Weigh the crates"

    follow_up = scheduled(replace(tab, mcp_url=f"{cluster.urls[1]}/mcp"), prompt="Check the scale", in_minutes=5)
    laptop.make_due(follow_up)
    tab.wait_for_follow_up(follow_up)
    assert len(tab.transcript.prompts("Check the scale")) == 1


def test_a_script_runs_and_an_agent_restarts_on_the_hosts_machine_once_it_is_back(laptop):
    tab = laptop.demo()
    follow_up = scheduled(tab, prompt="It is there", script='echo "at $HOME"')
    held = laptop.post(f"tabs/{tab.id}/follow-ups/", prompt="While away", in_minutes=5)["id"]
    tab.prompt("/quit")
    tab.wait_until("exited")
    laptop.stop()
    (card,) = laptop.rows("script-approvals/")
    laptop.post(f"script-approvals/{card['id']}/allow/", digest=card["digest"])
    laptop.make_due(held)
    tab.wait_for_follow_up(held, "due", held_by="is away")
    assert laptop.get(f"follow-ups/{follow_up}/")["state"] == "waiting"

    laptop.start()
    tab.wait_for_follow_up(held)
    tab.wait_for_follow_up(follow_up)
    (prompt,) = tab.transcript.prompts("It is there")
    assert f"at {laptop.user_home}" in prompt


def test_a_services_log_is_read_from_its_host_through_the_server(laptop):
    laptop.connect()
    laptop.cli("services", "add", "web", "--pattern", "listening", "--", "echo listening; sleep 600")
    laptop.cli("services", "start", "web")
    laptop.wait_for(lambda: "listening" in laptop.cli("services", "log", "web").stdout, "the log")
    laptop.cli("services", "stop", "web")


def test_an_agent_can_be_attached_while_the_server_is_out_of_reach(cluster):
    with Proxy(cluster.ports.values()) as proxy:
        traveller = cluster.machine("traveller", url=proxy.url)
        tab = traveller.demo(name="picker")
        tab.type("a draft")
    for reference in ("picker", tab.id):  # the second host never hears of the name
        terminal = traveller.terminal()
        terminal.enter(f"maiterm attach {reference}")
        terminal.wait_for_screen("a draft")
        terminal.close()
        traveller.kill_host()


def test_a_wrong_token_joins_nothing(cluster, laptop, tmp_path):
    elsewhere = {"MAITERM_HOME": str(tmp_path)}
    token = laptop.home.connection().operator_token
    done = laptop.cli("host", "--server", cluster.urls[0], stdin=token, environment=elsewhere, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "live host token" in done.stderr
    assert not (tmp_path / "connection.json").exists()


def test_the_deployment_check_is_clean(cluster):
    report = cluster.manage("check", "--deploy", "--fail-level", "WARNING", MAITERM_PUBLIC_URL="https://box.example")
    assert "no issues (0 silenced)" in report


def test_healthz_tells_a_lost_database_and_recovers(cluster):
    cluster.postgres.kill()
    assert cluster.health(cluster.urls[0])["database"] == "lost"
    cluster.postgres.start()
    wait_for(lambda: cluster.health(cluster.urls[0])["ok"], "health", explain=cluster.logs)


def test_workers_outlast_a_redis_that_goes_while_they_hold_a_job(cluster):
    cluster.django("from maiterm.core.jobs import prune; [prune.apply_async(countdown=600) for _ in range(4)]")
    with Redis.from_url(cluster.redis.url) as redis:
        wait_for(lambda: not redis.llen("celery"), "the workers to take the jobs")
    cluster.redis.kill()
    logs = [cluster.root / f"worker.{number}.log" for number in (1, 2)]
    wait_for(lambda: all(re.search("Cannot connect|Unrecoverable", log.read_text()) for log in logs), "both to notice")
    cluster.redis.start()
    assert "Unrecoverable" not in cluster.logs(tail=10**6)
    before = cluster.django(heartbeat := "from maiterm.core.models import Heartbeat as H; print(H.objects.get().at)")
    wait_for(lambda: cluster.django(heartbeat) != before, "a worker to run a job", 2 * SECONDS)


@pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot keep a process on one core")
def test_a_web_process_keeps_to_the_core_that_it_is_given(cluster):
    def cores_of(name):
        threads = Path(f"/proc/{cluster.processes[name].pid}/task").iterdir()
        return {core for thread in threads for core in os.sched_getaffinity(int(thread.name))}

    cluster.cores["web.2"] = core = min(os.sched_getaffinity(0))
    cluster.kill("web.2")
    cluster.start("web.2")
    wait_for(lambda: cluster.health(cluster.urls[1]).get("ok"), "health", explain=cluster.logs)
    assert cores_of("web.2") == {core}
    assert cores_of("web.1") == os.sched_getaffinity(0)


def test_no_log_holds_a_token(cluster, laptop):
    link = urlsplit(laptop.cli("open", "--print").stdout.strip())
    with closing(HTTPConnection("127.0.0.1", link.port)) as browser:
        browser.request("GET", link.path, headers={"Host": link.netloc})
        assert browser.getresponse().status == 302
    logs = cluster.logs(tail=10**9) + laptop.logs()
    assert "worker.1.log" in logs
    assert not re.search(r"maiterm_[a-z]+_[\w-]{20}", logs)


def test_a_shift_on_another_machine_outlasts_its_host_and_a_worker(cluster):
    tower = cluster.machine("tower")
    tower.folder = tower.folder.rename(tower.root / "vineyard")  # the laptop's project has the usual name

    def kill_and_start():
        tower.kill_host()
        cluster.kill("worker.1")
        cluster.start("worker.1")
        tower.start()

    work_a_short_night(tower, kill_and_start)
