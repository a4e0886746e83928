"""Runs a command where a real agent CLI can reach nothing: `python -m tests.support.agents.offline COMMAND...`.

It gets loopback and no other network, an empty environment, and a /tmp and a home folder of its own. All that it
starts ends with it. Linux only; a user other than root needs unprivileged user namespaces.
"""

import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.support.agents import install

MARK = "AGENT_CLIS_OFFLINE"
_ROOT = Path(__file__).resolve().parents[3]
_SIOCSIFFLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def is_offline():
    return MARK in os.environ and _loopback_only()


def _loopback_only():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    return all(route.split()[0] == "lo" for route in routes)


def _enter(command):
    if sys.platform != "linux":
        sys.exit("The tests of real agent CLIs need Linux, whose namespaces keep those CLIs off the network.")
    install.install()
    environment = {
        MARK: "1",
        install.FOLDER_VARIABLE: str(install.folder()),
        "PATH": os.pathsep.join([str(install.programs()), "/usr/bin", "/bin", "/usr/sbin", "/sbin"]),
        "HOME": "/tmp/home",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "SHELL": "/bin/bash",
    }
    as_root = ["--map-root-user"] if os.geteuid() else []
    unshare = ["unshare", *as_root, "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
    os.execvpe("unshare", [*unshare, sys.executable, "-I", "-m", __spec__.name, *command], environment)


def _replace_tmp():
    """The clone, Python or the CLIs may themselves lie under /tmp, so those are carried over."""
    needed = {Path(path).resolve() for path in (_ROOT, sys.prefix, sys.base_prefix, install.folder())}
    carried = {path: os.open(path, os.O_PATH) for path in sorted(needed) if path.is_relative_to("/tmp")}
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/tmp"], check=True)
    for path, descriptor in carried.items():
        path.mkdir(parents=True, exist_ok=True)
        bind = ["mount", "--no-canonicalize", "--bind", f"/proc/self/fd/{descriptor}", path]
        subprocess.run(bind, check=True, pass_fds=[descriptor])
    Path.home().mkdir(exist_ok=True)


def _run_inside(command):
    _replace_tmp()
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    child = subprocess.Popen(command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command has had the Ctrl-C too
    while True:  # this is process 1 here, to which every orphan falls
        pid, status = os.wait()
        if pid == child.pid:
            sys.exit(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    (_run_inside if MARK in os.environ and os.getpid() == 1 else _enter)(sys.argv[1:])
