"""How a job gets on beat's schedule, how an action asks for one, and how a sweep outlives a row that fails."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import Task, shared_task
from django.db import transaction
from kombu.exceptions import OperationalError

from maiterm.common.errors import Unavailable
from maiterm.common.text import shorten
from maiterm.core.database import as_refusal

logger = logging.getLogger(__name__)

# Jobs that wait on other people's servers. A worker of their own keeps them from delaying a sweep.
SLOW_QUEUE = "slow"

SCHEDULE: dict[str, dict[str, Any]] = {}


def periodic(*, seconds: float) -> "Callable[[Callable[[], None]], Task[[], None]]":
    """Run a job every so often. It must be safe to run twice at once, since there may be two beats."""

    def register(function: Callable[[], None]) -> "Task[[], None]":
        name = f"{function.__module__}.{function.__name__}"
        # A tick that no worker took in time is dropped: the next one finds the same rows.
        SCHEDULE[name] = {"task": name, "schedule": seconds, "options": {"expires": max(seconds, 5)}}
        return shared_task(name=name)(function)

    return register


def enqueue_on_commit(job: "Task[Any, Any]", *args: object) -> None:
    """Ask for a job soon. The broker may be away, so a periodic job must be able to find the same work in rows."""

    def enqueue() -> None:
        try:
            job.apply_async(args, retry=False)
        except OperationalError as error:
            logger.warning("The broker is away, so %s waits for a sweep: %s", job.name, error)

    transaction.on_commit(enqueue, robust=True)


@contextmanager
def containing_failure(doing: str, row: object, set_aside: Callable[[str], object]) -> Iterator[None]:
    """Around a sweep's step for one row. `doing` completes "failed to", and `set_aside` is given the cause."""
    try:
        yield
    except Exception as error:
        if isinstance(as_refusal(error), Unavailable):  # no fault of this row
            raise
        logger.exception("Failed to %s %s", doing, row)
        set_aside(shorten(f"{type(error).__name__}: {error}", 200))
