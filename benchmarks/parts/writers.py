"""8 writers make 25 tasks each, all at once, on a board of 10,000.

Each writer has an MCP client of its own. What was stored is then read from the board's files.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from benchmarks.boards import maiterm_with
from benchmarks.clients import CallFailed, Stdio
from benchmarks.figures import show
from benchmarks.peers import Backlog, TaskMaster

SIZE, WRITERS, CREATES = 10_000, 8, 25
PREFIX = "Concurrent"


def run(folder, options):
    with maiterm_with(SIZE, folder / "maiterm") as board:
        ours, whole = _race(board, seconds=300)
    show("maiterm stored all 200, with no error", "yes" if whole else "no", target="none lost, no error", met=whole)
    for kind in (Backlog, TaskMaster) if options.peers else ():
        theirs, _ = _race(kind(SIZE, folder / kind.__name__), seconds=options.peer_seconds)
        ratio = f"{ours / theirs:,.0f}x" if theirs else "it stored none"
        show(f"maiterm's rate / that of {kind.name}", ratio, target="no slower", met=ours >= theirs)


def _race(board, seconds):
    """Tasks stored a second, and whether all were. No call starts after `seconds`."""
    with ExitStack() as stack, ThreadPoolExecutor(WRITERS) as threads:
        agents = [stack.enter_context(closing(board.agent())) for _ in range(WRITERS)]
        list(threads.map(_warm_up, agents))
        began = time.monotonic()
        results = list(threads.map(lambda each: _write(*each, began + seconds), enumerate(agents)))
        took = time.monotonic() - began
    confirmed, errors = ([each for result in results for each in result[side]] for side in (0, 1))
    stored = board.stored(PREFIX)
    lost = len(set(confirmed) - stored)
    counts = (
        f"{len(confirmed) + len(errors)} tried, {len(stored)} stored, {len(errors)} errors, {lost} confirmed but lost"
    )
    show(board.name, f"{took:.2f} s, {len(stored) / took:.2f} a second: {counts}")
    if errors:
        show("its first error", errors[0])
    return len(stored) / took, len(stored) == WRITERS * CREATES and not errors


def _warm_up(agent):
    if isinstance(agent, Stdio):
        agent.initialize()
    else:
        agent.ready()


def _write(writer, agent, deadline):
    confirmed, errors = [], []
    for number in range(CREATES):
        if time.monotonic() > deadline:
            break
        try:
            agent.create(title := f"{PREFIX} create {number} of writer {writer}")
            confirmed.append(title)
        except CallFailed as error:
            errors.append(str(error))
    return confirmed, errors
