"""A real maiterm in a temporary folder: `maiterm up` on a free port, its host and tmux, and ways to drive them."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil

from maiterm.common.home import Home
from maiterm.common.ports import free_port
from maiterm.host.tmux import Tmux
from tests.support.agents import shell_runtime
from tests.support.agents.demo import Transcript

SECONDS = 60
MAITERM = str(Path(sys.executable).with_name("maiterm"))
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition, what="the condition", seconds=SECONDS, explain=lambda: ""):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}.\n{explain()}"
        time.sleep(0.05)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(*pids, number=signal.SIGKILL):
    for pid in filter(None, pids):
        with suppress(ProcessLookupError):
            os.kill(pid, number)
    wait_for(lambda: not any(map(is_running, filter(None, pids))), f"the end of {pids}")


class ApiError(AssertionError):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body}")
        self.status, self.body = status, body


class Installation:
    """Use as `with Installation(folder) as maiterm:`. `environment` is added to that of every command."""

    def __init__(self, root, *, environment=None, home=None):
        self.root = Path(root).resolve()
        self.home = Home(Path(home) if home else self.root / "data")
        self.user_home, self.folder = self.root / "user", self.root / "orchard"
        for folder in (self.user_home, self.folder):
            folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "HOME": str(self.user_home),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "MAITERM_HOME": str(self.home.path),
            **(environment or {}),
        }
        self._terminals = []

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    # Processes

    def start(self, **environment):
        """Start the server, and wait until its host is connected."""
        self.cli("up", "--port", str(self.port), "--no-browser", "--detach", environment=environment)
        self.wait_for_host()
        return self

    def wait_for_host(self):
        self.wait_for(lambda: self.host_pid and any(host["online"] for host in self.rows("hosts/")), "the host")

    def stop(self):
        """As `maiterm down` does: agents go on running."""
        host = self.host_pid
        self.cli("down")
        self.wait_for(lambda: not (host and is_running(host)), "the host to stop")

    @property
    def server_pid(self):
        return self.home.server_lock.holder()

    @property
    def host_pid(self):
        return self.home.host_lock.holder()

    def kill_server(self):
        """SIGKILL. Its host then stops by itself."""
        host = self.host_pid
        kill(self.server_pid)
        self.wait_for(lambda: not (host and is_running(host)), "the host to stop")

    def kill_host(self):
        """SIGKILL. The server starts another."""
        kill(self.host_pid)

    def power_off(self):
        """End everything at once, as a power cut would. `start` is then the boot."""
        with suppress(psutil.Error):
            kill(self.server_pid)
        kill(self.host_pid)
        _kill_tmux(self.tmux)

    def close(self):
        for terminal in self._terminals:
            terminal.close()
        with suppress(AssertionError):
            kill(self.server_pid, number=signal.SIGTERM)  # lets services and scripts be stopped
            wait_for(lambda: not self.host_pid, seconds=10)
        self.power_off()
        if (link := Tmux(self.home).socket.parent).is_symlink():
            link.unlink()

    # Commands

    def cli(self, *arguments, environment=None, folder=None, check=True, stdin=""):
        done = subprocess.run(
            [MAITERM, *map(str, arguments)],
            env=self.environment | (environment or {}),
            cwd=folder or self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=2 * SECONDS,
        )
        assert not check or done.returncode == 0, f"maiterm {arguments} failed: {done.stderr}\n{self.logs()}"
        return done

    def run(self, runtime, *arguments, name="", project="", **options):
        """`maiterm run --detach`. `options` are those of `cli`."""
        flags = ["--name", name, "--project", project, "--detach", "--json"]
        return Tab(self, **json.loads(self.cli("run", runtime, *flags, "--", *arguments, **options).stdout))

    def demo(self, *arguments, **options):
        """A demo agent with no tour and a `transcript`, once it is idle."""
        transcript = self.new_transcript()
        tab = self.run("demo", "--quiet", "--transcript", transcript.path, *arguments, **options)
        tab.transcript = transcript
        tab.wait_until("idle")
        self.wait_for(lambda: tab.row()["session_id"], "the session id")
        return tab

    def add_shell_runtime(self):
        """After this, `run("shell", SCRIPT)` has `sh -c SCRIPT` for its agent."""
        shutil.copy(shell_runtime.__file__, self.home.folder("runtimes") / "shell.py")

    def new_transcript(self):
        return Transcript(self.root / f"transcript-{time.time_ns()}.jsonl")

    def connect(self, *, name="", project="", **options):
        return Tab(
            self, **json.loads(self.cli("connect", "--name", name, "--project", project, "--json", **options).stdout)
        )

    def terminal(self, *, size=(120, 40), **environment):
        """A human's terminal with a shell in it, where `maiterm` is on PATH."""
        path = {"PATH": f"{Path(MAITERM).parent}{os.pathsep}{self.environment['PATH']}", "PS1": "shell> "}
        self._terminals.append(Terminal(self, size, self.environment | path | environment))
        return self._terminals[-1]

    def manage(self, *arguments, timeout=SECONDS):
        command = [Path(MAITERM).with_name("python"), "-I", "-m", "maiterm.manage", *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=timeout)

    def django(self, code, timeout=SECONDS):
        """Run code against the server's database, and return what it prints. This takes a second or two."""
        done = self.manage("shell", "--no-imports", "-c", code, timeout=timeout)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def make_due(self, follow_up_id, *, late=0):
        """Move a time follow-up so that it came due `late` seconds ago, without waiting out its minutes."""
        self.django(
            "from datetime import timedelta; from django.utils import timezone\n"
            "from followups_app.models import FollowUp\n"
            f"due_at = timezone.now() - timedelta(seconds={late})\n"
            f"assert FollowUp.objects.filter(pk={int(follow_up_id)}).update(due_at=due_at)"
        )

    # HTTP

    def api(self, method, path, body=None, headers=None):
        """`path` is under /api/v1/. Raises `ApiError` for a refusal."""
        return _request(method, f"{self.url}/api/v1/{path}", self.home.connection().operator_token, body, headers)

    def get(self, path):
        return self.api("GET", path)

    def post(self, path, **body):
        return self.api("POST", path, body)

    def patch(self, path, **body):
        return self.api("PATCH", path, body)

    def rows(self, path):
        """Every row of a paged list."""
        rows, page = [], self.get(path)
        while True:
            rows += page["results"]
            if not page["next"]:
                return rows
            page = self.get(page["next"].partition("/api/v1/")[2])

    # Looking and waiting

    def tmux(self, *arguments, check=True):
        return _tmux(Tmux(self.home).socket, *arguments, check=check)

    def logs(self):
        return "\n".join(f"--- {log.name}\n{log.read_text()[-4000:]}" for log in self.home.path.rglob("*.log"))

    def wait_for(self, condition, what="the condition", seconds=SECONDS):
        return wait_for(condition, what, seconds, self.logs)


@dataclass
class Tab:
    """What `run --json` or `connect --json` printed."""

    installation: Installation
    tab: int
    project: int
    mcp_url: str
    token: str
    tmux_socket: str = ""
    pane: str = ""
    transcript: Transcript | None = None

    @property
    def id(self):
        return self.tab

    def row(self):
        return self.installation.get(f"tabs/{self.id}/")

    def do(self, verb):
        return self.installation.post(f"tabs/{self.id}/{verb}/")

    def mcp(self, tool, **arguments):
        """Call a tool as this tab, and return the reply's text, a refusal's too."""
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return _request("POST", self.mcp_url, self.token, call)["result"]["content"][0]["text"]

    def follow_up(self, prompt):
        """Schedule one, click Send now, and return its id."""
        made = self.installation.post(f"tabs/{self.id}/follow-ups/", prompt=prompt, in_minutes=60)
        self.installation.post(f"follow-ups/{made['id']}/send/")
        return made["id"]

    def wait_for_follow_up(self, follow_up_id, state="delivered", held_by=""):
        """Its row, once it is in that state with those words in what holds it."""

        def read():
            return self.installation.get(f"follow-ups/{follow_up_id}/")

        def reached():
            row = read()
            return row if row["state"] == state and held_by in (row["held_by"] or "") else None

        return wait_for(reached, f"{state} {held_by}", explain=lambda: f"{read()}\n{self._explain()}")

    def current_pane(self):
        """After a wake or a reboot the agent is in another pane than `pane`. Empty while it has none."""
        for record in self.installation.home.path.glob("host/tabs/*/record.json"):
            with suppress(FileNotFoundError):
                if json.loads(record.read_text())["tab"] == self.id:
                    mine = f"#{{==:#{{@maiterm_agent}},{record.parent.name}}}"
                    return self.installation.tmux("list-panes", "-a", "-f", mine, "-F", "#D", check=False).strip()
        return ""

    def agent_pid(self):
        return int(self.installation.tmux("display-message", "-p", "-t", self.current_pane(), "#{pane_pid}"))

    def screen(self):
        pane = self.current_pane()
        return self.installation.tmux("capture-pane", "-p", "-t", pane, check=False) if pane else ""

    def keys(self, *keys):
        self.installation.tmux("send-keys", "-t", self.current_pane(), *keys)

    def type(self, text):
        self.keys("-l", "--", text)

    def prompt(self, text):
        self.type(text)
        self.wait_for_screen(text[:40])
        self.keys("Enter")

    def wait_for_screen(self, text):
        self.wait_for(lambda: text in self.screen(), f"{text!r} on the screen")

    def wait_until(self, agent_state):
        self.wait_for(lambda: self.row()["agent"] == agent_state, f"the agent to be {agent_state}")

    def wait_for(self, condition, what="the condition", seconds=SECONDS):
        return wait_for(condition, what, seconds, self._explain)

    def _explain(self):
        return f"{self.screen().rstrip()}\n{self.installation.logs()}"


class Terminal:
    """A tmux server of its own stands in for a terminal emulator, so keys sent here reach a tab as a human's do."""

    def __init__(self, installation, size, environment):
        self._installation = installation
        shell = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in environment.items()), "sh", "-i"])
        self.tmux(
            "-f", "/dev/null", "new-session", "-d", "-x", size[0], "-y", size[1], "-c", installation.folder, shell
        )
        self.wait_for_screen("shell>")

    @cached_property
    def _socket(self):
        return Tmux(self._installation.home).socket.with_name(f"{time.time_ns() % 10**9}.t")

    def tmux(self, *arguments, check=True):
        return _tmux(self._socket, *arguments, check=check)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", "-J", *flags)

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.keys("-l", "--", line)
        self.keys("Enter")

    def wait_for_screen(self, text):
        wait_for(lambda: text in self.screen(), f"{text!r} in the terminal", explain=self.screen)

    def close(self):
        """As closing its window does."""
        self.tmux("kill-server", check=False)


def _tmux(socket_path, *arguments, check):
    command = ["tmux", "-u", "-S", *map(str, [socket_path, *arguments])]
    done = subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True, timeout=SECONDS)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout


def _kill_tmux(tmux):
    with suppress(ValueError, psutil.NoSuchProcess):
        server = psutil.Process(int(tmux("display-message", "-p", "#{pid}", check=False)))
        kill(server.pid, *(process.pid for process in server.children(recursive=True)))


def _request(method, url, token, body, headers=None):
    headers = {
        **(headers or {}),
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers, method=method)
    try:
        with _DIRECT.open(request, timeout=SECONDS) as response:
            return json.loads(response.read() or "null")
    except urllib.error.HTTPError as error:
        raise ApiError(error.code, error.read().decode()) from None
