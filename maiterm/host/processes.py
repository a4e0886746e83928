"""Processes that the host did not start itself, and so cannot wait() for."""

import asyncio
import os
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil

GRACE_SECONDS = 5
POLL_SECONDS = 0.5


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


async def exited(pid: int) -> None:
    """Return once the process has ended. This polls only where the kernel offers nothing to wait on."""
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        try:
            descriptor = stack.enter_context(_readable_at_exit(pid))
        except (OSError, AttributeError):
            while is_alive(pid):
                await asyncio.sleep(POLL_SECONDS)
            return
        ended = asyncio.Event()
        loop.add_reader(descriptor, ended.set)
        stack.callback(loop.remove_reader, descriptor)
        await ended.wait()


@contextmanager
def _readable_at_exit(pid: int) -> Iterator[int]:
    with ExitStack() as stack:
        if sys.platform == "linux":
            descriptor = os.pidfd_open(pid)
            stack.callback(os.close, descriptor)
        else:
            queue = select.kqueue()
            stack.callback(queue.close)
            queue.control([select.kevent(pid, select.KQ_FILTER_PROC, select.KQ_EV_ADD, select.KQ_NOTE_EXIT)], 0)
            descriptor = queue.fileno()
        yield descriptor


async def end_group(leader: int) -> None:
    """Give a pane's processes the time to save their session, then kill what is left."""
    group = [leader, *_followers(leader)]
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, number)
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                await asyncio.gather(*map(exited, group))
            return


def _followers(leader: int) -> Iterator[int]:
    """Some agents are a thin wrapper, which ends at once, around the process that holds the session."""
    with suppress(psutil.Error):
        for child in psutil.Process(leader).children(recursive=True):
            with suppress(OSError):
                if os.getpgid(child.pid) == leader:
                    yield child.pid


def leader_of(pid: int) -> int | None:
    """The first process of the terminal that this one runs in. None if it has ended."""
    try:
        return os.getsid(pid) if is_alive(pid) else None
    except OSError:
        return None


def environment_of(pid: int) -> dict[str, str]:
    try:
        return psutil.Process(pid).environ()
    except psutil.Error:
        return {}


def mentioning(word: str) -> Iterator[tuple[int, list[str]]]:
    """This user's processes that have `word` in an argument, and their arguments."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.uids().real == os.getuid() and any(word in argument for argument in process.cmdline()):
                yield process.pid, process.cmdline()[1:]
