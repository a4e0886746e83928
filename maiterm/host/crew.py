"""One task for each of a changing set of things."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Hashable
from typing import Any

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1
CRASHED = "failed, and starts again"

Job = Callable[[], Coroutine[Any, Any, None]]


class Crew:
    """Unlike a task group's, one task's failure leaves the others alone: that job is logged and begun again."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}

    def ensure(self, key: Hashable, job: Job) -> None:
        async def work() -> None:
            await job()
            del self._tasks[key]  # in the job's own last step, so that no call of `ensure` falls between

        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(keep_trying(str(key), work))

    async def __aenter__(self) -> "Crew":
        return self

    async def __aexit__(self, *_: object) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def keep_trying(name: str, job: Job) -> None:
    while True:
        try:
            return await run_apart(job)
        except Exception:
            logger.exception("The host's job %s %s.", name, CRASHED)
        await asyncio.sleep(PAUSE_SECONDS)


async def run_apart(job: Job) -> None:
    """A task group that fails while it is being cancelled drops the cancellation. From outside it, that shows."""
    try:
        await asyncio.create_task(job())
    finally:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
