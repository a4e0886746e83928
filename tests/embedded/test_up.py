"""`maiterm up` and `maiterm demo`, as a user starts them."""

import re
import signal
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from maiterm.common.client import Client
from maiterm.common.home import Home
from tests.support.installation import MAITERM, SECONDS, Installation, is_running, wait_for

pytestmark = pytest.mark.processes

# Any of these would stop the server from starting, if it were read.
ANOTHER_PROJECTS = {
    "DJANGO_SETTINGS_MODULE": "shop.settings",
    "DATABASE_URL": "nonsense://",
    "CELERY_BROKER_URL": "nonsense://",
    "http_proxy": "nonsense://",
}


@pytest.fixture
def maiterm(tmp_path):
    installation = Installation(tmp_path, environment=ANOTHER_PROJECTS)
    yield installation
    installation.close()


def in_foreground(maiterm, *arguments):
    options = {"env": maiterm.environment, "cwd": maiterm.folder, "text": True}
    return subprocess.Popen([MAITERM, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def test_a_first_start_inside_another_project_serves_until_ctrl_c(maiterm):
    (maiterm.folder / "celery.py").write_text("raise SystemExit('the project was imported')")
    with in_foreground(maiterm, "up", "--port", str(maiterm.port), "--no-browser") as server:
        try:
            assert maiterm.url in server.stdout.readline()
            assert f":{maiterm.port}/sign-in/" in server.stdout.readline()
            client = Client(maiterm.url, "")
            maiterm.wait_for(lambda: maiterm.host_pid and client.health()["beat"] == "ok", "beat and the host")
            assert maiterm.home.path.stat().st_mode & 0o077 == 0
            assert "already runs" in maiterm.cli("up", "--no-browser", check=False).stderr

            token = maiterm.cli("token", "tests").stdout
            assert Client(maiterm.url, token.removesuffix("\n")).get("projects/")["results"] == []
            in_agent = {"MAITERM_TAB_TOKEN": "x"}
            for command in (["token", "mine"], ["open", "--print"], ["pair"]):
                refused = maiterm.cli(*command, environment=in_agent, check=False)
                assert (refused.returncode, refused.stdout) == (1, "")

            host = maiterm.host_pid
            server.send_signal(signal.SIGINT)
            assert server.communicate(timeout=SECONDS) == ("", "")
            assert (server.returncode, is_running(host)) == (0, False)
        finally:
            server.kill()

    manage = [sys.executable, Path(__file__).parents[2] / "manage.py", "dumpdata", "core.Token"]
    assert '"tests"' in subprocess.run(manage, env=maiterm.environment, capture_output=True, text=True).stdout


def test_a_taken_port_is_one_line_that_says_what_to_do(maiterm):
    with socket.create_server(("127.0.0.1", maiterm.port)):
        failed = maiterm.cli("up", "--port", maiterm.port, "--detach", "--no-browser", check=False)
    assert failed.returncode == 1
    assert re.fullmatch(rf"maiterm: Cannot listen on port {maiterm.port}: .* maiterm up --port N\n", failed.stderr)


def test_the_demo_asks_its_questions_and_leaves_nothing_behind(maiterm):
    with in_foreground(maiterm, "demo", "--no-browser") as demo:
        try:
            home = Home(Path(re.search(r"MAITERM_HOME=(\S+)", "".join(demo.stdout.readline() for _ in range(3)))[1]))
            client, server = Client.connect(home), home.server_lock.holder()
            cards = Counter(question=2, review=1, script=1)  # the shift's report may join them
            wait_for(lambda: Counter(row["kind"] for row in client.pages("decisions/")) >= cards, "the demo's cards")
            (question,) = [row for row in client.pages("questions/") if row["options"]]
            client.post(f"questions/{question['id']}/answer/", option=0)
            wait_for(lambda: client.get(f"tasks/{question['task']}/")["lane"] == "done", "the agent to carry on")
        finally:
            demo.terminate()
    assert [home.path.exists(), is_running(server), maiterm.home.path.exists()] == [False] * 3
