"""Small rules about text that every layer shares."""

import re
import unicodedata

from maiterm.common.limits import LARGEST_ID

# C0 and C1 controls but for tab and newline, and the marks that reorder text on screen.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_BREAKS = re.compile("\r\n|[\r\x85\u2028\u2029]")
_ID = re.compile(r"#?([0-9]{1,19})")


def printable(text: str) -> str:
    """Text that a terminal shows and does not obey. Tabs and newlines stay."""
    if text.replace("\n", "").isprintable():  # as most is, and this is many times quicker to find out
        return text
    return _CONTROLS.sub("", _LINE_BREAKS.sub("\n", text))


def one_line(text: str) -> str:
    return " ".join(printable(" ".join(text.split())).split())


def match_key(text: str) -> str:
    """Two titles or names with the same key are the same one."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", one_line(text)).casefold())


def shorten(text: str, width: int) -> str:
    line = one_line(text)
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def duration(seconds: float) -> str:
    """A span in a sentence: `45 s`, `12 min`, `2 h 55 min`, `3 d 4 h`."""
    return " ".join(f"{count} {unit}" for count, unit in _two_units(seconds))


def brief_duration(seconds: float) -> str:
    """A span in a list or a badge: `45s`, `12m`, `2h 55m`."""
    return " ".join(f"{count}{unit[0]}" for count, unit in _two_units(seconds))


def _two_units(seconds: float) -> list[tuple[int, str]]:
    if round(seconds) < 60:
        return [(max(0, round(seconds)), "s")]
    hours, minutes = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    units = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (minutes, "min")]
    return [(count, unit) for count, unit in units if count]


def parse_id(value: object) -> int | None:
    """The id in `42`, `"42"` or `"#42"`; None for anything else."""
    found = _ID.fullmatch(str(value).strip())
    return int(found[1]) if found and int(found[1]) <= LARGEST_ID else None
