"""Reaching the database from async code, and saying plainly when it cannot be reached."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from maiterm.common.errors import Refused, TooLarge, Unavailable

P = ParamSpec("P")
T = TypeVar("T")

_TOO_MUCH = ("expression tree is too large", "too many sql variables", "pattern too complex", "stack depth limit")


class Threads:
    """Runs database work for async code. Channels' own helper has one thread, where a slow call holds up all others."""

    def __init__(self, count: int, name: str) -> None:
        self._executor = ThreadPoolExecutor(count, thread_name_prefix=name)

    async def __call__(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        def call() -> T:
            try:
                return function(*args, **kwargs)
            finally:
                if connection.vendor != "sqlite":  # back to the pool; SQLite's is kept, with its page cache
                    connection.close()

        return await asyncio.get_running_loop().run_in_executor(self._executor, contextvars.copy_context().run, call)


in_thread = Threads(8, "database")
# For agents' writes, which may have to wait for a lock, and must not keep a read from a thread meanwhile.
in_writing_thread = Threads(8, "writing")
# For work that mostly waits for a host to answer.
in_waiting_thread = Threads(32, "waiting")


def as_refusal(error: BaseException) -> Refused | None:
    """What to tell a client about `error`, or None if it is a bug."""
    if isinstance(error, Refused):
        return error
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    said = str(error).lower()
    if any(words in said for words in _TOO_MUCH):
        return TooLarge("That is more than the database takes in one request. Ask for less at a time.")
    # SQLite says only "disk I/O error" when it has no room for its shared-memory file.
    if "disk is full" in said or "no space left" in said or ("disk i/o error" in said and settings.HOME.is_full()):
        return Unavailable("disk_full", "The server's disk is full, so nothing was saved. Free some space and retry.")
    cause = str(error).partition("\n")[0]
    return Unavailable("database_away", f"The database failed ({cause}). Check whether this was saved, then retry.")
