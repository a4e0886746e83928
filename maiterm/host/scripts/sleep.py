"""Notices that the machine has slept, since a failure around a sleep says nothing about a script."""

import asyncio
import time

_TICK_SECONDS = 2
_GAP_SECONDS = 7
# About how long Wi-Fi and a VPN take to come back.
WAKING_SECONDS = 60


class SleepWatch:
    """A sleep shows as a gap between two looks at the wall clock, which is the one clock that runs through it."""

    def __init__(self) -> None:
        self._last_look = time.time()
        self._woke_at = float("-inf")

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self.look()

    def look(self) -> None:
        now = time.time()
        if now - self._last_look > _GAP_SECONDS:
            self._woke_at = now
        elif now < self._last_look:  # the clock was set back
            self._woke_at -= self._last_look - now
        self._last_look = now

    def excuse(self, started_at: float) -> str:
        """Why a run that began at `started_at` and has just failed must not count; "" if it must."""
        self.look()
        if self._woke_at >= started_at:
            return "the machine slept during the run"
        return "the machine had just woken" if started_at - self._woke_at < WAKING_SECONDS else ""
