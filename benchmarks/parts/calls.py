"""List, create and update over MCP, beside the peers and a bare view, at 10,000 and 100,000 tasks.

Every server gets one call at a time, in shuffled rounds, so that a change in the machine's load falls on them all. Each
row has a server of its own, because one that is called more often than the others answers up to a third sooner.
Backlog.md, whose calls take seconds, has rounds of its own.
"""

import random
from collections import defaultdict
from contextlib import ExitStack, closing

from benchmarks import data
from benchmarks.boards import Agent, BareClient, RecordedAgent, SdkAgent, bare_view, maiterm_with
from benchmarks.figures import percentile, show, spread, timed
from benchmarks.peers import Backlog, TaskMaster
from tests.support.recorded_calls import RECORDED

SIZE, LARGE_SIZE = 10_000, 100_000
ROUNDS, WARM_UP_ROUNDS = 200, 20
ROUNDS_PER_FASTER_PEER = 5  # every ratio rests on its median, which a handful of samples moves by a third
CALLS = {"ready": "list 100 ready", "create": "create one", "update": "update one"}
OURS, LARGE, SDK = "maiterm", "maiterm at 100,000", "maiterm through the SDK"
BARE = {"plain": "bare view", "kept": "bare view, connection kept"}
NEXT_TASK = "Task Master, next_task (one row)"


def run(folder, options):
    with ExitStack() as stack:
        sizes = dict.fromkeys((OURS, SDK, *RECORDED), SIZE) | {LARGE: LARGE_SIZE}
        boards = {
            name: stack.enter_context(maiterm_with(size, folder / str(number)))
            for number, (name, size) in enumerate(sizes.items())
        }
        peers = {}
        for kind in (Backlog, TaskMaster) if options.peers else ():
            peers[kind.name] = stack.enter_context(closing(kind(SIZE, folder / kind.__name__).agent()))
            peers[kind.name].initialize()
        quick = {OURS: Agent(boards[OURS].tab), LARGE: Agent(boards[LARGE].tab), SDK: SdkAgent(boards[SDK].tab)}
        quick |= {client: RecordedAgent(boards[client].tab, client) for client in RECORDED}
        for prefix, name in BARE.items():
            url = stack.enter_context(bare_view(boards[OURS], folder / prefix))
            quick[name] = BareClient(url, prefix, boards[OURS].tab.project)
        times = _measure(quick, peers, options.peer_samples)
    for call in CALLS:
        _report(CALLS[call], times[call])


def _measure(quick, peers, peer_samples):
    numbers, times = iter(data.free_to_start(data.rows(SIZE))), defaultdict(lambda: defaultdict(list))
    shuffler = random.Random(1)

    def one_round(agents):
        for call in CALLS:
            turns = [(name, getattr(agent, call)) for name, agent in agents.items()]
            if call == "ready" and TaskMaster.name in agents:
                turns.append((NEXT_TASK, agents[TaskMaster.name].next))
            for name, function in shuffler.sample(turns, len(turns)):
                number = next(numbers) if call != "ready" else None
                arguments = {"ready": [], "create": [f"Measure a create {number}"], "update": [number]}[call]
                times[call][name].append(timed(function, *arguments))

    one_round(peers)
    for _ in range(WARM_UP_ROUNDS):
        one_round(quick)
    times.clear()
    for _ in range(peer_samples):
        for number in range(ROUNDS // peer_samples):
            joins = peers and number % ROUNDS_PER_FASTER_PEER == 0
            one_round(quick | {TaskMaster.name: peers[TaskMaster.name]} if joins else quick)
        one_round({Backlog.name: peers[Backlog.name]} if peers else {})
    return times


def _report(call, times):
    for name, taken in sorted(times.items()):
        show(f"{call}: {name}", spread(taken))
    p50 = {name: percentile(taken, 50) for name, taken in times.items()}
    if peers := [p50[name] for name in (Backlog.name, TaskMaster.name, NEXT_TASK) if name in p50]:
        for name in (OURS, *RECORDED):
            ratio = min(peers) / p50[name]
            show(f"{call}: faster peer / {name}", f"{ratio:.1f}x", target="at least 10x", met=ratio >= 10)
    ratio = p50[OURS] / p50[BARE["plain"]]
    show(f"{call}: maiterm / {BARE['plain']}", f"{ratio:.2f}x", target="at most 2x", met=ratio <= 2)
    show(f"{call}: maiterm / {BARE['kept']}", f"{p50[OURS] / p50[BARE['kept']]:.2f}x")
    ratio = p50[LARGE] / p50[OURS]
    show(f"{call}: 100,000 / 10,000", f"{ratio:.2f}x", target="at most 1.5x", met=ratio <= 1.5)
