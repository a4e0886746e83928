"""Keeps one service as the server wants it, and the server told of how it is."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from maiterm.common import wire
from maiterm.common.declarations import ReportCall
from maiterm.common.environment import python_module
from maiterm.common.home import RELOCK_SECONDS
from maiterm.host.family import kill_marked
from maiterm.host.link import Link
from maiterm.host.login import login_environment
from maiterm.host.processes import exited
from maiterm.host.services.checks import answers
from maiterm.host.services.files import MARK_VARIABLE, ServiceFiles, Status
from maiterm.host.services.keeper import GRACE_SECONDS, TOLD_TO_STOP, Job

_LOOK_SECONDS = {"starting": 0.1, "ready": 0.5}
CHECK_SECONDS = 2.0
# One slow answer is not a stop.
_MISSES_TO_STOP = 2
_LOST = "ended unseen: the machine restarted, or the process that kept it was killed"


class Tender:
    """Takes one step at a time, each from the newest row, so a start and a stop cannot cross."""

    def __init__(self, link: Link, folder: Path) -> None:
        self._link = link
        self._files = ServiceFiles(folder)
        self._row: wire.ServiceRow | None = None
        self._changed = asyncio.Event()
        self._told: tuple[str, str] | None = None
        self._misses = 0
        self._watched = ""  # the run that this host has started, or seen alive

    def want(self, row: wire.ServiceRow | None) -> None:
        """None: the service has been removed."""
        if row != self._row:
            self._row = row
            self._changed.set()

    async def run(self) -> None:
        while (row := self._row) is not None:
            self._changed.clear()
            pause = await (self._tend(row) if row["command"] else self._check(row))
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._changed.wait()
        await self._stop()
        shutil.rmtree(self._files.folder, ignore_errors=True)

    async def _check(self, row: wire.ServiceRow) -> float:
        """For a service that something else runs."""
        self._misses = 0 if await asyncio.to_thread(answers, port=row["port"], url=row["url"]) else self._misses + 1
        if not self._misses:
            self._tell(wire.service_ready(id=row["id"], run=row["run"]))
        elif self._misses >= _MISSES_TO_STOP or row["state"] != "ready":
            self._tell_of_end(row, Status(row["run"], detail="does not answer"))
        return CHECK_SECONDS

    async def _tend(self, row: wire.ServiceRow) -> float | None:
        """How long until the next look; None to wait for the server."""
        if row["state"] in ("stopped", "crashed") or self._told == (row["run"], wire.service_ended.name):
            return None
        problem = ""
        if row["state"] == "stopping":
            await self._stop()
        elif row["state"] == "starting" and self._files.status(row["run"]) is None:
            self._watched = row["run"]
            problem = await self._start(row)
        if self._files.status(row["run"]) and not self._files.lock.path.exists():
            await asyncio.sleep(3 * RELOCK_SECONDS)  # a keeper that lives makes a removed lock again
        # In this order: a keeper writes its last status before it lets go of the lock.
        kept = self._files.lock.holder() is not None
        status = self._files.status(row["run"]) or Status(row["run"])
        if status.was_ready and row["state"] == "starting":
            self._tell(wire.service_ready(id=row["id"], run=row["run"]))
        if kept:
            self._watched = row["run"]
            return _LOOK_SECONDS.get(row["state"], CHECK_SECONDS)
        # A power cut leaves no last status, and a shutdown sends the keeper the signal that means stop.
        cut_off = self._watched != row["run"] and (not status.ended or status.detail == TOLD_TO_STOP)
        if not status.ended:
            await self._kill_leftovers()
            status.crashed, status.detail = True, problem or _LOST
        self._tell_of_end(row, status, cut_off=cut_off and not self._files.stopped_by_hand.exists())
        return None

    async def _start(self, row: wire.ServiceRow) -> str:
        """What went wrong, if the keeper did not start."""
        await self._stop()
        login = {name: value for name, value in (await login_environment()).items() if not name.startswith("MAITERM_")}
        ours = {MARK_VARIABLE: str(self._files.folder), "TERM": "dumb", "PWD": row["folder"]}
        job = Job(
            files=str(self._files.folder),
            environment=login | ours | ({"PORT": str(row["port"])} if row["port"] else {}),
            run=row["run"],
            command=row["command"],
            folder=row["folder"],
            port=row["port"],
            url=row["url"],
            pattern=row["pattern"],
        )
        try:
            self._files.folder.mkdir(mode=0o700, exist_ok=True)
            self._files.stopped_by_hand.unlink(missing_ok=True)
            await asyncio.to_thread(_launch, job)
        except OSError as error:
            return f"could not be started: {error.strerror}"
        return "" if self._files.status(row["run"]) else "could not be started: the data folder cannot be written to"

    async def _stop(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            if keeper := self._files.lock.holder():
                with suppress(ProcessLookupError, TimeoutError):
                    os.kill(keeper, number)
                    async with asyncio.timeout(2 * GRACE_SECONDS):
                        await exited(keeper)
        await self._kill_leftovers()

    async def _kill_leftovers(self) -> None:
        await asyncio.to_thread(kill_marked, MARK_VARIABLE, str(self._files.folder).__eq__)

    def _tell_of_end(self, row: wire.ServiceRow, status: Status, *, cut_off: bool = False) -> None:
        self._tell(
            wire.service_ended(
                id=row["id"],
                run=row["run"],
                crashed=status.crashed,
                exit_code=status.exit_code,
                detail=status.detail,
                cut_off=cut_off,
            )
        )

    def _tell(self, report: ReportCall[None]) -> None:
        if self._told != (news := (report.args["run"], report.name)):
            self._told = news
            self._link.report(report)


def _launch(job: Job) -> None:
    subprocess.run(
        python_module("maiterm.host.services.keeper"),
        input=json.dumps(asdict(job)).encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # ours may be a pipe that somebody reads to its end
        cwd="/",
        env={"TZ": os.environ["TZ"]} if "TZ" in os.environ else {},  # for the times in the log
        start_new_session=True,
    )
