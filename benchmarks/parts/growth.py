"""Tool calls at 10,000 and 1,000,000 tasks. The two servers take turns."""

import re
from collections import defaultdict

from benchmarks import data
from benchmarks.boards import Agent, maiterm_with
from benchmarks.figures import show_growth, timed

SMALL, LARGE, ROUNDS, WARM_UP_ROUNDS = 10_000, 1_000_000, 100, 10


def run(folder, options):
    with maiterm_with(SMALL, folder / "small") as small, maiterm_with(LARGE, folder / "large") as large:
        agents, times = {SMALL: Agent(small.tab), LARGE: Agent(large.tab)}, defaultdict(lambda: defaultdict(list))
        for number in data.free_to_start(data.rows(SMALL))[: WARM_UP_ROUNDS + ROUNDS]:
            for size, agent in agents.items():
                times["list 100 ready"][size].append(timed(agent.ready))
                times["create one"][size].append(timed(agent.create, f"Measure a create {number}"))
                times["update one"][size].append(timed(agent.update, number))
                times["claim the next"][size].append(timed(agent.claim))
                for held in re.findall(r"^#(\d+) active", agent.call("listTasks", scope="tab", status="active"), re.M):
                    agent.finish(int(held))
    for call, taken in times.items():
        show_growth(call, taken[SMALL][WARM_UP_ROUNDS:], taken[LARGE][WARM_UP_ROUNDS:], most=1.5)
