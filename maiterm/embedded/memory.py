"""Keeping the server small. It runs for weeks, and would otherwise keep its peak."""

import ctypes
import gc
import importlib
import sys

import psutil

_SLACK_BYTES = 2_000_000


def import_drf_without_extras() -> None:
    """It would load PostgreSQL's driver and an HTTP client, 14 MB in all, for fields and a test client that we lack."""
    hidden = [name for name in ("django.contrib.postgres", "requests") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        importlib.import_module("rest_framework.compat")
    finally:
        for name in hidden:
            del sys.modules[name]


def collect_seldom() -> None:
    """At the default of 700, collections that find nothing take a good part of a start, and of a busy server's time."""
    gc.set_threshold(20_000)


def give_back() -> None:
    """A reply is held by cycles that the collector seldom reaches, and glibc keeps what each thread has freed."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class Thrift:
    def __init__(self) -> None:
        self._process, self._held, self._grew = psutil.Process(), 0, False

    def look(self) -> None:
        """It gives back once more after the growth has stopped, since what caused it may still have been running."""
        again, self._grew = self._grew, self._process.memory_info().rss > self._held + _SLACK_BYTES
        if self._grew or again:
            give_back()
            self._held = self._process.memory_info().rss
