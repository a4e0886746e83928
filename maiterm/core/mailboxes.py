"""Hands a text to a thread that waits for it, in this process or another, and keeps it out of the database."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings

from maiterm.common.errors import Unavailable

_KEPT_SECONDS = 60

_boxes: dict[int, tuple[float, queue.SimpleQueue[str]]] = {}
_lock = threading.Lock()


def post(number: int, text: str) -> None:
    if not settings.REDIS_URL:
        _box(number).put(text)
        return
    with _redis() as client:
        client.pipeline().rpush(_key(number), text).expire(_key(number), _KEPT_SECONDS).execute()


def wait(number: int, seconds: float) -> str | None:
    """The next text, or None if none comes in time."""
    if settings.REDIS_URL:
        with _redis(seconds) as client:
            found = client.blpop([_key(number)], max(seconds, 0.01))  # 0 would wait for ever
        return found[1] if found else None
    try:
        return _box(number, seconds).get(timeout=seconds)
    except queue.Empty:
        return None


def discard(number: int) -> None:
    with _lock:
        _boxes.pop(number, None)


def _box(number: int, seconds: float = 0) -> queue.SimpleQueue[str]:
    now = time.monotonic()
    with _lock:
        for unclaimed in [key for key, (until, _) in _boxes.items() if until < now]:
            del _boxes[unclaimed]
        return _boxes.setdefault(number, (now + seconds + _KEPT_SECONDS, queue.SimpleQueue()))[1]


@contextmanager
def _redis(seconds: float = 0) -> Iterator[Any]:
    import redis  # the one-machine set-up never needs it

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=seconds + 5, decode_responses=True) as client:
            yield client
    except redis.RedisError as error:
        raise Unavailable("redis_away", f"Redis failed ({error}). Try again once it is back.") from error


def _key(number: int) -> str:
    return f"maiterm.mailbox.{number}"
