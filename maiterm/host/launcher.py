"""What a new pane runs: `python -I -S launcher.py SOCKET TICKET`. It asks the host what to become, and becomes it.

That is how the caller's environment reaches the agent without passing through a file, a command line or tmux.
"""

import errno
import json
import os
import signal
import socket
import sys

# The agent's terminal is tmux, whatever the caller's was.
TERMINAL_VARIABLES = ("TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")
CANNOT_RUN = 127
KEPT_OUT = (
    "macOS does not let maiterm's agents read {folder}. In System Settings, under Privacy & Security, give Full Disk "
    f"Access to tmux and to {os.path.realpath(sys.executable)}; then run `maiterm down --all`, and start again. "
    "Or move the project out of the guarded folder."
)


def main(host_socket: str, ticket: str) -> None:
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(host_socket)
        host.sendall(json.dumps({"request": "plan", "args": {"ticket": ticket}}).encode() + b"\n")
        plan = json.loads(host.makefile("rb").readline())["result"]
    environment = plan["environment"] | {name: os.environ[name] for name in TERMINAL_VARIABLES if name in os.environ}
    enter(plan["folder"])
    os.umask(plan["umask"])
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that would outlast exec
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(plan["argv"][0], plan["argv"], environment)


def enter(folder: str) -> None:
    try:
        os.chdir(folder)
        os.scandir().close()
    except PermissionError as error:
        if error.errno == errno.EPERM:  # file modes give EACCES
            raise OSError(KEPT_OUT.replace("{folder}", folder)) from None
        os.chdir(folder)  # one that cannot be listed may still be worked in


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (OSError, ValueError, KeyError) as error:
        print(f"maiterm could not start the agent: {error}", file=sys.stderr)
        sys.exit(CANNOT_RUN)
