"""One task for each of a changing set of things."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Hashable
from typing import Any

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 1

Job = Callable[[], Coroutine[Any, Any, None]]


class Crew:
    """Unlike a task group's, one task's failure leaves the others alone: that job is logged and begun again."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}

    def ensure(self, key: Hashable, job: Job) -> None:
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._work(key, job))

    async def _work(self, key: Hashable, job: Job) -> None:
        try:
            await keep_trying(str(key), job)
        finally:
            del self._tasks[key]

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
            return await job()
        except Exception:
            logger.exception("The host's job %s failed, and starts again.", name)
        await asyncio.sleep(PAUSE_SECONDS)
