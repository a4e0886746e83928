"""The Procfile's processes on a real PostgreSQL and Redis, and machines that join them.

with Cluster(folder) as cluster:
    laptop = cluster.machine("laptop")  # an Installation whose host has joined the first web process
    cluster.kill("worker.1"); cluster.start("worker.1")
"""

import itertools
import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path

from tests.support.installation import SECONDS, Installation, wait_for
from tests.support.servers import Postgres, Redis, unused_port

PROCFILE = dict(line.split(": ", 1) for line in (Path(__file__).parents[2] / "Procfile").read_text().splitlines())
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Cluster:
    def __init__(self, root, names=("web.1", "web.2", "worker.1", "worker.2", "beat.1"), *, core_each=False):
        self.root, self.names = Path(root).resolve(), names
        self.ports = {name: unused_port() for name in names if name.startswith("web")}
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports.values()]
        self.cores = dict(zip(self.ports, itertools.cycle(sorted(os.sched_getaffinity(0))))) if core_each else {}
        self.processes = {}

    def __enter__(self):
        with ExitStack() as stack:
            self.postgres, self.redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            stack.callback(lambda: [self.kill(name) for name in list(self.processes)])
            self.environment = {
                "HOME": str(self.root),
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
                "LANG": "C.UTF-8",
                "MAITERM_HOME": str(self.root / "server"),
                "MAITERM_DATABASE_URL": self.postgres.url,
                "MAITERM_REDIS_URL": self.redis.url,
            }
            assert self.start("release").wait(2 * SECONDS) == 0, self.logs()
            for name in self.names:
                self.start(name)
            for url in self.urls:
                wait_for(lambda url=url: self.health(url).get("beat") == "ok", url, 2 * SECONDS, self.logs)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start(self, name):
        """`name` is a line of the Procfile, with any suffix after a dot."""
        with (self.root / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                ["sh", "-c", f"exec {PROCFILE[name.partition('.')[0]]}"],
                env=self.environment
                | {"PORT": str(self.ports.get(name, "")), "WEB_CORE": str(self.cores.get(name, ""))},
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self.processes[name]

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def manage(self, *arguments, timeout=None, **environment):
        command = [sys.executable, "-I", "-m", "maiterm.manage", *arguments]
        environment = self.environment | environment
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=timeout)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def django(self, code, timeout=None):
        return self.manage("shell", "--no-imports", "-c", code, timeout=timeout)

    def machine(self, name, *, url=None):
        return self._stack.enter_context(Machine(self, name, url or self.urls[0]))

    def health(self, url):
        try:
            with _DIRECT.open(f"{url}/healthz", timeout=SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            return json.load(error)
        except OSError:
            return {}

    def logs(self, tail=3000):
        return "\n".join(f"--- {log.name}\n{log.read_text()[-tail:]}" for log in sorted(self.root.glob("*.log")))


class Machine(Installation):
    """It has a host and no server. Nothing starts its host again but `start`."""

    def __init__(self, cluster, name, url):
        super().__init__(cluster.root / name)
        self.cluster, self.name, self.url = cluster, name, url

    def start(self, **environment):
        token = "" if self.home.connection() else self.cluster.manage("token", self.name, "--host")
        self.cli("host", "--server", self.url, "--detach", stdin=token, environment=environment)
        self.wait_for_host()
        return self

    def django(self, code):
        return self.cluster.django(code)

    def logs(self):
        return f"{super().logs()}\n{self.cluster.logs()}"
