"""How long one project's largest requests keep another's agent waiting, and whether a read waits for writers."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.boards import Agent, seeded
from benchmarks.figures import show, timed
from tests.support.installation import Installation

MOST_MS, MANY, CHAIN, ROWS, WRITERS = 300, 10_000, 5000, 200, 20


def run(folder, options):
    with Installation(folder) as installation:
        tab, other = installation.connect(), Agent(installation.connect(project="another"))
        agent = Agent(tab)

        def job(count, *more):
            return seeded(installation, "job", tab.project, tab.id, count, *more)

        def update(what, updates):
            _beside(other, what, lambda: agent.call("updateTasks", updates=updates))

        chain, (_, loose) = job(CHAIN, 50, True), job(ROWS)
        pairs = zip(chain[1], loose, strict=False)
        update(f"{ROWS} dependencies on a chain of {CHAIN:,}", [{"id": a, "block_on": [b]} for a, b in pairs])
        update(f"{ROWS} new titles and notes", [{"id": each, "title": f"T{each}", "note": "N"} for each in loose])
        agent.call("deleteTasks", workstream=chain[0])
        name, _ = job(MANY)
        _beside(other, f"deleting a workstream of {MANY:,}", lambda: agent.call("deleteTasks", workstream=name))
        job(MANY)
        for verb in ("archive", "restore", "close"):
            _beside(other, f"{verb} a tab of {MANY:,}", lambda verb=verb: tab.do(verb))
        _behind_writers(installation, other)


def _beside(other, what, request):
    with ThreadPoolExecutor(1) as threads:
        running, times = threads.submit(timed, request), []
        while not (times and running.done()):
            times.append(timed(other.create, f"Meanwhile {time.time_ns()}"))
    figure = f"{running.result():,.0f} ms; the other's longest write {max(times):,.0f} ms"
    show(what, figure, target=f"at most {MOST_MS} ms", met=max(times) <= MOST_MS)


def _behind_writers(installation, reader):
    """The lock is held from outside, as an import holds it."""
    tab = installation.connect()
    with ThreadPoolExecutor(WRITERS + 1) as threads:
        with closing(sqlite3.connect(installation.home.database)) as importer:
            importer.execute("BEGIN IMMEDIATE")
            writes = [threads.submit(Agent(tab).create, f"Queued {number}") for number in range(WRITERS)]
            time.sleep(1)
            read = threads.submit(timed, reader.ready)
            time.sleep(2)
            assert not any(write.done() for write in writes)
        for write in writes:
            write.result()
    took = read.result()
    show(
        f"a read behind {WRITERS} waiting writers",
        f"{took:,.0f} ms",
        target=f"at most {MOST_MS} ms",
        met=took <= MOST_MS,
    )
