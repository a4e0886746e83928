"""What tmux runs at a key or a click: `python -I -S press.py SOCKET ACTION SESSION`. It fails if no host answers."""

import json
import socket
import sys


def main(host_socket: str, action: str, session: str) -> None:
    request = {"request": "status_line.press", "args": {"action": action, "session": session}}
    with socket.socket(socket.AF_UNIX) as host:
        host.connect(host_socket)
        host.sendall(json.dumps(request).encode() + b"\n")
        json.loads(host.makefile("rb").readline())


if __name__ == "__main__":
    main(*sys.argv[1:])
