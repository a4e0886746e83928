"""What cleaners, crashes and slips of the hand do to a data folder, and what odd machines do to a server."""

import http.client
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil
import pytest

from maiterm.cli import machine
from tests.support.installation import ApiError, Installation, is_running, kill

pytestmark = pytest.mark.processes

# The server alone, on a clock that SIGUSR2 sets back three hours.
ON_A_MOVABLE_CLOCK = """
import signal, time, time_machine, maiterm.manage
clock = time_machine.travel(time.time()).start()
signal.signal(signal.SIGUSR2, lambda *_: clock.shift(-3 * 3600))
maiterm.manage.main()
"""


@pytest.fixture
def maiterm(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


def assert_delivers(tab, text="Check the pears"):
    tab.wait_for_follow_up(tab.follow_up(text))


def problems(maiterm):
    found = json.loads(maiterm.cli("doctor", "--json", check=False).stdout)
    return [check["detail"] for check in found if check["state"] == "problem"]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".log"}


def test_run_time_files_that_a_cleaner_takes_come_back(tmp_path):
    with Installation(tmp_path, home=tmp_path / ("long" * 20)) as maiterm:
        tab, home = maiterm.demo(), maiterm.home.path
        maiterm.cli("services", "add", "nap", "sleep 600")
        maiterm.cli("services", "start", "nap")
        maiterm.wait_for(lambda: any(home.glob("services/*/status.json")))
        before = [maiterm.server_pid, maiterm.host_pid, tab.agent_pid()]
        link = Path(tab.tmux_socket).parent

        for path in [*home.rglob("*.lock"), *home.rglob("*.held"), *home.glob("host/*.sock"), home / "connection.json"]:
            path.unlink()
        for folder in ("tabs", "spool"):
            shutil.rmtree(home / "host" / folder)
        link.unlink()
        maiterm.wait_for(lambda: maiterm.home.connection() and tab.current_pane(), "the files to come back")
        assert_delivers(tab)
        assert problems(maiterm) == []
        assert [maiterm.server_pid, maiterm.host_pid, tab.agent_pid()] == before

        (keeper,) = maiterm.wait_for(lambda: machine.services(maiterm.home)).values()
        maiterm.wait_for(lambda: len(list(home.rglob("*.held"))) == 3)
        for path in [*home.rglob("*.lock"), *home.glob("host/*.sock")]:
            path.unlink()
        maiterm.cli("down", "--all")
        maiterm.wait_for(lambda: not any(map(is_running, [*before, keeper])), "every process to end")


@pytest.mark.parametrize("content", [b"", b"\xff\x00["])
def test_no_throw_away_file_stops_it_and_the_agent_is_adopted(maiterm, content):
    tab, home = maiterm.demo(), maiterm.home.path
    assert_delivers(tab, "First")
    agent = tab.agent_pid()
    maiterm.stop()
    assert not list(home.glob("celerybeat*"))
    (files,) = home.glob("host/tabs/*")
    (files / "events").mkdir(exist_ok=True)
    never_damaged = {"secret", "port", "maiterm.sqlite3", "maiterm.sqlite3-wal", "maiterm.sqlite3-shm"}
    more = [home / name for name in ("celerybeat-schedule.dat", "terminal.json", "tunnels.json", "host/spool/1.json")]
    found = [path for folder in (home, files) for path in folder.iterdir() if path.is_file()]
    for path in {*found, *more, files / "events/1.json"} - {home / name for name in never_damaged}:
        path.write_bytes(content)
    for path in (home / "host/spool/2.json", files / "events/2.json"):
        path.write_text("[5]")
    (home / "host/tmux.sock").unlink()

    maiterm.cli("up", "--detach", "--no-browser")
    assert_delivers(tab, "Second")
    assert maiterm.tmux("list-panes", "-a", "-F", "#{pane_pid}").split() == [str(agent)]
    assert ["tunnels.json is empty or damaged" in problem for problem in problems(maiterm)] == [True]
    kill(agent)
    assert_delivers(tab, "After a restart")


def test_an_agent_that_cannot_be_adopted_gets_no_twin(maiterm):
    tab = maiterm.demo()
    assert_delivers(tab, "First")
    agent = tab.agent_pid()
    maiterm.stop()
    shutil.rmtree(maiterm.home.path / "host/tabs")
    maiterm.django("from maiterm.core.models import Token; Token.objects.filter(kind='tab').delete()")
    maiterm.start()
    follow_up = tab.follow_up("Second")
    tab.wait_for_follow_up(follow_up, "due", held_by=f"process {agent}")
    assert [f"process {agent}" in problem for problem in problems(maiterm)] == [True]
    assert maiterm.tmux("list-panes", "-a", "-F", "#{pane_pid}").split() == [str(agent)]
    kill(agent)
    tab.wait_for_follow_up(follow_up)


def test_a_lost_database_is_not_a_new_install(maiterm, tmp_path):
    tab, database = maiterm.demo(), maiterm.home.database
    tab.mcp("createTasks", tasks=[{"title": "Prune the pears"}])
    agent, server, host = tab.agent_pid(), maiterm.server_pid, maiterm.host_pid
    moved = database.rename(tmp_path / "moved.sqlite3")
    maiterm.wait_for(lambda: not (is_running(server) or is_running(host)), "the server to stop")
    stranger = Installation(tmp_path / "other")
    stranger.cli("token", "any")

    for replace in (lambda: None, database.touch, lambda: shutil.copy(stranger.home.database, database)):
        for path in maiterm.home.path.glob("maiterm.sqlite3*"):
            path.unlink()
        replace()
        before = files_in(maiterm.home.path)
        assert "maiterm restore" in maiterm.cli("up", "--detach", "--no-browser", check=False).stderr
        assert before.items() <= files_in(maiterm.home.path).items()
        assert problems(maiterm)

    maiterm.cli("restore", moved)
    maiterm.start()
    assert "Prune the pears" in tab.mcp("listTasks")
    assert_delivers(tab)
    assert tab.agent_pid() == agent


@pytest.mark.parametrize("replaced", [False, True])
def test_a_database_that_is_moved_while_requests_come_has_every_accepted_write(maiterm, tmp_path, replaced):
    tasks, server, database = f"projects/{maiterm.connect().project}/tasks/", maiterm.server_pid, maiterm.home.database
    accepted = {maiterm.post(tasks, title="Before the move")["title"]}
    moved = database.rename(tmp_path / "moved.sqlite3")
    if replaced:
        database.touch()
    while is_running(server):
        with suppress(ApiError, OSError, http.client.HTTPException):
            accepted.add(maiterm.post(tasks, title=f"After it, {len(accepted)}")["title"])

    with closing(sqlite3.connect(moved)) as opened:
        assert accepted <= {title for (title,) in opened.execute("SELECT title FROM tasks_app_task")}
    assert database.read_bytes() == b"" if replaced else not database.exists()


def test_a_database_that_is_moved_to_another_disk_and_back_has_every_write(maiterm, tmp_path):
    tasks, server, database = f"projects/{maiterm.connect().project}/tasks/", maiterm.server_pid, maiterm.home.database
    task = maiterm.post(tasks, title="Only in the log")
    moved = shutil.copy(database, tmp_path / "moved.sqlite3")
    database.unlink()
    maiterm.wait_for(lambda: not is_running(server), "the server to stop")
    assert "may hold its last writes" in maiterm.cli("up", "--detach", "--no-browser", check=False).stderr

    shutil.move(moved, database)
    maiterm.start()
    assert maiterm.get(f"tasks/{task['id']}/")["title"] == "Only in the log"


def test_a_stop_says_when_a_reader_kept_the_last_writes_in_the_log(maiterm):
    tasks = f"projects/{maiterm.connect().project}/tasks/"
    with closing(sqlite3.connect(maiterm.home.database)) as reader:
        reader.executescript("BEGIN; SELECT * FROM tasks_app_task")
        maiterm.post(tasks, title="Only in the log")
        maiterm.stop()
    assert "The last writes may be only in" in maiterm.logs()


@pytest.mark.parametrize("replaced", [False, True])
def test_no_command_deletes_the_log_of_a_moved_database(maiterm, tmp_path, replaced):
    tasks, database = f"projects/{maiterm.connect().project}/tasks/", maiterm.home.database
    task = maiterm.post(tasks, title="Only in the log")
    maiterm.kill_server()
    moved = database.rename(tmp_path / "moved.sqlite3")
    if replaced:
        database.touch()
    for command in (["token", "any"], ["backup"], ["export"]):
        assert "maiterm restore" in maiterm.cli(*command, check=False).stderr
    for command in (["migrate"], ["shell", "-c", "User.objects.count()"]):
        assert "may hold its last writes" in maiterm.manage(*command).stderr

    said = maiterm.cli("restore", moved).stdout
    (log,) = maiterm.home.path.glob("backups/stranded-*-wal")
    assert str(log) in said
    log.rename(f"{moved}-wal")
    maiterm.cli("restore", moved)
    maiterm.start()
    assert maiterm.get(f"tasks/{task['id']}/")["title"] == "Only in the log"


@pytest.mark.parametrize("content", [b"", b"\xff" * 64])
def test_a_damaged_secret_says_what_to_do(tmp_path, content):
    maiterm = Installation(tmp_path)
    maiterm.home.create().secret_file.write_bytes(content)
    said = maiterm.cli("up", "--detach", "--port", maiterm.port, check=False).stderr
    assert said.endswith("secret is empty or damaged. Delete it, and a new one is made; browsers then sign in again.\n")
    assert "secret is empty" in problems(maiterm)[0]


def test_an_odd_zone_locale_and_folder_name_all_work(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "latin-1"}
    folder = tmp_path / "梨 #(x) 'café';"
    folder.mkdir()
    with Installation(tmp_path, home=tmp_path / "dätä #1 'a'", environment={"TZ": "JST-9", **ascii_only}) as maiterm:
        tab = maiterm.demo(folder=folder)
        assert tab.row()["folder"] == psutil.Process(tab.agent_pid()).cwd() == str(folder.resolve())
        hour = (datetime.now(UTC).hour + 12) % 24
        reply = tab.mcp("createFollowUp", prompt="Later", at=f"{(hour + 9) % 24}:00")
        assert f"JST ({hour:02}:00 UTC)" in reply
        tab.mcp("createTasks", tasks=[{"title": "剪定 pears"}])
        assert "pears" in maiterm.cli("tasks", folder=folder).stdout
        assert_delivers(tab)
        subprocess.run(["git", "init", "-q"], cwd=maiterm.folder, check=True)
        project = maiterm.connect().project
        assert maiterm.connect(folder=maiterm.folder.rename(tmp_path / "renamed")).project == project

        if sys.platform == "linux":  # macOS allows no such name
            (unreadable := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
            assert "caf\\xe9 is not UTF-8" in maiterm.cli("connect", folder=unreadable, check=False).stderr


def test_a_follow_up_fires_after_the_clock_is_set_back(tmp_path):
    maiterm = Installation(tmp_path)
    command = [sys.executable, "-I", "-c", ON_A_MOVABLE_CLOCK, "up", "--quiet", "--port", str(maiterm.port)]
    with subprocess.Popen(command, env=maiterm.environment) as server:
        try:
            maiterm.wait_for(lambda: maiterm.host_pid)
            maiterm.wait_for_host()
            tab = maiterm.demo()
            server.send_signal(signal.SIGUSR2)
            follow_up = maiterm.post(f"tabs/{tab.id}/follow-ups/", prompt="Check the pears", in_minutes=1)
            assert datetime.fromisoformat(follow_up["due_at"]) < datetime.now(UTC)
            maiterm.make_due(follow_up["id"], late=3 * 3600)
            tab.wait_for_follow_up(follow_up["id"])
        finally:
            maiterm.close()


def test_a_huge_body_is_refused_before_it_is_stored(maiterm):
    with socket.create_connection(("127.0.0.1", maiterm.port), timeout=60) as client:
        client.sendall(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000000\r\n\r\n")
        assert client.recv(1000).startswith(b"HTTP/1.1 413")

    server, piece = psutil.Process(maiterm.server_pid), b"x" * 2**20
    before, most = server.memory_info().rss, 0

    def pieces():
        nonlocal most
        for _ in range(200):
            most = max(most, server.memory_info().rss)
            yield piece

    for headers in ({"Content-Length": str(200 * len(piece))}, {}):
        client = http.client.HTTPConnection("127.0.0.1", maiterm.port, timeout=60)
        client.request("POST", "/api/v1/projects/", pieces(), headers)
        assert json.load(client.getresponse())["code"] == "too_large"
        client.close()
    assert max(most, server.memory_info().rss) - before < 50 * 2**20
    assert maiterm.rows("projects/") == []
