"""The host's half of the lock that keeps a dialog from opening under a message's Enter. hook.py has the other."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from maiterm.host.hook import INTERLOCK_FILE, INTERLOCK_SILENCE_SECONDS


def marked_at(files: Path) -> float:
    """When a hook that may precede a dialog last let the agent go on."""
    try:
        return float((files / INTERLOCK_FILE).read_text())
    except (OSError, ValueError):
        return 0


@contextmanager
def holding(files: Path) -> Iterator[bool]:
    """Make such hooks wait. False if one is running now."""
    descriptor = os.open(files / INTERLOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        os.utime(descriptor)
        yield _take(descriptor)
    finally:
        os.close(descriptor)


def renew(files: Path) -> int:
    """Call this before a look. What the look shows may be acted on until the returned second, and no later.

    By then a waiting hook is about to give this host up, as it must if the host has been frozen or starved.
    """
    began = time.time()
    os.utime(files / INTERLOCK_FILE)
    return int(began + INTERLOCK_SILENCE_SECONDS - 1)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
