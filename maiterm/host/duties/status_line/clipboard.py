"""`python -I -S clipboard.py TMUX SOCKET SESSION WAY...` hands on what was just copied, where tmux's own OSC 52 fails.

A WAY is the path of pbcopy, or `terminals` to write that sequence to the session's terminals.
"""

import base64
import os
import subprocess
import sys

TERMINALS = "terminals"


def main(program: str, socket: str, session: str, *ways: str) -> None:
    def tmux(*words: str) -> bytes:
        return subprocess.check_output([program, "-S", socket, *words])

    copied = tmux("save-buffer", "-")
    for way in ways:
        if way != TERMINALS:
            subprocess.run([way], input=copied, env=os.environ | {"LC_ALL": "en_US.UTF-8"})
            continue
        for device in tmux("list-clients", "-t", f"={session}", "-F", "#{client_tty}").split():
            with os.fdopen(os.open(device, os.O_WRONLY | os.O_NOCTTY), "wb") as terminal:
                terminal.write(b"\x1b]52;c;" + base64.b64encode(copied) + b"\a")


if __name__ == "__main__":
    main(*sys.argv[1:])
