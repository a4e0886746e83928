"""Each real agent CLI is killed, and restarted for a follow-up, again and again."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.figures import show, spread
from tests.support.agents import install, offline
from tests.support.agents.clis import CLIS
from tests.support.agents.mock_model import MockModel
from tests.support.agents.real_agent import START_SECONDS, RealAgent
from tests.support.installation import Installation

RESTARTS = 20


def run(folder, options):
    """Side by side, so that each is the others' load."""
    start = [sys.executable, "-m", offline.__name__, sys.executable, "-m", __name__]
    install.install()
    for process in [subprocess.Popen([*start, name, folder / name]) for name in CLIS]:
        process.wait()


def _measure(name, folder):
    with Installation(folder) as maiterm, MockModel() as model:
        real = RealAgent.set_up(maiterm, name, model).start()
        real.say("Remember the orchard.")
        outcomes = [_restart(real, f"Wake-up call {number:02}.") for number in range(RESTARTS)]
    times = [each for each in outcomes if each]
    figure = f"{len(times)} of {RESTARTS}; {spread(times) if times else ''}; load {os.getloadavg()[0]:.0f}"
    show(f"{name}: delivered once, in its session", figure, target="all", met=len(times) == RESTARTS)


def _restart(real, prompt):
    """The milliseconds from the follow-up to its receipt; None if it fails."""
    real.kill()
    began, follow_up = time.monotonic(), real.tab.follow_up(prompt)

    def read():
        return real.tab.installation.get(f"follow-ups/{follow_up}/")

    try:
        real.tab.wait_for(lambda: read()["state"] not in ("due", "sending"), "an outcome", START_SECONDS)
        taken = (time.monotonic() - began) * 1000
        assert read()["state"] == "delivered", read()
        request = real.finish_turn(prompt)
        assert "Remember the orchard." in request.text, "The conversation was lost."
        assert request.text.count(prompt) == 1, "The model got it twice."
    except AssertionError as failure:
        print(f"  {real.cli.name}, {prompt} {failure}", flush=True)
        return None
    return taken


if __name__ == "__main__":
    _measure(sys.argv[1], Path(sys.argv[2]))
