"""Runs the watch scripts that the server hands to this host."""

import asyncio
import os
import time
from dataclasses import asdict, replace
from weakref import WeakValueDictionary

from maiterm.common import wire
from maiterm.common.errors import Refused, Unavailable
from maiterm.host.daemon import Host
from maiterm.host.login import login_environment
from maiterm.host.scripts.conditions import run_condition
from maiterm.host.scripts.runner import Outcome, Result, Runner
from maiterm.host.scripts.sleep import SleepWatch

_CLAIM_RETRY_SECONDS = 1


async def run(host: Host) -> None:
    await _Scripts(host).run()


class _Scripts:
    def __init__(self, host: Host) -> None:
        self._link, self._tabs = host.link, host.tabs
        self._runner = Runner(host.home.folder("watch"))
        self._sleep = SleepWatch()
        # A finished run stays here for as long as it is listed, so that none is run twice.
        self._runs: dict[int, asyncio.Task[None]] = {}
        self._turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    async def run(self) -> None:
        await asyncio.to_thread(self._runner.kill_leftovers)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._sleep.run())
            group.create_task(self._follow_watches())
            async for rows in self._link.section(wire.RUNS):
                for gone in self._runs.keys() - {row["id"] for row in rows}:
                    self._runs.pop(gone).cancel()
                for row in rows:
                    if row["id"] not in self._runs:
                        self._runs[row["id"]] = group.create_task(self._take(row))

    async def _follow_watches(self) -> None:
        async for rows in self._link.section(wire.WATCHES):
            self._runner.keep_only({row["follow_up"] for row in rows})

    async def _take(self, row: wire.RunRow) -> None:
        path = (await login_environment()).get("PATH", os.defpath)
        # The script's previous run may still be being stopped.
        async with self._turns.setdefault(row["follow_up"], asyncio.Lock()):
            if await self._claim(row["id"]):
                await self._run_claimed(row, path)

    async def _claim(self, run_id: int) -> bool:
        while True:
            try:
                await self._link.request(wire.run_claim(id=run_id))
            except Unavailable:
                await asyncio.sleep(_CLAIM_RETRY_SECONDS)
            except Refused:
                return False
            else:
                return True

    async def _run_claimed(self, row: wire.RunRow, path: str) -> None:
        self._sleep.look()
        started_at = time.time()
        outcome = Outcome(Result.VOID, "the run was stopped")
        try:
            outcome = await self._run_once(row, path)
            # A pass stands whatever happened: the script may have noted in its state that it reported the change.
            if outcome.result is Result.BROKEN and (excuse := self._sleep.excuse(started_at)):
                outcome = replace(outcome, result=Result.VOID, detail=f"{outcome.detail}, but {excuse}")
        finally:
            self._link.report(wire.run_done(id=row["id"], **asdict(outcome)))

    async def _run_once(self, row: wire.RunRow, path: str) -> Outcome:
        number, script, folder, seconds = row["follow_up"], row["script"], row["folder"], row["timeout_seconds"]
        if "given" not in row:
            return await self._runner.run(
                follow_up=number, script=script, folder=folder, timeout_seconds=seconds, path=path
            )
        tab = self._tabs.get(row["tab"])
        return await run_condition(
            self._runner,
            number,
            script=script,
            folder=folder,
            timeout_seconds=seconds,
            given=row["given"],
            launched_with=(tab and tab.environment) or {},
        )
