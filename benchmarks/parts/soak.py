"""Memory, threads and open files over 20 minutes of steady work, with 50 demo agents."""

import itertools
import time

from websockets.sync.client import connect

from benchmarks import data
from benchmarks.boards import Agent
from benchmarks.figures import megabytes, show
from benchmarks.parts.stream import stream_of
from benchmarks.parts.tabs import server_and_host, start_agents
from tests.support.installation import Installation

MOST_GROWTH = 2  # per cent, over the second half; the first has filled the caches
FOLLOW_UP_EVERY = 7  # shares no factor with the number of tabs, so each gets its turn


def run(folder, options):
    with Installation(folder) as installation:
        tabs, numbers = start_agents(installation), data.free_to_start(data.rows(10_000))
        server, host = server_and_host(installation)
        steps, memory = itertools.count(), []
        began = time.monotonic()
        for minute in range(options.minutes + 1):
            while time.monotonic() < began + minute * 60:
                step = next(steps)
                _work(installation, tabs[step % len(tabs)], step, numbers[step % len(numbers)])
                time.sleep(max(0, began + step + 1 - time.monotonic()))
            memory.append(megabytes(server, host))
            held = [f"{megabytes(p):.1f} MB, {p.num_threads()} threads, {p.num_fds()} files" for p in (server, host)]
            show(f"minute {minute}", f"server {held[0]}; host {held[1]}")
        typed = sum(len(tab.transcript.prompts("Carry on")) for tab in tabs)
    done = next(steps)
    show("work done", f"{done:,} steps; {typed} of {len(range(0, done, FOLLOW_UP_EVERY))} follow-ups typed by the end")
    growth = (memory[-1] / memory[len(memory) // 2] - 1) * 100
    show("growth in the second half", f"{growth:+.1f}%", target=f"under {MOST_GROWTH}%", met=growth < MOST_GROWTH)
    show("the most that server and host held", f"{max(memory):.1f} MB", target="under 210 MB", met=max(memory) < 210)


def _work(installation, tab, step, number):
    """A second's work: a subscriber comes and goes, three tools, a REST list, and now and then a follow-up."""
    with connect(**stream_of(installation, tab.project)) as subscriber:
        agent = Agent(tab)
        agent.ready()
        agent.create(f"Soak step {step}")
        agent.update(number)
        agent.close()
        subscriber.recv(timeout=60)
    installation.get(f"projects/{tab.project}/tasks/?lane=active&limit=20")
    if step % FOLLOW_UP_EVERY == 0:
        tab.follow_up(f"Carry on from step {step}.")
