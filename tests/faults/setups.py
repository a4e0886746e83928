"""The two set-ups, and what can go wrong in each. A fault returns once what it broke has been started again."""

import sqlite3
import time
from contextlib import ExitStack, closing, suppress

import psutil

from tests.faults import family
from tests.support.cluster import Cluster
from tests.support.installation import SECONDS, Installation, kill, wait_for
from tests.support.proxy import Proxy

# The first claim of a message and its receipt are both rolled back, as if the server had not committed them.
_CLAIMS_DO_NOT_STICK = """
CREATE TRIGGER claims_do_not_stick AFTER UPDATE OF state ON delivery_message
WHEN NEW.state IN ('sending', 'delivered') AND NEW.attempt < 3
BEGIN
    UPDATE delivery_message SET state = 'due', attempt = NEW.attempt + 1, claimed_at = NULL WHERE id = NEW.id;
END
"""


class Setup:
    """Has a `machine` that runs the agents, and a `proxy` through which clients reach the server."""

    def __init__(self, root, random, record):
        self.root, self.random, self.record = root, random, record
        self.asleep = False

    def __enter__(self):
        with ExitStack() as stack:
            self.start(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def kill_host(self):
        self.machine.wait_for(lambda: self.machine.host_pid, "a host to kill")
        self.machine.kill_host()

    def kill_agent(self):
        if agents := self._pids(
            "list-panes", "-a", "-f", "#{?pane_dead,0,#{!=:#{@maiterm_agent},}}", "-F", "#{pane_pid}"
        ):
            with suppress(psutil.NoSuchProcess):
                agent = psutil.Process(self.random.choice(agents))
                kill(agent.pid, *(child.pid for child in agent.children(recursive=True)))

    def kill_tmux(self):
        kill(*self._pids("display-message", "-p", "#{pid}"))

    def _pids(self, *command):
        """Those that tmux prints, if this run started them."""
        printed = self.machine.tmux(*command, check=False).split()
        return [process.pid for process in family.descendants() if str(process.pid) in printed]

    def cut_sockets(self):
        self.proxy.cut()

    def lose_replies(self):
        for _ in range(self.random.randint(20, 60)):
            self.proxy.drop_replies()
            time.sleep(0.05)
        self.proxy.cut()

    def sleep(self, but=()):
        """Most are short. One in eight outlasts the server's patience with a silent host."""
        seconds = 50 if len(self.record.faults) > len(self.FAULTS) and self.random.random() < 1 / 8 else 0
        self.asleep, began = True, time.time()
        with family.frozen(self.random, but):
            time.sleep(seconds or self.random.uniform(1, 8))
        self.record.frozen.append([began, time.time()])
        self.asleep = False


class One(Setup):
    """`maiterm up` on SQLite. The worker and beat are threads of the server, and die with it."""

    FAULTS = ("kill_server", "kill_host", "cut_sockets", "lose_replies", "sleep", "kill_agent", "kill_tmux")

    def start(self, stack):
        self.machine = stack.enter_context(Installation(self.root))
        self.proxy = stack.enter_context(Proxy([self.machine.port]))

    def shut_down(self):
        self.machine.stop()

    def kill_server(self):
        self.machine.kill_server()
        self.machine.start()

    def break_claims(self):
        with closing(sqlite3.connect(self.machine.home.database, timeout=SECONDS)) as database:
            database.execute(_CLAIMS_DO_NOT_STICK)


class Several(Setup):
    """The Procfile's processes on PostgreSQL and Redis, and a host that has joined them through the proxy."""

    FAULTS = (
        *One.FAULTS,
        "kill_worker",
        "kill_beat",
        "second_beat",
        "restart_redis",
        "restart_postgres",
        "sleep_host_alone",
    )

    def start(self, stack):
        self.cluster = stack.enter_context(Cluster(self.root))
        self.proxy = stack.enter_context(Proxy(self.cluster.ports.values()))
        self.machine = self.cluster.machine("laptop", url=self.proxy.url)

    def shut_down(self):
        self.machine.stop()
        for process in self.cluster.processes.values():
            process.terminate()
        for process in self.cluster.processes.values():
            process.wait(SECONDS)
        self.cluster.redis.stop()
        self.cluster.postgres.stop()

    def kill_server(self):
        name = self.random.choice(list(self.cluster.ports))
        self._replace(name)
        url = f"http://127.0.0.1:{self.cluster.ports[name]}"
        wait_for(lambda: self.cluster.health(url), name, 2 * SECONDS, self.cluster.logs)

    def kill_host(self):
        super().kill_host()
        self.machine.cli("host", "--detach")

    def kill_worker(self):
        self._replace(self.random.choice(["worker.1", "worker.2"]))

    def kill_beat(self):
        self._replace("beat.1")

    def second_beat(self):
        """It stays for the rest of the run."""
        self._replace("beat.2")

    def restart_redis(self):
        self._restart(self.cluster.redis)

    def restart_postgres(self):
        self._restart(self.cluster.postgres)

    def sleep_host_alone(self):
        servers = [*self.cluster.processes.values(), self.cluster.postgres.process, self.cluster.redis.process]
        self.sleep(but=[process.pid for process in servers])

    def _replace(self, name):
        if name in self.cluster.processes:
            if (status := self.cluster.processes[name].poll()) is not None:
                self.record.surprises.append(f"{name} had ended by itself, with status {status}")
            self.cluster.kill(name)
        self.cluster.start(name)

    def _restart(self, server):
        self.random.choice([server.kill, server.stop])()
        time.sleep(self.random.uniform(0, 2))
        server.start()


SETUPS = {"one": One, "several": Several}
