"""Hints that there is something new to read. A hint carries no data, so losing one costs only time.

Each process has one relay. It joins the channel layer once for all of that process's sockets, and also wakes
them all on a timer, which covers lost messages and writes by processes that cannot reach the layer.
"""

import asyncio
import contextlib
import contextvars
import functools
import logging
import os
import threading
import uuid
from collections.abc import Iterable
from typing import Any

from channels.layers import BaseChannelLayer, get_channel_layer
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

ACCESS = "access"  # a token, a membership or the set of projects changed
TIMER = "timer"
TIMER_SECONDS = 5.0
_GROUP = "wakeups"
_GATHER_SECONDS = 0.04  # a message through Redis costs as much as a write, so hints that come in a rush share one


def log_topic(counter_id: int) -> str:
    return f"log.{counter_id}"


def host_topic(host_id: int, section: str = "") -> str:
    return f"host.{host_id}.{section}".removesuffix(".")


def wake(topic: str) -> None:
    """Wake the topic's listeners, in every process, once the current transaction commits."""
    transaction.on_commit(functools.partial(_announce, topic), robust=True)


def wake_host(host_id: int, section: str = "") -> None:
    """With the name of a section, no other is read again."""
    wake(host_topic(host_id, section))


def broadcast(group: str, message: dict[str, Any]) -> None:
    """Send to a Channels group from any thread, without waiting, and without failing if Redis is away."""
    _loop().call_soon_threadsafe(_start_send, group, message, context=contextvars.Context())


class Listener:
    """One socket's interest in some topics. Call `close` when done.

    The timer wakes it `lag` of a period after the others, which is from 0 to 1.
    """

    def __init__(self, topics: Iterable[str], *, lag: float = 0) -> None:
        self.topics = {TIMER, *topics}
        self.lag = lag
        self._woken: set[str] = set()
        self._event = asyncio.Event()
        self.relay = _running_relay()
        self.relay.listeners.add(self)

    def notify(self, topic: str) -> None:
        self._woken.add(topic)
        self._event.set()

    async def wait(self) -> set[str]:
        """The topics woken since the last call."""
        await self._event.wait()
        self._event.clear()
        woken, self._woken = self._woken, set()
        return woken

    def close(self) -> None:
        self.relay.listeners.discard(self)


class Relay:
    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.name = uuid.uuid4().hex
        self.listeners: set[Listener] = set()
        self.generation = 0  # rises with each hint: a read begun in this generation has seen what was hinted at
        jobs = [self._tick(), self._listen()] if settings.REDIS_URL else [self._tick()]
        self._tasks = [self.loop.create_task(job, context=contextvars.Context()) for job in jobs]

    def notify(self, topic: str) -> None:
        self.generation += 1
        for listener in self.listeners:
            if topic == TIMER and listener.lag:
                self.loop.call_later(listener.lag * TIMER_SECONDS, listener.notify, topic)
            elif topic in listener.topics:
                listener.notify(topic)

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(TIMER_SECONDS)
            self.notify(TIMER)

    async def _listen(self) -> None:
        channel = await _layer().new_channel()
        tasks = {asyncio.create_task(job) for job in (self._keep_joined(channel), self._receive(channel))}
        try:
            await asyncio.wait(tasks)
        finally:
            # The Redis client can swallow a cancellation on Python 3.11, and the event loop would then never close.
            while tasks:
                for task in tasks:
                    task.cancel()
                _, tasks = await asyncio.wait(tasks, timeout=0.1)

    async def _keep_joined(self, channel: str) -> None:
        while True:  # membership expires, and a restarted Redis has forgotten it
            with contextlib.suppress(Exception):
                await _layer().group_add(_GROUP, channel)
            await asyncio.sleep(TIMER_SECONDS)

    async def _receive(self, channel: str) -> None:
        while True:
            try:
                message = await _layer().receive(channel)
            except Exception as error:
                logger.warning("Redis is away, so updates arrive on a timer: %s", error)
                await asyncio.sleep(TIMER_SECONDS)
            else:
                for topic in message.get("topics", []) if message["origin"] != self.name else []:
                    self.notify(topic)


_relay: Relay | None = None
_gathered: dict[asyncio.AbstractEventLoop, set[str]] = {}
_sends: set[asyncio.Task[None]] = set()


def _running_relay() -> Relay:
    global _relay
    if _relay is None or _relay.loop is not asyncio.get_running_loop():
        _relay = Relay()
    return _relay


def _layer() -> BaseChannelLayer:
    layer = get_channel_layer()
    assert layer is not None
    return layer


def _announce(topic: str) -> None:
    relay = _relay
    if relay and not relay.loop.is_closed():
        relay.loop.call_soon_threadsafe(relay.notify, topic)
    if settings.REDIS_URL:
        _loop().call_soon_threadsafe(_gather, topic, context=contextvars.Context())


def _gather(topic: str) -> None:
    """The first hint goes at once."""
    if (loop := asyncio.get_running_loop()) in _gathered:
        _gathered[loop].add(topic)
    else:
        _gathered[loop] = {topic}
        _send_gathered(loop)


def _send_gathered(loop: asyncio.AbstractEventLoop) -> None:
    if topics := _gathered.pop(loop):
        _start_send(_GROUP, {"type": "wake", "topics": list(topics), "origin": _relay.name if _relay else ""})
        _gathered[loop] = set()
        loop.call_later(_GATHER_SECONDS, _send_gathered, loop)


def _loop() -> asyncio.AbstractEventLoop:
    return _relay.loop if _relay and not _relay.loop.is_closed() else _sender_loop(os.getpid())


def _start_send(group: str, message: dict[str, Any]) -> None:
    async def send() -> None:
        with contextlib.suppress(Exception):  # the timer makes up for it
            await asyncio.wait_for(_layer().group_send(group, message), TIMER_SECONDS)

    task = asyncio.create_task(send())
    _sends.add(task)
    task.add_done_callback(_sends.discard)


@functools.cache
def _sender_loop(pid: int) -> asyncio.AbstractEventLoop:
    """For a process with no sockets, such as a worker. Keyed by process, since a fork has no threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"wakeups-{pid}", daemon=True).start()
    return loop
