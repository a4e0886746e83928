"""A tmux server whose socket was removed runs on unseen, and the next command would start a second beside it."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from maiterm.host import processes

REMAKE_SECONDS = 5


def restore(socket: Path) -> list[int]:
    """Have such a server make its socket again. Returns the processes that did not."""
    if socket.is_socket() or not (servers := _servers_of(socket)):
        return []
    for server in servers:
        with suppress(psutil.Error):
            server.send_signal(signal.SIGUSR1)
    deadline = time.monotonic() + REMAKE_SECONDS
    while not socket.is_socket() and (left := [each.pid for each in servers if processes.is_alive(each.pid)]):
        if time.monotonic() > deadline:
            return left
        time.sleep(0.01)
    return []


def _servers_of(socket: Path) -> list[psutil.Process]:
    """A server keeps the arguments of the client that started it, and unlike a client it has children."""
    found = []
    for pid, arguments in processes.mentioning(str(socket)):
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if arguments[:3] == ["-u", "-S", str(socket)] and process.children():
                found.append(process)
    return found
