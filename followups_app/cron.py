"""A repeat's cron line: its times in a zone, and its words."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from maiterm.common import limits
from maiterm.common.errors import Invalid
from maiterm.common.text import one_line, shorten

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FORM = "Give minute, hour, day-of-month, month and day-of-week, as in “0 9 * * 1-5”."


def read(text: str, now: datetime) -> str:
    """The line as it is stored."""
    line = one_line(limits.NAME.check("repeat", text))
    line = _NICKNAMES.get(line.lower(), line)
    if (fields := len(line.split())) != 5:
        raise _bad(line, f"it needs 5 fields, and has {fields}")
    try:
        if next(CronSim(line, now), None) is None:
            raise _bad(line, "no date ever matches it")
    except CronSimError as error:
        raise _bad(line, str(error).lower()) from None
    return line


def in_words(line: str) -> str:
    """Such as "at 09:00 on Monday through Friday"."""
    words = CronSim(line, datetime.now(UTC)).explain()
    return words[0].lower() + words[1:]


def times_after(line: str, zone: str, moment: datetime) -> Iterator[datetime]:
    # In an hour that repeats, the library can give a time from its first pass.
    return (time for time in _times(line, zone, moment) if time > moment)


def last_time_by(line: str, zone: str, moment: datetime) -> datetime:
    return next(time for time in _times(line, zone, moment + timedelta(seconds=1), reverse=True) if time <= moment)


def _times(line: str, zone: str, start: datetime, *, reverse: bool = False) -> Iterator[datetime]:
    minute, hour, *days = line.split()
    if hour != "*":
        # The library, like Debian's cron, lets a clock change skip or double a time that is written with a star.
        minute, hour = minute.replace("*", "0-59"), hour.replace("*", "0-23")
    times = CronSim(" ".join([minute, hour, *days]), start.astimezone(ZoneInfo(zone)), reverse)
    return (time.astimezone(UTC) for time in times)


def _bad(line: str, cause: str) -> Invalid:
    return Invalid("bad_cron", f"“{shorten(line, 60)}” is no schedule: {cause}. {_FORM}")
