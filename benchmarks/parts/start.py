"""From `maiterm up` to the first answered request."""

import subprocess
import time

from benchmarks.boards import Agent, Maiterm
from benchmarks.clients import Http
from benchmarks.figures import show, spread
from tests.support.installation import MAITERM, SECONDS, Installation

STARTS = 5


def run(folder, options):
    installation = Installation(folder)
    try:
        (first,) = _start(installation, lambda: Http(installation.url).request("GET", "/healthz"))
        show("the very first start, which makes the database", f"{first:,.0f} ms", target="under 3 s", met=first < 3000)
        tab = Maiterm(installation.start(), 10_000).tab
        installation.stop()
        asks = (lambda: Http(installation.url).request("GET", "/healthz"), lambda: Agent(tab).ready())
        health, tool = zip(*(_start(installation, *asks) for _ in range(STARTS)), strict=True)
    finally:
        installation.close()
    for what, times in {"/healthz": health, "listTasks": tool}.items():
        show(f"later starts, with 10,000 tasks, to {what}", spread(times), target="under 3 s", met=max(times) < 3000)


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
