"""`maiterm run` on a bare pseudo-terminal, where a test plays the terminal emulator."""

import fcntl
import os
import select
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress

from tests.support.installation import MAITERM, wait_for


class Wire:
    """The bytes between a command and the terminal emulator that it runs in."""

    def __init__(self, descriptor):
        self.descriptor, self.seen = descriptor, b""

    def send(self, keys):
        os.write(self.descriptor, keys)

    def expect(self, wanted):
        def arrived():
            with suppress(OSError):
                while select.select([self.descriptor], [], [], 0)[0] and (more := os.read(self.descriptor, 65536)):
                    self.seen += more
            return wanted in self.seen

        wait_for(arrived, repr(wanted), explain=lambda: repr(self.seen[-2000:]))


@contextmanager
def on_a_wire(maiterm, script):
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 100, 0, 0))
    environment = maiterm.environment | {"COLORTERM": "truecolor"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(
        [MAITERM, "run", "shell", "--", script], env=environment, cwd=maiterm.folder, **streams
    ) as run:
        try:
            yield Wire(ours)
        finally:
            os.close(ours)
            os.close(theirs)
            run.kill()
