"""Kombu's in-memory transport, with workers that wait for a job instead of polling for one."""

from typing import Any

from kombu.transport import memory

_WAIT_SECONDS = 2  # a worker's loop expects to come round this often


class Channel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """Waiting on one queue holds up no other, since each worker reads only one."""
        return self._queue_for(queue).get(timeout=_WAIT_SECONDS)


class Transport(memory.Transport):
    Channel = Channel
