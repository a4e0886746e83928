"""Starting and stopping this machine's server from a command."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from typing import NoReturn

from maiterm.common.client import Client
from maiterm.common.environment import python_module, scrubbed
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Connection, Home, ProcessLock

_START_SECONDS = 120  # a first start migrates, and a busy machine is slow
_STOP_SECONDS = 20
_POLL_SECONDS = 0.05


def exec_manage(*arguments: str) -> NoReturn:
    """Become a management command, with none of the caller's secrets."""
    command = python_module("maiterm.manage", *arguments)
    sys.stdout.flush()
    os.execve(command[0], command, _environment(Home.find()))


def ensure_running(home: Home) -> Connection:
    return serving(home) or start_detached(home, "--any-port")


def serving(home: Home) -> Connection | None:
    """The connection, if this data folder's own server answers on it."""
    connection = home.connection()
    if connection is None or home.server_lock.holder() is None:
        return None
    try:
        Client(connection.url, "", timeout=5).health()
    except Unavailable:
        return None
    return connection


def start_detached(home: Home, *options: str) -> Connection:
    """Start a server that outlives this terminal, and wait until it answers."""
    log_path = home.folder("logs") / "server.log"
    with log_path.open("ab") as log:
        start_of_log = log.tell()
        server = subprocess.Popen(
            python_module("maiterm.manage", "up", "--quiet", *options),
            env=_environment(home),
            cwd=home.path,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        if connection := serving(home):
            return connection
        # If ours lost the lock to a server that another command started at the same moment, wait for that one.
        if server.poll() is not None and home.server_lock.holder() is None:
            said = log_path.read_bytes()[start_of_log:].decode(errors="replace").strip().rpartition("\n")[2]
            if said.startswith("maiterm: "):
                raise Refused("server_failed", said.removeprefix("maiterm: "))
            raise Refused("server_failed", f"The server did not start ({said}). See {log_path}.")
        time.sleep(_POLL_SECONDS)
    raise Refused("server_failed", f"The server did not answer in {_START_SECONDS} s. See {log_path}.")


def stop(home: Home) -> bool:
    """Stop the server and the host, and leave the agents running. False if neither ran."""
    stopped = [_stop_holder(lock) for lock in (home.server_lock, home.host_lock)]
    return any(stopped)


def _stop_holder(lock: ProcessLock) -> bool:
    if (pid := lock.holder()) is None:
        return False
    for how in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, how)
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            if lock.holder() != pid:
                return True
            time.sleep(_POLL_SECONDS)
    raise Refused("still_running", f"Process {pid} did not stop. End it yourself.")


def _environment(home: Home) -> dict[str, str]:
    return scrubbed() | {"MAITERM_HOME": str(home.path)}
