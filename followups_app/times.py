"""Reading the time that a follow-up is asked for, and saying it back in its host's zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from followups_app.models import FollowUp
from maiterm.common.errors import Invalid
from maiterm.common.text import shorten
from maiterm.core.models import Host

_CLOCK_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?")
_MINUTE = timedelta(minutes=1)
_RANGE = "1 minute to 7 days"


def after_minutes(field: str, minutes: float, now: datetime) -> datetime:
    if not FollowUp.SHORTEST_WAIT / _MINUTE <= minutes <= FollowUp.LONGEST_WAIT / _MINUTE:
        named = "A wait of" if field == "in_minutes" else f"{field} of"  # which people meet too, and not by that name
        raise Invalid("out_of_range", f"{named} {minutes:g} minutes is out of range. Give 1 to 10080 ({_RANGE}).")
    return now + minutes * _MINUTE


def at_time(text: str, host: Host, now: datetime) -> datetime:
    """`text` is an ISO 8601 moment, or a time of day, meaning when the clock next shows it."""
    if found := _CLOCK_TIME.fullmatch(text.strip()):
        moment = _next(time(int(found[1]), int(found[2]), int(found[3] or 0)), _zone_of(host), now)
    else:
        moment = _iso(text.strip(), host)
    if not now + FollowUp.SHORTEST_WAIT <= moment <= now + FollowUp.LONGEST_WAIT:
        raise Invalid("out_of_range", f"at must be {_RANGE} from now, which is {time_words(now, host)}.")
    return moment.astimezone(UTC)


def time_words(moment: datetime, host: Host) -> str:
    return f"{moment.astimezone(ZoneInfo(host.time_zone)):%Y-%m-%d %H:%M %Z}"


def day_and_time_words(moment: datetime, zone: str) -> str:
    return f"{moment.astimezone(ZoneInfo(zone)):%a %Y-%m-%d %H:%M %Z}"


def zone_name(host: Host) -> str:
    return str(_zone_of(host))


def time_words_with_utc(moment: datetime, host: Host) -> str:
    local = time_words(moment, host)
    return local if local.endswith("UTC") else f"{local} ({moment.astimezone(UTC):%H:%M} UTC)"


def _zone_of(host: Host) -> tzinfo:
    if host.time_zone_unknown:
        advice = "Give a UTC offset, or use in_minutes. The user can set TZ to a name such as Europe/Paris."
        raise Invalid("unknown_time_zone", f"The TZ setting of {host} matches no known time zone. {advice}")
    return ZoneInfo(host.time_zone)


def _next(clock: time, zone: tzinfo, now: datetime) -> datetime:
    today = datetime.combine(now.astimezone(zone).date(), clock, zone)
    # An hour that repeats is still ahead until its second pass.
    passed = max(today.replace(fold=fold).timestamp() for fold in (0, 1)) <= now.timestamp()
    return _unambiguous(today + timedelta(days=passed))


def _iso(text: str, host: Host) -> datetime:
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise Invalid("invalid", f"at must be HH:MM or an ISO 8601 time, not “{shorten(text, 40)}”.") from None
    if _is_a_date(text):
        raise Invalid("invalid", f"at names a day but no time. Add one, as in {moment.date()}T09:00.")
    return moment if moment.tzinfo else _unambiguous(moment.replace(tzinfo=_zone_of(host)))


def _is_a_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def _unambiguous(local: datetime) -> datetime:
    before, after = (local.replace(fold=fold).utcoffset() or timedelta() for fold in (0, 1))
    if before != after:
        fault = "skips" if before < after else "repeats"
        raise Invalid(
            "ambiguous_time",
            f"A clock change in {local.tzinfo} {fault} {local:%Y-%m-%d %H:%M}. Give a UTC offset, or use in_minutes.",
        )
    return local
