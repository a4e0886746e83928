"""Limits on input. Past one, the input is refused by name; nothing is cut silently."""

from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from maiterm.common.errors import Invalid, TooLarge

T = TypeVar("T")

KB = 1024
MB = 1024 * KB

REQUEST_BYTES = 2 * MB
BATCH_ROWS = 200
REPLY_BYTES = 40_000
SCRIPT_OUTPUT_BYTES = 4 * KB
IMPORT_BYTES = 200 * MB
DEEPEST_NESTING = 32
LARGEST_ID = 2**63 - 1


@dataclass(frozen=True)
class TextLimit:
    size: int
    in_bytes: bool = False

    def __str__(self) -> str:
        return f"{self.size // KB} kB" if self.in_bytes else f"{self.size:,} characters"

    def check(self, field: str, text: str, *, required: bool = False) -> str:
        """Return `text` unchanged if it can be stored under this limit."""
        if required and not text.strip():
            raise Invalid("invalid", f"{field} is empty. Give it some text.")
        if (len(storable(field, text).encode()) if self.in_bytes else len(text)) > self.size:
            raise TooLarge(f"{field} is over the limit of {self}. Shorten it.")
        return storable(field, text)


NAME = TextLimit(300)  # titles, options, and the names of workstreams, projects, tabs and scripts
NOTE = TextLimit(2000)
DETAIL = TextLimit(64 * KB, in_bytes=True)
PROMPT = TextLimit(16 * KB, in_bytes=True)  # also questions, answers and scripts


def shallow(field: str, value: T) -> T:
    """Refuse what JSON's parser only just managed, and whatever walks it next would overflow the stack on."""
    level: list[object] = [value]
    for _ in range(DEEPEST_NESTING):
        nested = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := list(chain.from_iterable(nested))):
            return value
    raise Invalid("invalid", f"{field} is nested too deeply: the limit is {DEEPEST_NESTING} levels.")


def storable(field: str, text: str) -> str:
    """Refuse the two things that JSON can carry and a database cannot."""
    if "\x00" in text:
        raise Invalid("invalid", f"{field} holds a NUL character (U+0000). Remove it.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        point = ord(text[error.start])
        raise Invalid("invalid", f"{field} holds half of a surrogate pair (U+{point:04X}). Remove it.") from None
    return text
