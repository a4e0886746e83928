"""`maiterm mcp`, spoken to line by line, so that anything else on its standard output fails the test."""

import json
import subprocess

import pytest

from maiterm.common.ports import free_port
from tests.support.installation import MAITERM, Installation

pytestmark = pytest.mark.processes


class Stdio:
    def __init__(self, maiterm, *arguments):
        command = [MAITERM, "mcp", *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=maiterm.environment, cwd=maiterm.folder, **pipes)

    def __enter__(self):
        client = {"name": "tests", "version": "1"}
        self.greeting = self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")
        return self

    def __exit__(self, *_):
        rest, _ = self.process.communicate(timeout=60)
        assert (rest, self.process.returncode) == (b"", 0)

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"]


@pytest.fixture
def maiterm(tmp_path):
    """Not started: that is the command's job."""
    installation = Installation(tmp_path)
    yield installation
    installation.close()


def test_it_starts_the_server_keeps_its_tab_and_outlasts_restarts(maiterm):
    together = [Stdio(maiterm, "--name", "editor") for _ in range(2)]
    with together[0] as first, together[1] as second:
        assert "you are tab “editor” in project “orchard”" in first.greeting["instructions"]
        assert "createTasks" in [tool["name"] for tool in first.ask("tools/list")["tools"]]
        assert "Prune the “café” hedge" in first.call("createTasks", tasks=[{"title": "Prune the “café” hedge"}])
        assert "Prune" in second.call("listTasks", scope="tab")
        assert first.call("listTasks", colour="red").startswith("invalid: ")

        maiterm.stop()
        maiterm.port = free_port()
        maiterm.url = f"http://127.0.0.1:{maiterm.port}"
        maiterm.start()
        [tab] = maiterm.rows("tabs/")
        made = maiterm.post(f"tabs/{tab['id']}/follow-ups/", prompt="Sweep up", in_minutes=60)
        maiterm.post(f"follow-ups/{made['id']}/send/")
        assert "Sweep up" in first.call("listTasks")
        maiterm.wait_for(lambda: maiterm.get(f"follow-ups/{made['id']}/")["state"] == "delivered", "the receipt")

        maiterm.kill_server()
        assert "Prune" in second.call("listTasks", scope="tab")
        maiterm.url = maiterm.home.connection().url
        maiterm.post(f"tabs/{tab['id']}/close/")
        assert "tab was closed" in first.call("listTasks")

    with Stdio(maiterm, "--name", "editor"), Stdio(maiterm, "--name", "desktop"):
        assert [row["name"] for row in maiterm.rows("tabs/")] == ["editor", "desktop"]
