"""Turns the MAITERM_* variables into the parts of Django's settings that depend on them."""

import logging
import sqlite3
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from maiterm.common.errors import Invalid
from maiterm.common.home import Home
from maiterm.common.zones import local_zone


def database(url: str, home: Home) -> dict[str, Any]:
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home.database,
            "OPTIONS": {
                # A deferred transaction that reads and then writes fails at once when another has written since.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # Each thread has a page cache of its own, and any other's write empties it, so it is kept to 512 kB.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-512",
                "factory": _sparing_a_stranded_log(home),
            },
        }
    try:
        parsed = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        parsed = {}
    if parsed.get("ENGINE") != "django.db.backends.postgresql":
        raise Invalid("bad_setting", "MAITERM_DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME.")
    options: Any = parsed.get("OPTIONS", {})
    pool = {"min_size": 1, "max_size": 20, "timeout": 5}
    return parsed | {"OPTIONS": {"connect_timeout": 5, "prepare_threshold": 1, **options, "pool": pool}}


def _sparing_a_stranded_log(home: Home) -> type[sqlite3.Connection]:
    class SparingConnection(sqlite3.Connection):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            home.refuse_stranded_log()
            super().__init__(*args, **kwargs)

    return SparingConnection


def channel_layer(redis_url: str) -> dict[str, Any]:
    if not redis_url:
        return {"BACKEND": "channels.layers.InMemoryChannelLayer"}
    if urlsplit(redis_url).scheme not in ("redis", "rediss"):
        raise Invalid("bad_setting", "MAITERM_REDIS_URL must look like redis://HOST:PORT/0.")
    # The layer blocks on Redis for 5 s at a time, which is also redis-py's default socket timeout.
    server = {"address": redis_url, "socket_timeout": 15}
    return {"BACKEND": "channels_redis.core.RedisChannelLayer", "CONFIG": {"hosts": [server], "capacity": 1000}}


def public_url(value: str) -> str:
    """The origin, as a browser would send it."""
    if not value:
        return ""
    parts = urlsplit(value.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or "@" in parts.netloc:
        raise Invalid("bad_setting", "MAITERM_PUBLIC_URL must be an origin with no path, such as https://box.example.")
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def host_names(url: str) -> list[str]:
    name = urlsplit(url).hostname
    return [f"[{name}]" if ":" in name else name] if name else []


def local_time_zone() -> str:
    return local_zone() or "UTC"


def log_level(name: str) -> str:
    if name.upper() not in logging.getLevelNamesMapping():
        raise Invalid("bad_setting", "MAITERM_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")
    return name.upper()
