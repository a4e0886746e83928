"""Two shifts: the real agent CLIs through a night of faults, and 300 tasks for demo agents."""

import subprocess
import sys

from benchmarks import demo_night, real_night
from tests.support.agents import offline


def run(folder, options):
    if options.night != "demo":
        night = [sys.executable, "-m", real_night.__name__, folder / "real", str(options.night_tasks or 40)]
        subprocess.run([sys.executable, "-m", offline.__name__, *night], check=True)
    if options.night != "real":
        demo_night.run(folder / "demo", options.night_tasks or 300)
