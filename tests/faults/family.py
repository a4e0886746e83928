"""The processes that a run has started, and no others. Needs Linux."""

import ctypes
import time
from contextlib import contextmanager, suppress

import psutil

from tests.support.installation import is_running

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """From here on, a process that detaches itself or outlives its parent stays a descendant of this one."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl failed")


def descendants(but=()):
    """Parents come before their children. `but` leaves out those processes and all under them."""
    found = psutil.Process().children(recursive=True)
    spared = set(but)
    for process in found:
        with suppress(psutil.NoSuchProcess):
            if process.ppid() in spared:
                spared.add(process.pid)
    return [process for process in found if process.pid not in spared and is_running(process.pid)]


@contextmanager
def frozen(random, but=()):
    """Parents stop first, or tmux would wake its panes. They all wake in no particular order."""
    stopped = []
    try:
        while running := [process for process in descendants(but) if process not in stopped]:
            for process in running:
                stopped.append(process)
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
        yield
    finally:
        for process in random.sample(stopped, len(stopped)):
            with suppress(psutil.NoSuchProcess):
                process.resume()


def survivors(seconds):
    """The command lines of those that have not ended in that time."""
    deadline = time.monotonic() + seconds
    while descendants() and time.monotonic() < deadline:
        time.sleep(0.2)
    lines = []
    for process in descendants():
        with suppress(psutil.NoSuchProcess):
            lines.append(" ".join(process.cmdline()))
    return lines


def kill_all():
    for process in descendants():
        with suppress(psutil.NoSuchProcess):
            process.kill()
