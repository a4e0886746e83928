"""Dates as other tools and people write them. No part of one is ever taken from today."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from dateutil import parser

_LONGEST = 120
_NUMBERS_ONLY = re.compile(r"(?<![\d:/.-])(\d{1,2})([/.-])(\d{1,2})\2(?:\d{4}|\d\d)(?!\d)")
_SINCE_1970 = re.compile(r"(\d{10})(\d{3})?")
# JavaScript writes `GMT+0700 (Indochina Time)`, in which dateutil would reverse the sign, as POSIX does.
_ZONE_WORDS = re.compile(r"\b(?:GMT|UTC)(?=[+-]\d)|\(.*\)$")
_ENDS_WITH_A_CLOCK = re.compile(r"[\sT]\d\d?:[\d:.]+(?: ?[AaPp][Mm])?$")
_FILLERS = (datetime(4, 12, 28, tzinfo=UTC), datetime(8, 11, 27, tzinfo=UTC))


def read(text: str, *, day_first: bool | None = None) -> datetime | None:
    """In UTC, which is also assumed of a time with no zone. None if this is not a whole date."""
    try:
        if since := _SINCE_1970.fullmatch(text):
            return datetime.fromtimestamp(int(since[1]), UTC)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _parse(text, day_first=is_day_first(text, day_first))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        return None


def lacks_zone(text: str) -> bool:
    return _ENDS_WITH_A_CLOCK.search(text[-_LONGEST:]) is not None


def is_ambiguous(text: str) -> bool:
    """Whether its day and month could be each other."""
    found = _NUMBERS_ONLY.search(text)
    return found is not None and int(found[1]) != int(found[3]) and max(int(found[1]), int(found[3])) <= 12


def is_day_first(text: str, known: bool | None) -> bool:
    """With nothing else to go by, dots mean the day first."""
    found = _NUMBERS_ONLY.search(text)
    return found is not None and (found[2] == "." if known is None else known)


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What a file's dates show of their order. None if none shows it, or they disagree."""
    numbers = ((int(found[1]), int(found[3])) for text in texts if (found := _NUMBERS_ONLY.search(text)))
    shown = {first > 12 for first, second in numbers if (first > 12) != (second > 12)}
    return shown.pop() if len(shown) == 1 else None


def _parse(text: str, *, day_first: bool) -> datetime:
    if not 0 < len(text) <= _LONGEST or text.isdigit():
        raise ValueError(text)
    bare = _ZONE_WORDS.sub("", text)
    moments = (parser.parse(bare, default=filler, dayfirst=day_first, tzinfos=_offset) for filler in _FILLERS)
    moment, filler = next(moments), _FILLERS[0]
    may_be_filled = moment.year < 100 or moment.month == filler.month or moment.day == filler.day
    if may_be_filled and moment != next(moments):
        raise ValueError(text)
    return moment


def _offset(name: str | None, seconds: int | None) -> int:
    if name and seconds is None:  # an abbreviation such as IST stands for several zones
        raise ValueError(name)
    return seconds or 0
