"""`maiterm services`, through a real server and host."""

import json
import shlex
import sys

import pytest

from maiterm.host.family import kill_marked
from maiterm.host.services.files import MARK_VARIABLE
from tests.support.installation import Installation, is_running, kill
from tests.support.servers import unused_port

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def maiterm(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("services")) as installation:
        yield installation
    kill_marked(MARK_VARIABLE, lambda folder: folder.startswith(str(installation.root)))


def states(maiterm, project):
    rows = json.loads(maiterm.cli("services", "--project", project, "--json").stdout)
    return {row["name"]: row["status"] for row in rows}


def test_a_service_runs_through_a_killed_server_and_its_crash_is_seen(maiterm):
    port, project = unused_port(), maiterm.folder.name
    serve = f"echo $$ > pid; exec {shlex.quote(sys.executable)} -m http.server -b 127.0.0.1 $PORT"
    maiterm.cli("services", "add", "web", "--port", port, "--", serve)
    maiterm.cli("services", "add", "outside", "--url", f"http://127.0.0.1:{port}/")
    assert "ready" in maiterm.cli("services", "start", "web").stdout
    pid = int((maiterm.folder / "pid").read_text())

    maiterm.kill_server()
    maiterm.start()
    maiterm.wait_for(lambda: states(maiterm, project) == {"web": "ready", "outside": "ready"}, "both to be ready")
    assert is_running(pid)
    assert "Serving HTTP" in maiterm.cli("services", "log", "web").stdout
    assert "web: ready" in maiterm.connect().mcp("listStack")

    kill(pid)
    ended = {"web": "crashed: it was killed by SIGKILL", "outside": "stopped: it does not answer"}
    maiterm.wait_for(lambda: states(maiterm, project) == ended, "the crash")

    maiterm.cli("services", "start", "--all")
    pid = int((maiterm.folder / "pid").read_text())
    maiterm.cli("services", "remove", "web")
    maiterm.wait_for(lambda: not is_running(pid), "the removed service to stop")


def test_a_procfile_is_imported_and_a_failed_start_fails_the_command(maiterm):
    def services(*arguments, **options):
        return maiterm.cli("services", *arguments, "--project", "from-procfile", **options)

    assert "There is no project" in services("list", check=False).stderr
    (maiterm.folder / "Procfile").write_text("worker: sleep 600\nweb: echo no database; exit 4\n")
    assert "worker: sleep 600" in services("import").stdout
    failed = services("start", "--all", check=False)
    assert failed.returncode == 1
    assert "web is not ready (crashed: it exited with code 4)" in failed.stderr
    assert "no database" in services("log", "web").stdout
    services("restart", "worker")
    services("stop", "worker")
    assert states(maiterm, "from-procfile")["worker"] == "stopped"
