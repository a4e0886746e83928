"""1,000 simulated tabs on PostgreSQL and Redis, at rising rates, to see what runs out first.

Twenty simulated hosts speak the host protocol, each for 50 tabs and a project of 500 tasks. Calls start on a schedule,
and a call's time counts from when it should have started. It is done for each of `SET_UPS`.
"""

import asyncio
import itertools
import math
import os
import time
from contextlib import AsyncExitStack
from unittest.mock import patch

import psutil

from benchmarks.boards import seeded
from benchmarks.figures import cpu_seconds, megabytes, percentile, show, spread, thread_switches
from benchmarks.simulated import SimulatedHost, SimulatedTab
from tests.support.cluster import Cluster
from tests.support.servers import Postgres

HOSTS, TABS_EACH, TASKS_EACH = 20, 50, 500
RATES, STEP_SECONDS = (50, 100, 150, 200, 400), 6
FOLLOW_UPS = 20  # in each step
SATURATED_MS, IDLE_SECONDS, TARGET_RATE = 1000, 20, 200
SET_UPS = {
    "one, on one core": {},
    "one, on one core, for an owner who is no superuser": {"superuser": False},
    "one, on any core": {"core_each": False},
    "two, on a core each": {"webs": ("web.1", "web.2")},
}


class DurablePostgres(Postgres):
    def command(self):
        return [*super().command(), "--fsync=on"]


@patch("tests.support.cluster.Postgres", DurablePostgres)
def run(folder, options):
    for number, (name, set_up) in enumerate(SET_UPS.items()):
        show("web processes", name)
        (root := folder / str(number)).mkdir()
        _measure(root, **set_up)


def _measure(folder, *, webs=("web.1",), superuser=True, core_each=True):
    with Cluster(folder, names=(*webs, "worker.1", "beat.1"), core_each=core_each) as cluster:
        machines = seeded(cluster, "machines", HOSTS, TABS_EACH, TASKS_EACH)
        if not superuser:
            seeded(cluster, "ordinary_owners")
        # Autovacuum would gather these statistics within a minute or two, partway through the measurement.
        cluster.django("from django.db import connection; connection.cursor().execute('ANALYZE')")
        asyncio.run(_climb(cluster, machines))


async def _climb(cluster, machines):
    urls, typed = itertools.cycle(cluster.urls), []
    async with AsyncExitStack() as stack:
        for machine in machines:
            await stack.enter_async_context(SimulatedHost(next(urls), machine["token"], typed).connected())
        tabs = [
            SimulatedTab(next(urls), *machine["tabs"][index], machine["tasks"][index])
            for index in range(TABS_EACH)
            for machine in machines
        ]
        for tab in tabs:
            await stack.enter_async_context(tab.connected())
        for tab in tabs[:HOSTS]:
            await tab.call_next_tool()
        await _idle(_processes(cluster))
        turns = itertools.cycle(tabs)
        for step, rate in enumerate(RATES):
            woken = [tab.id for tab in tabs[step * FOLLOW_UPS :][:FOLLOW_UPS]]
            await asyncio.to_thread(seeded, cluster, "near_follow_ups", woken, "Wake up.", 3, 0.1)
            typed.clear()
            if not await _step(rate, turns, typed, _processes(cluster)):
                break
        show("memory", ", ".join(f"{name} {megabytes(*group):.0f} MB" for name, group in _ours(cluster).items()))


async def _idle(groups):
    before = {name: cpu_seconds(*group()) for name, group in groups.items()}
    await asyncio.sleep(IDLE_SECONDS)
    shares = {name: (cpu_seconds(*group()) - before[name]) / IDLE_SECONDS * 100 for name, group in groups.items()}
    figure = ", ".join(f"{name} {share:.1f}" for name, share in shares.items())
    show("idle: % of a core", figure, target="web and database under 10", met=shares["web"] + shares["PostgreSQL"] < 10)


async def _step(rate, turns, typed, groups):
    """Whether the server kept up."""
    switches = thread_switches(*groups["web"]())
    began, before = time.monotonic(), {name: cpu_seconds(*group()) for name, group in groups.items()}
    calls = [_call(next(turns), began + number / rate) for number in range(rate * STEP_SECONDS)]
    results = (await asyncio.gather(asyncio.sleep(STEP_SECONDS), *calls, return_exceptions=True))[1:]
    took = time.monotonic() - began
    shares = {name: (cpu_seconds(*group()) - before[name]) / took * 100 for name, group in groups.items()}
    switches = thread_switches(*groups["web"]()) - switches
    while len(typed) < FOLLOW_UPS and time.monotonic() < began + took + STEP_SECONDS:
        await asyncio.sleep(0.05)  # or the slowest claims would be left out of the figure
    times = [result for result in results if isinstance(result, float)]
    errors = [result for result in results if not isinstance(result, float)]
    show(
        f"{rate} calls a second", f"{len(times) / took:.0f} answered a second; {len(errors)} errors {errors[:1] or ''}"
    )
    if times:
        show("  a call", spread(times))
    show("  due to claimed", f"{len(typed)} of {FOLLOW_UPS}: {spread(typed) if typed else ''}")
    show("  % of a core", ", ".join(f"{name} {share:.0f}" for name, share in shares.items()))
    show("  web's thread switches for each call", f"{switches / len(calls):.0f}")
    if rate == TARGET_RATE:
        call, claim = (percentile(each or [math.inf], 95) for each in (times, typed))
        met = not errors and len(typed) == FOLLOW_UPS and call < 150 and claim < 300
        show("  p95 of a call, and to a claim", f"{call:,.0f} and {claim:,.0f} ms", target="under 150 and 300", met=met)
    return not errors and (not times or percentile(times, 95) < SATURATED_MS)


async def _call(tab, at):
    await asyncio.sleep(at - time.monotonic())
    await tab.call_next_tool()
    return (time.monotonic() - at) * 1000


def _ours(cluster):
    groups = {}
    for name in cluster.names:
        groups.setdefault(name.partition(".")[0], []).append(psutil.Process(cluster.processes[name].pid))
    return groups


def _processes(cluster):
    """For each name, a function that lists its processes. PostgreSQL's come and go."""
    driver = psutil.Process(os.getpid())
    postgres, redis = (next(p for p in driver.children() if name in p.name()) for name in ("postgres", "redis"))
    return {name: group.copy for name, group in _ours(cluster).items()} | {
        "PostgreSQL": lambda: [postgres, *postgres.children()],
        "Redis": lambda: [redis],
        "the benchmark": lambda: [driver],
    }
