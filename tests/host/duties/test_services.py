"""The host's side of services, with real processes."""

import http.server
import os
import signal
import sys
import threading

import pytest

from maiterm.common.home import Home
from maiterm.host.duties import services
from maiterm.host.family import kill_marked
from maiterm.host.services import tender
from maiterm.host.services.files import MARK_VARIABLE, ServiceFiles
from maiterm.host.services.log import read_log
from tests.support.duties import alive, eventually, pids_in, running
from tests.support.servers import unused_port

SERVE = "echo $$ >> pids; echo listening; until [ -e quit ]; do sleep 0.02; done; exit 3"


@pytest.fixture
def home(tmp_path, monkeypatch):
    async def login_environment():
        return {"PATH": os.environ["PATH"], "STRIPE_KEY": "mine", "MAITERM_DATABASE_URL": "the server's"}

    monkeypatch.setattr(tender, "login_environment", login_environment)
    monkeypatch.setattr(tender, "CHECK_SECONDS", 0.02)
    yield Home(tmp_path / "home")
    kill_marked(MARK_VARIABLE, lambda folder: folder.startswith(str(tmp_path)))


@pytest.fixture
def files(home):
    return ServiceFiles(home.path / "services/1")


@pytest.fixture
async def link(home):
    async with running(services, home) as link:
        yield link


@pytest.fixture
def rows(tmp_path):
    def rows(command=SERVE, **more):
        row = {"id": 1, "run": "a", "state": "starting", "command": command, "folder": str(tmp_path)}
        return [row | {"port": None, "url": "", "pattern": "^listening$" if command == SERVE else ""} | more]

    return rows


@pytest.fixture
def web():
    """A server that something else runs. It answers with its `status`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.status)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status = 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def names(link):
    return [name for name, _ in link.reports]


async def test_it_is_ready_by_its_output_and_a_crash_gives_the_exit_code(link, rows, tmp_path, files):
    link.send("services", rows())
    await link.reported("service.ready", id=1, run="a")
    (tmp_path / "quit").touch()
    await link.reported("service.ended", run="a", crashed=True, exit_code=3, detail="exited with code 3")
    assert "\nlistening\n" in read_log(files.folder, size=1000)[0]


@pytest.mark.parametrize("check", ["port", "url"])
async def test_it_is_ready_once_it_answers(link, rows, check):
    port = unused_port()
    wanted = {"port": port} if check == "port" else {"url": f"http://127.0.0.1:{port}/"}
    link.send("services", rows(f"{sys.executable} -m http.server -b 127.0.0.1 ${{PORT:-{port}}}", **wanted))
    await link.reported("service.ready")


async def test_a_program_that_buffers_into_a_pipe_is_still_seen_to_be_ready(link, rows):
    link.send(
        "services",
        rows(
            f"{sys.executable} -c 'print(\"\\033[1mup\\033[0m 42\"); import signal; signal.pause()'", pattern=r"^up \d+"
        ),
    )
    await link.reported("service.ready")


async def test_it_gets_the_login_environment_and_none_of_maiterms(link, rows, files):
    link.send("services", rows('echo "<$STRIPE_KEY,$MAITERM_DATABASE_URL>"', pattern="never"))
    await link.reported("service.ended", crashed=False, exit_code=0)
    assert "<mine,>" in read_log(files.folder, size=1000)[0]
    assert names(link) == ["service.ended"]


async def test_somebody_elses_answer_is_not_taken_for_readiness(link, rows, web, tmp_path):
    link.send("services", rows("touch ran", port=web.server_port))
    assert "something else already answers on port" in (await link.reported("service.ended", crashed=True))["detail"]
    assert not (tmp_path / "ran").exists()


async def test_a_folder_that_is_gone_is_named(link, rows):
    link.send("services", rows(folder="/no/such/folder"))
    assert "/no/such/folder: No such file" in (await link.reported("service.ended", crashed=True))["detail"]


async def test_a_stop_asks_politely_and_ends_all_that_it_started(link, rows, tmp_path):
    command = "trap 'touch saved; exit' TERM; set -m; sleep 600 & echo $! $$ > pids; wait"
    link.send("services", rows(command))
    pids = await pids_in(tmp_path / "pids")
    link.send("services", rows(command, state="stopping"))
    await link.reported("service.ended", crashed=False, exit_code=None)
    assert not alive(*pids)
    assert (tmp_path / "saved").exists()


async def test_the_next_host_adopts_it_and_does_not_start_it_again(home, rows, tmp_path):
    for _ in ("first host", "second host"):
        async with running(services, home) as link:
            link.send("services", rows())
            await link.reported("service.ready")
    (pid,) = await pids_in(tmp_path / "pids")
    assert alive(pid)
    async with running(services, home) as link:
        link.send("services", rows(state="stopping"))
        await link.reported("service.ended")
    assert not alive(pid)


async def test_a_crash_while_no_host_ran_is_reported_with_its_exit_code(home, rows, tmp_path, files):
    async with running(services, home) as link:
        link.send("services", rows())
        await link.reported("service.ready")
    (tmp_path / "quit").touch()
    await eventually(lambda: files.lock.holder() is None)
    async with running(services, home) as link:
        link.send("services", rows(state="ready"))
        await link.reported("service.ended", crashed=True, exit_code=3)


async def test_when_its_keeper_is_killed_it_is_ended_and_not_started_again(link, rows, tmp_path, files):
    link.send("services", rows())
    await link.reported("service.ready")
    os.kill(files.lock.holder(), signal.SIGKILL)
    assert "ended unseen" in (await link.reported("service.ended", crashed=True))["detail"]
    (pid,) = await pids_in(tmp_path / "pids")
    await eventually(lambda: not alive(pid))


async def test_one_that_was_removed_while_no_host_ran_is_stopped_and_forgotten(home, rows, tmp_path, files):
    async with running(services, home) as link:
        link.send("services", rows())
        await link.reported("service.ready")
    async with running(services, home) as link:
        link.send("services", [])
        await eventually(lambda: not files.folder.exists())
    assert not alive(*await pids_in(tmp_path / "pids"))


async def test_one_that_something_else_runs_is_followed_by_its_check(link, rows, web):
    link.send("services", rows("", state="unchecked", url=f"http://127.0.0.1:{web.server_port}/health"))
    for count, status in enumerate([503, 302, 200], 1):
        await eventually(lambda count=count: len(link.reports) == count)
        web.status = status
    assert names(link) == ["service.ready", "service.ended", "service.ready"]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("secrets.env", b"a: b", "is not a Procfile"),
        ("Procfile", b"\xff", "is not UTF-8"),
        ("Procfile", b"#" * 70_000, "over the limit of 64 kB"),
    ],
    ids=["another file", "binary", "huge"],
)
async def test_only_a_plausible_procfile_is_read(link, tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    link.send("lookups", [{"id": 5, "kind": "procfile", "arguments": {"path": str(tmp_path / name)}}])
    ((_, arguments),) = await eventually(lambda: link.requests)
    assert list(arguments["answer"]) == ["problem"]
    assert problem in arguments["answer"]["problem"]
