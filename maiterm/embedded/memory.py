"""Keeping the server small. It runs for weeks, and would otherwise keep its peak."""

import ctypes
import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

_SLACK_BYTES = 2_000_000
_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)


@contextmanager
def hiding(*packages: str) -> Iterator[None]:
    """For importing a library without those that it can do without. No other thread may be importing."""
    hidden = [name for name in packages if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def import_drf_without_extras() -> None:
    """It would load PostgreSQL's driver, an HTTP client and more, 15 MB in all, for features that we do not use."""
    with hiding("django.contrib.postgres", "requests", "markdown"):
        importlib.import_module("rest_framework.compat")


def collect_seldom() -> None:
    """At the default of 700, collections that find nothing take a good part of a start, and of a busy server's time."""
    gc.set_threshold(20_000)


def share_one_heap() -> None:
    """glibc would give each thread its own, with its own slack, though Python's threads take turns anyway."""
    if set_option := getattr(_libc, "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def give_back(generation: int = 2) -> None:
    """A reply is held by cycles that the collector seldom reaches, and glibc keeps what each thread has freed."""
    gc.collect(generation)
    if trim := getattr(_libc, "malloc_trim", None):
        trim(0)


class Thrift:
    def __init__(self) -> None:
        self._process, self._held, self._grew = psutil.Process(), 0, False

    def look(self) -> None:
        """It gives back once more after the growth has stopped, since what caused it may still have been running."""
        if self._has_grown():
            give_back(generation=1)  # often enough, and a full collection stops every thread for tens of milliseconds
        again, self._grew = self._grew, self._has_grown()
        if self._grew or again:
            give_back()
            self._held = self._process.memory_info().rss

    def _has_grown(self) -> bool:
        return bool(self._process.memory_info().rss > self._held + _SLACK_BYTES)
