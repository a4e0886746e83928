"""The process that owns one run of a service: it logs it, sees it become ready, and records how it ended.

It reads a `Job` on standard input, and detaches. Its standard output closes once the run is on record.
SIGTERM stops the service.
"""

import json
import os
import pty
import re
import sys
import termios
import time
from dataclasses import dataclass
from pathlib import Path

from maiterm.host.family import Family, describe_exit
from maiterm.host.scripts.output import plain_text
from maiterm.host.services.checks import answers
from maiterm.host.services.files import ServiceFiles, Status
from maiterm.host.services.log import LogWriter

TOLD_TO_STOP = "was told to stop"
GRACE_SECONDS = 10
_CHECK_SECONDS = 0.25
# With no check, this much life counts as ready, so that a typo in the command does not.
_SETTLE_SECONDS = 1
_LONGEST_LINE = 4096


@dataclass(frozen=True)
class Job:
    files: str
    run: str
    command: str
    folder: str
    environment: dict[str, str]
    port: int | None
    url: str
    pattern: str


def main() -> None:
    job = Job(**json.load(sys.stdin))
    if os.fork():
        return
    files, family = ServiceFiles(Path(job.files)), Family()
    # A host that was killed while it started us cannot know that it did, and the next one starts another.
    if files.lock.acquire() and files.status(job.run) is None:
        keeper = _Keeper(job, files, family)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        keeper.run()


class _Keeper:
    def __init__(self, job: Job, files: ServiceFiles, family: Family) -> None:
        self._job, self._files, self._family = job, files, family
        self._log = LogWriter(files.folder)
        self._unfinished_line = b""
        self._matched = False
        self._status = Status(job.run)
        files.save(self._status)

    def run(self) -> None:
        self._note("starting")
        if problem := self._start():
            self._end(f"could not be started: {problem}", crashed=True)
            return
        if self._wait_until_ready():
            self._status.was_ready = True
            self._files.save(self._status)
        self._family.wait()
        asked, code = self._family.told_to_stop, self._family.exit_code
        self._family.terminate(grace=GRACE_SECONDS)
        if asked or code is None:
            self._end(TOLD_TO_STOP, crashed=False)
        else:
            self._status.exit_code = code
            self._end(describe_exit(code), crashed=code != 0)

    def _start(self) -> str:
        job = self._job
        # Otherwise the check would pass on somebody else's answer.
        if (job.port or job.url) and answers(port=job.port, url=job.url):
            return f"something else already answers on {f'port {job.port}' if job.port else job.url}"
        # At a terminal, programs print each line at once, and those that stop when their input closes keep running.
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        modes = termios.tcgetattr(theirs)
        modes[1] &= ~termios.OPOST
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
        try:
            self._family.start(
                ["/bin/sh", "-c", job.command],
                folder=job.folder,
                environment=job.environment,
                stdin=theirs,
                output=theirs,
            )
        except OSError as error:
            return f"{error.filename or job.folder}: {error.strerror}"
        # Our copy of their end stays open, since macOS discards unread output when the last one closes.
        self._family.read(ours, self._on_output)
        return ""

    def _wait_until_ready(self) -> bool:
        job, family = self._job, self._family
        while True:
            family.wait(_CHECK_SECONDS if job.port or job.url or job.pattern else _SETTLE_SECONDS)
            if family.exit_code is not None or family.told_to_stop:
                return False
            if self._matched if job.pattern else not (job.port or job.url) or answers(port=job.port, url=job.url):
                return True

    def _on_output(self, data: bytes) -> None:
        self._log.write(data)
        if self._job.pattern and not self._matched:
            *lines, rest = (self._unfinished_line + data).split(b"\n")
            self._unfinished_line = rest[-_LONGEST_LINE:]
            self._matched = any(re.search(self._job.pattern, plain_text(line.rstrip(b"\r"))) for line in [*lines, rest])

    def _end(self, detail: str, *, crashed: bool) -> None:
        self._note(detail)
        self._status.ended, self._status.crashed, self._status.detail = True, crashed, detail
        self._files.save(self._status)

    def _note(self, event: str) -> None:
        self._log.write(f"[maiterm {time.strftime('%Y-%m-%d %H:%M:%S')}] {event}\n".encode())


if __name__ == "__main__":
    main()
