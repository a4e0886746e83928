import time
from datetime import datetime, timedelta

from django.utils import timezone

from maiterm.core.models import Heartbeat

BEAT_STOPPED_AFTER = timedelta(seconds=45)
_started = time.monotonic()


def last_beat() -> datetime | None:
    return Heartbeat.objects.values_list("at", flat=True).first()


def beat_state() -> str:
    """`ok`, `stopped`, or `starting` while this process is too young to tell."""
    if (at := last_beat()) and abs(timezone.now() - at) < BEAT_STOPPED_AFTER:
        return "ok"
    return "starting" if time.monotonic() - _started < BEAT_STOPPED_AFTER.total_seconds() else "stopped"
