"""Slows down guessing at passwords and one-time codes. Each web process counts for itself."""

from typing import Any

from django.core.cache import cache
from django.http import HttpRequest

from maiterm.common.errors import Refused

FAILURES = 10
SECONDS = 60


class Throttled(Refused):
    http_status = 429


def check(request: HttpRequest) -> None:
    if cache.get(_key(request), 0) >= FAILURES:
        raise Throttled("throttled", f"Too many failed attempts. Wait {SECONDS} s, then try again.")


def note_failure(request: HttpRequest | None, **_: Any) -> None:
    """Also the receiver of Django's `user_login_failed`."""
    if request is not None:
        cache.set(_key(request), cache.get(_key(request), 0) + 1, SECONDS)


def _key(request: HttpRequest) -> str:
    # Behind a proxy all clients share one address and so one count. A forwarded address could be made up.
    return f"failures.{request.META.get('REMOTE_ADDR')}"
