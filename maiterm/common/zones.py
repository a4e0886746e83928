"""The name of this machine's time zone, however it was set."""

import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import tzlocal

_DAY, _HALF_HOUR = 24 * 3600, 1800
_COMPARED_DAYS = 370


def local_zone() -> str:
    """A name in the zone database that keeps the same time as this machine's clock. Empty if there is none."""
    time.tzset()  # laptops travel
    setting = os.environ.get("TZ", "").removeprefix(":")
    if is_zone(setting):
        return setting
    if setting and not any(map(str.isdigit, setting)) and not Path(setting).is_file():
        return ""  # a misspelt name, which the C library takes for UTC
    # tzlocal knows nothing of a rule such as JST-9 or of a copied /etc/localtime, and believes a stale /etc/timezone.
    if is_zone(configured := _configured()) and _agrees(configured, every=_DAY):
        return configured
    if _agrees("UTC", every=_DAY):
        return "UTC"
    alike = sorted(
        (name for name in available_timezones() if is_zone(name) and _agrees(name, every=_DAY)), key=_unfamiliar
    )
    return next((name for name in alike if _agrees(name, every=_HALF_HOUR)), "")


def is_zone(name: str) -> bool:
    with suppress(LookupError, ValueError, OSError):
        return bool(ZoneInfo(name)) and name not in ("localtime", "posixrules")  # another zone on each machine
    return False


def _configured() -> str:
    with suppress(LookupError, ValueError, OSError):
        with suppress(LookupError):
            tzlocal.reload_localzone()
        return tzlocal.get_localzone_name() or ""
    return ""


def _agrees(name: str, *, every: int) -> bool:
    zone, start = ZoneInfo(name), int(time.time()) // _HALF_HOUR * _HALF_HOUR
    return all(
        datetime.fromtimestamp(moment, zone).utcoffset() == timedelta(seconds=time.localtime(moment).tm_gmtoff)
        for moment in range(start, start + _COMPARED_DAYS * _DAY, every)
    )


def _unfamiliar(name: str) -> tuple[bool, bool, str]:
    """First those that show the abbreviation that the user sees elsewhere, then those that name no place."""
    return datetime.now(ZoneInfo(name)).tzname() != time.localtime().tm_zone, not name.startswith("Etc/"), name
