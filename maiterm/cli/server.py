"""Starting and stopping this machine's server from a command."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from typing import IO, NoReturn

from maiterm.common.client import Client
from maiterm.common.environment import python_module, scrubbed
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Connection, Home, ProcessLock

_START_SECONDS = 120  # a first start migrates, and a busy machine is slow
_REACH_SECONDS = 30
_STOP_SECONDS = 20
_POLL_SECONDS = 0.05


def exec_manage(*arguments: str) -> NoReturn:
    """Become a management command, with none of the caller's secrets."""
    home = Home.find()
    if home.has_joined():
        raise Refused("joined", "This needs the database, and the server is on another machine. Run it there.")
    _exec(home, python_module("maiterm.manage", *arguments))


def exec_host(home: Home) -> NoReturn:
    _exec(home, python_module("maiterm.host"))


def ensure_running(home: Home) -> Connection:
    return serving(home) or start_detached(home, "--any-port")


def ensure_started(home: Home) -> None:
    """Enough for what a host can do alone: a server on another machine need not be in reach."""
    if not home.has_joined():
        ensure_running(home)
    elif not home.host_lock.holder():
        with _open_log(home) as log:
            _spawn(home, python_module("maiterm.host"), log)


def serving(home: Home) -> Connection | None:
    """The connection, if this data folder's process runs and its server answers."""
    connection = home.connection()
    if connection is None or _lock(home).holder() is None:
        return None
    try:
        Client(connection.url, "", timeout=5).health()
    except Unavailable:
        return None
    return connection


def start_detached(home: Home, *options: str) -> Connection:
    """Start a server that outlives this terminal, or on a machine that joined one a host, and wait for an answer."""
    joined = home.has_joined()
    command = python_module("maiterm.host") if joined else python_module("maiterm.manage", "up", "--quiet", *options)
    with _open_log(home) as log:
        start_of_log = log.tell()
        started = None if _lock(home).holder() else _spawn(home, command, log)
    deadline = time.monotonic() + (_REACH_SECONDS if joined else _START_SECONDS)
    while time.monotonic() < deadline:
        if connection := serving(home):
            return connection
        # If ours lost the lock to one that another command started at the same moment, wait for that one.
        if (started is None or started.poll() is not None) and _lock(home).holder() is None:
            if started is None:  # the holder was on its way out
                return start_detached(home, *options)
            raise _failure(home, start_of_log)
        time.sleep(_POLL_SECONDS)
    raise Unavailable("server_down", f"The server does not answer{' from here' * joined}. See {home.server_log}.")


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


def _open_log(home: Home) -> IO[bytes]:
    home.folder("logs")
    return home.server_log.open("ab")


def _lock(home: Home) -> ProcessLock:
    return home.host_lock if home.has_joined() else home.server_lock


def _exec(home: Home, command: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execve(command[0], command, _environment(home))


def _spawn(home: Home, command: list[str], log: IO[bytes]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        env=_environment(home),
        cwd=home.path,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )


def _failure(home: Home, start: int) -> Refused:
    said = home.server_log.read_bytes()[start:].decode(errors="replace").strip().rpartition("\n")[2]
    if said.startswith("maiterm: "):
        return Refused("server_failed", said.removeprefix("maiterm: "))
    if home.is_full():  # so the log may have had no room for the reason
        return Refused("disk_full", f"The server did not start: the disk is full. Free some space for {home.path}.")
    return Refused("server_failed", f"The server did not start ({said}). See {home.server_log}.")
