"""maiterm and the bare view, each behind the calls that the peers are also given: `ready`, `create` and `update`."""

import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

from benchmarks.clients import Http
from maiterm.common.home import Home
from maiterm.common.ports import free_port
from tests.support.installation import Installation, wait_for
from tests.support.recorded_calls import as_sent_by

DETAIL = "Made by the benchmark."


def seeded(installation, function, *arguments):
    """What a function of benchmarks.seed returns, when run against that installation's database."""
    code = f"import json; from benchmarks import seed; print(json.dumps(seed.{function}(*{arguments!r})))"
    return json.loads(installation.django(code, timeout=None))  # a million rows take minutes


class Maiterm:
    def __init__(self, installation, size):
        self.name, self.installation = f"maiterm, {size:,} tasks", installation
        self.tab = installation.connect()
        seeded(installation, "tasks", self.tab.project, size)

    def agent(self):
        return Agent(self.installation.connect())

    def stored(self, prefix):
        with closing(sqlite3.connect(self.installation.home.database)) as database:
            return {title for (title,) in database.execute(_TITLES, [f"{prefix}%"])}


_TITLES = "SELECT title FROM tasks_app_task WHERE title LIKE ?"


class Agent(Http):
    def __init__(self, tab):
        super().__init__(tab.mcp_url, tab.token)

    def ready(self):
        return self.call("listTasks", ready=True, limit=100)

    def create(self, title):
        return self.call("createTasks", tasks=[{"title": title, "detail": DETAIL}])

    def update(self, number):
        return self.call("updateTasks", updates=[{"id": number, "status": "active"}])

    def finish(self, number):
        """Its host follows each Active task's changes, and no real agent holds hundreds."""
        return self.call("updateTasks", updates=[{"id": number, "status": "done"}])

    def claim(self):
        return self.call("updateTasks", claim_next=True)


class SdkAgent(Agent):
    more_params = {"unusual": True}  # the server's shortcut leaves such a call to the SDK


class RecordedAgent(Agent):
    """It sends the headers and the `_meta` that a real CLI does."""

    def __init__(self, tab, client):
        super().__init__(tab)
        self._client, self._credential = client, {"Authorization": f"Bearer {tab.token}"}

    def call(self, tool, **arguments):
        headers, self.more_params = as_sent_by(self._client, tool)
        self._headers = headers | self._credential
        return super().call(tool, **arguments)


class BareClient(Http):
    def __init__(self, url, prefix, project):
        super().__init__(url)
        self._prefix, self._project = prefix, project

    def ready(self):
        return self._query("ready")

    def create(self, title):
        return self._query("create", title=title, detail=DETAIL)

    def update(self, number):
        return self._query("update", id=number, lane="active")

    def _query(self, name, **arguments):
        body = json.dumps({"project": self._project, **arguments}).encode()
        return json.loads(self.request("POST", f"/{self._prefix}/{name}", body))


@contextmanager
def maiterm_with(size, folder):
    with Installation(folder) as installation:
        yield Maiterm(installation, size)


@contextmanager
def bare_view(board, folder):
    """Daphne with benchmarks.bare, on a copy of the board's database. Yields its address."""
    home, port = Home(folder).create(), free_port()
    # The copy's connection stays open, or SQLite would checkpoint each time a view closed the only one.
    with closing(sqlite3.connect(home.database)) as copy:
        with closing(sqlite3.connect(board.installation.home.database)) as source:
            source.backup(copy)
        copy.execute("SELECT count(*) FROM core_tab").fetchall()
        daphne = [sys.executable, "-I", "-m", "daphne", "-v0", "-p", str(port), "benchmarks.bare:application"]
        with subprocess.Popen(daphne, env={"MAITERM_HOME": str(folder)}, cwd=folder) as server:
            try:
                wait_for(lambda: _listens(port), "the bare view")
                yield f"http://127.0.0.1:{port}"
            finally:
                server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
