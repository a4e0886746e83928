"""A stand-in for the server's end of the host link, for running one duty against real processes."""

import asyncio
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import psutil

from maiterm.common.declarations import Report, name_of, spelled_out
from maiterm.host.latest import Latest
from maiterm.host.local import LocalSocket
from tests.support import protocol


class FakeLink:
    def __init__(self):
        self.requests, self.reports = [], []
        self.refusals = []  # raised by the next requests, one each
        self._sections = defaultdict(Latest)

    def send(self, section, rows):
        self._sections[section].set(protocol.rows(section, rows))

    def section(self, name):
        return self._sections[name_of(name)].follow()

    async def request(self, name, /, **args):
        self.requests.append(protocol.call(*spelled_out(name, args)))
        if self.refusals:
            raise self.refusals.pop(0)
        return {}

    def report(self, name, /, **args):
        self.reports.append(protocol.call(*spelled_out(name, args), kind=Report))

    async def reported(self, name, **wanted):
        """Wait for a report with these arguments, and return all of its arguments."""
        return await eventually(
            lambda: next((args for sent, args in self.reports if sent == name and wanted.items() <= args.items()), None)
        )


@asynccontextmanager
async def running(duty, home, link=None, tabs=()):
    link = link or FakeLink()
    task = asyncio.create_task(duty.run(SimpleNamespace(home=home, tabs=tabs, link=link, local=LocalSocket(home))))
    try:
        yield link
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "What the test waited for never happened."
        await asyncio.sleep(0.01)
    return value


async def pids_in(path, count=1):
    """The process ids that a script writes to a file, once there are `count` of them."""
    await eventually(lambda: path.exists() and path.read_text().count("\n") >= count)
    return [int(pid) for pid in path.read_text().split()]


def alive(*pids):
    """Those of `pids` that still run."""
    found = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found
