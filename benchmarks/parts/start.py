"""From `maiterm up` to the first answered request."""

import subprocess
import time
from contextlib import closing

from benchmarks.boards import Agent, Maiterm
from benchmarks.clients import Http
from benchmarks.figures import percentile, show, spread
from tests.support.installation import MAITERM, SECONDS, Installation

STARTS = 5


def run(folder, options):
    first = [_first_start(folder / f"new-{number}") for number in range(STARTS)]
    with Installation(folder / "used") as installation:
        tab = Maiterm(installation, 10_000).tab
        installation.stop()
        asks = (lambda: _health(installation), lambda: Agent(tab).ready())
        health, tool = zip(*(_start(installation, *asks) for _ in range(STARTS)), strict=True)
    cases = {
        "the very first start, which makes the database": first,
        "with 10,000 tasks, to /healthz": health,
        "with 10,000 tasks, to listTasks": tool,
    }
    for what, times in cases.items():
        show(what, spread(times), target="p50 under 3 s", met=percentile(times, 50) < 3000)


def _first_start(folder):
    with closing(Installation(folder)) as installation:
        return _start(installation, lambda: _health(installation))[0]


def _health(installation):
    Http(installation.url).request("GET", "/healthz")


def _start(installation, *asks):
    """The milliseconds from the command to the answer to each."""
    command, times = [MAITERM, "up", "--no-browser", "--port", str(installation.port)], []
    began = time.monotonic()
    with subprocess.Popen(command, env=installation.environment, stdout=subprocess.DEVNULL) as server:
        try:
            for ask in asks:
                while not _answers(ask):
                    assert time.monotonic() < began + SECONDS, "The server did not start."
                    time.sleep(0.01)
                times.append((time.monotonic() - began) * 1000)
        finally:
            server.terminate()
    return times


def _answers(ask):
    try:
        ask()
    except ConnectionError:
        return False
    return True
