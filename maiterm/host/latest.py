"""A value that several tasks follow."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Generic, TypeVar

T = TypeVar("T")


class Latest(Generic[T]):
    """A slow follower skips to the newest value, and never misses the last one."""

    def __init__(self) -> None:
        self.value: T | None = None
        self._replaced = asyncio.Event()

    def set(self, value: T) -> None:
        self.value = value
        self._replaced.set()
        self._replaced = asyncio.Event()

    async def wait(self, seconds: float) -> None:
        """Until the value is replaced, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._replaced.wait()

    async def follow(self) -> AsyncIterator[T]:
        while True:
            replaced = self._replaced
            if self.value is not None:
                yield self.value
            await replaced.wait()
