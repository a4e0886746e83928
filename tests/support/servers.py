"""Throw-away PostgreSQL and Redis servers on loopback.

with Postgres() as postgres, Redis() as redis:
    ...  # postgres.url, redis.url
    postgres.kill()  # or stop(), for a clean shutdown
    postgres.start()  # same port, same data
"""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import redis

START_SECONDS = 90
# Debian and Homebrew keep PostgreSQL's server programs off PATH.
POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


class MissingProgram(Exception):
    pass


def unused_port():
    """Below the range that outgoing connections draw from, so that none takes it while its server is stopped."""
    while True:
        port = 20000 + secrets.randbelow(12000)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = unused_port()
        self.password = secrets.token_hex(12)  # loopback is open to the machine's other users
        self.process = None

    def __enter__(self):
        # Not pytest's tmp_path, which another user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="maiterm-test-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        """Return once it answers."""
        if self.running:
            return
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = self.spawn(self.command(), output)
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if not self.running or time.monotonic() > deadline:
                raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.05)

    def stop(self):
        if self.running:
            self.process.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            self.kill()

    def kill(self):
        """SIGKILL for the server and every process of it."""
        if not self.running:
            return
        server = psutil.Process(self.process.pid)
        server.suspend()  # so that it starts no more of them
        children = server.children(recursive=True)
        for process in [*children, server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        while any(map(_is_alive, children)):
            time.sleep(0.01)

    def restart(self):
        self.stop()
        self.start()

    def spawn(self, command, output, **options):
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env={"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )


class Postgres(Server):
    stop_signal = signal.SIGINT  # its fast shutdown, which does not wait for clients

    @property
    def url(self):
        return self.url_of("maiterm")

    def url_of(self, database):
        return f"postgres://maiterm:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, name=None):
        """The URL of one more empty database."""
        name = name or f"maiterm_{secrets.token_hex(4)}"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return self.url_of(name)

    def __enter__(self):
        super().__enter__().new_database("maiterm")
        return self

    def prepare(self):
        folders = [str(found) for pattern in POSTGRES_FOLDERS for found in sorted(Path("/").glob(pattern))[::-1]]
        initdb = shutil.which("initdb", path=os.pathsep.join([*folders, *os.get_exec_path()]))
        if initdb is None:
            raise MissingProgram("These tests need PostgreSQL's server programs. Install the postgresql package.")
        self.programs = Path(initdb).resolve().parent
        # PostgreSQL will not run as root.
        nobody = pwd.getpwnam("nobody")
        self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
        (self.folder / "password").write_text(self.password)
        if self.account:
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = ["--username=maiterm", "--pwfile=password", "--auth=password", "--encoding=UTF8", "--no-sync"]
        process = self.spawn([initdb, *options, "--pgdata=data"], subprocess.PIPE)
        output, _ = process.communicate()
        if process.returncode:
            raise RuntimeError(f"initdb failed:\n{output.decode()}")

    def spawn(self, command, output):
        return super().spawn(command, output, **self.account)

    def command(self):
        # Without fsync a killed server loses nothing. Only a crash of the machine would.
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "max_connections=200"]
        return [self.programs / "postgres", "-D", "data", "-p", str(self.port), *(f"--{one}" for one in settings)]

    def answers(self):
        try:
            psycopg.connect(self.url_of("postgres"), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Server):
    """Keeps nothing on disk, so each restart loses every queue and group."""

    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def prepare(self):
        self.program = shutil.which("redis-server") or shutil.which("valkey-server")
        if self.program is None:
            raise MissingProgram("These tests need redis-server. Install the redis-server or redis package.")

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return [self.program, *address, "--requirepass", self.password, "--save", ""]

    def answers(self):
        try:
            with redis.Redis.from_url(self.url, socket_timeout=5, retry=None) as client:
                return client.ping()
        except redis.RedisError:
            return False


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
