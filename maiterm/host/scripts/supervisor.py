"""The process that owns one run of a watch script.

It reads a `Job` as one line on standard input and prints an `Ending`. It kills the run when standard input closes,
which also happens when the host is killed. It is two processes, one inside the other: whichever of them is killed,
the other one clears up.
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass, field

from maiterm.host.family import Family
from maiterm.host.scripts.output import Capture, Mask

# How long past its time limit the inner process gets, before the outer one takes it for stuck.
BACKSTOP_SECONDS = 10
# Scripts that spin must not slow the agents or the host.
_NICENESS = 5


@dataclass(frozen=True)
class Job:
    command: list[str]
    folder: str
    environment: dict[str, str]
    timeout_seconds: float
    masked: list[str] = field(default_factory=list)  # the variables whose values must not show in the output


@dataclass(frozen=True)
class Ending:
    exit_code: int | None = None  # None: it ran out of time, or never started
    start_error: str = ""
    output: str = ""
    truncated: bool = False


def main() -> None:
    job = Job(**json.loads(sys.stdin.readline()))
    os.nice(_NICENESS)
    outer_gone, outer_alive = os.pipe()
    may_start, ready = os.pipe()
    if inner := os.fork():
        family = Family()
        os.close(ready)
        _guard(family, inner, job)
    else:
        os.close(outer_alive)
        os.close(ready)
        os.read(may_start, 1)  # until the outer process is there to adopt what we would leave
        if ending := _run(job, lifeline=outer_gone):
            print(json.dumps(asdict(ending)))


def _guard(family: Family, inner: int, job: Job) -> None:
    family.lead(inner)
    family.stop_with(sys.stdin.fileno())
    family.wait(job.timeout_seconds + BACKSTOP_SECONDS)
    family.kill()


def _run(job: Job, *, lifeline: int) -> Ending | None:
    """None if the run was cut short from outside."""
    family, capture = Family(), Capture()
    mask = Mask({name: job.environment[name] for name in job.masked})
    readable, writable = os.pipe()
    try:
        family.start(
            job.command, folder=job.folder, environment=job.environment, stdin=subprocess.DEVNULL, output=writable
        )
    except OSError as error:
        return Ending(start_error=f"{error.filename or job.command[0]}: {error.strerror}")
    os.close(writable)
    family.read(readable, lambda data: capture.add(mask.feed(data)))
    family.stop_with(lifeline)
    family.stop_with(sys.stdin.fileno())
    family.wait(job.timeout_seconds)
    exit_code = family.exit_code
    family.kill()
    if exit_code is None and family.told_to_stop:
        return None
    capture.add(mask.rest())
    output, truncated = capture.text()
    output = mask.whole(output.encode()).decode(errors="replace")  # a colour may have stood inside a value
    return Ending(exit_code=exit_code, output=output, truncated=truncated)


if __name__ == "__main__":
    main()
