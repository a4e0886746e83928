"""Reads what each task has changed: when it moves, after each turn of its agent, and when someone asks for the diff."""

import asyncio
import time
from functools import partial

from maiterm.common import lookup_wire, wire
from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.host.answers import Answers
from maiterm.host.daemon import Host
from maiterm.host.git import work
from maiterm.host.latest import Latest
from maiterm.host.link import SPOOL_SECONDS

_LOOK_SECONDS = 1
_AT_ONCE = 2
_UNDER_WAY = (AgentState.STARTING, AgentState.BUSY)

_Positions = Latest[dict[int, tuple[str, AgentState, float]]]  # by tab: its folder, its agent's state, and since when


async def run(host: Host) -> None:
    answers = Answers(host.link)
    answers.handle(lookup_wire.work, partial(_answer, host))
    turns = asyncio.Semaphore(_AT_ONCE)
    positions = _Positions()
    async with asyncio.TaskGroup() as group:
        group.create_task(answers.run())
        group.create_task(_watch(host, positions))
        following: dict[tuple[int, int], asyncio.Task[None]] = {}
        async for rows in host.link.section(wire.WORKS):
            listed = {(row["task"], row["step"]): row for row in rows}
            for gone in following.keys() - listed.keys():
                following.pop(gone).cancel()
            for key in listed.keys() - following.keys():
                following[key] = group.create_task(_follow(host, listed[key], turns, positions))


async def _watch(host: Host, positions: _Positions) -> None:
    """One look for all tasks, so that none wakes while the agents rest."""
    while True:
        found = {tab.id: (tab.record.working_folder, tab.agent, tab.agent_since) for tab in host.tabs}
        if found != positions.value:
            positions.set(found)
        await asyncio.sleep(_LOOK_SECONDS)


def _ahead(host: Host) -> float:
    return time.time() - host.link.server_now()


async def _answer(host: Host, *, trail: wire.WorkTrail, diff: bool) -> lookup_wire.Changes:
    if not diff:
        return {"reading": await asyncio.to_thread(work.read, trail, _ahead(host)), "text": "", "remarks": []}
    reading, text, remarks = await asyncio.to_thread(work.read_diff, trail, _ahead(host))
    return {"reading": reading, "text": text, "remarks": remarks}


async def _follow(host: Host, row: wire.WorkRow, turns: asyncio.Semaphore, positions: _Positions) -> None:
    report = partial(wire.work_read, task=row["task"], step=row["step"])
    trail, seen, told = row["trail"], None, None
    async for _ in positions.follow():
        tab = host.tabs.get(row["tab"] or 0)
        folder, since = (tab.record.working_folder, tab.agent_since) if tab else (trail["folder"], 0)
        if not seen or folder != seen[0] or (since != seen[1] and not (tab and tab.agent in _UNDER_WAY)):
            seen, trail["folder"] = (folder, since), folder
            async with turns:
                try:
                    reading = await asyncio.to_thread(work.read, trail, _ahead(host))
                except Refused as refusal:
                    news = report(problem="" if refusal.code == "no_repository" else refusal.message)
                except OSError as error:
                    news = report(problem=f"Cannot read {folder}: {error.strerror}.")
                else:
                    trail, news = reading["trail"].copy(), report(reading=reading)
                if news.args != told:
                    told = news.args
                    # Reports go in order, and a new host reads every task. A stall must not queue behind them all.
                    await host.link.report_and_wait(news, seconds=SPOOL_SECONDS)
