"""From a commit to its arrival at 200 WebSocket subscribers.

The clock starts at the change's own time stamp, which is taken before the commit.
"""

import asyncio
import json
import time
from contextlib import AsyncExitStack
from datetime import datetime

from websockets.asyncio.client import connect

from benchmarks.boards import Agent, maiterm_with
from benchmarks.figures import percentile, show, spread
from maiterm.common.protocol import CHANGES_PATH

SUBSCRIBERS, COMMITS, PAUSE_SECONDS = 200, 100, 0.1


def run(folder, options):
    with maiterm_with(10_000, folder) as board:
        commits = asyncio.run(_measure(board))
    every, last = [late for commit in commits for late in commit], list(map(max, commits))
    show("to each subscriber", spread(every))
    show("to the last of the 200", spread(last), target="p95 under 100 ms", met=percentile(last, 95) < 100)


def stream_of(installation, project):
    """The arguments of a `connect` from the websockets package."""
    return {
        "uri": f"{installation.url.replace('http', 'ws')}{CHANGES_PATH}?project={project}",
        "additional_headers": {"Authorization": f"Bearer {installation.home.connection().operator_token}"},
        "proxy": None,
    }


async def _measure(board):
    agent, stream, commits = Agent(board.tab), stream_of(board.installation, board.tab.project), []
    agent.ready()
    async with AsyncExitStack() as stack:
        sockets = [await stack.enter_async_context(connect(**stream)) for _ in range(SUBSCRIBERS)]
        for number in range(COMMITS):
            await asyncio.sleep(PAUSE_SECONDS)
            arrivals = asyncio.gather(*map(_next_task_change, sockets))
            await asyncio.to_thread(agent.create, f"Announce this {number}")
            commits.append(await asyncio.wait_for(arrivals, 60))
    return commits


async def _next_task_change(socket):
    while (change := json.loads(await socket.recv()))["kind"] != "task":
        pass
    return (time.time() - datetime.fromisoformat(change["at"]).timestamp()) * 1000
