"""The JSON values in a file: one document, or one after another as in JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from tasks_app.transfer.files import at_line
from tasks_app.transfer.records import BadFile, Report, quoted

_NOT_SPACE = re.compile(r"\S")
_MAY_BE_UNSTORABLE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def json_values(file: str, text: str, report: Report | None = None) -> Iterator[tuple[str, object]]:
    """Each value, with the place where it starts."""
    line, counted, end, place, told = 1, 0, 0, file, report or Report()

    def as_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
        found = dict(pairs)
        if len(found) < len(pairs):
            for name in (name for name, count in Counter(name for name, _ in pairs).items() if count > 1):
                told.leave_out(place, f"{quoted(name)} is given twice in one object. The last counts.")
        return found

    # Numbers stay text: as floats, subtasks 2.1 and 2.10 would be one.
    decoder = json.JSONDecoder(object_pairs_hook=as_object, parse_int=str, parse_float=str, parse_constant=str)
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        place = at_line(file, line)
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise _not_json(file, text, error) from None
        if _MAY_BE_UNSTORABLE.search(text, counted, end) and (mended := _storable(value)) != value:
            value = mended
            told.leave_out(place, "A NUL, or half of an emoji, which cannot be stored: � stands in its place.")
        yield place, value


def _storable(value: object) -> object:
    if isinstance(value, dict):
        return {_storable(name): _storable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return _UNSTORABLE.sub("�", value) if isinstance(value, str) else value


def _not_json(file: str, text: str, error: json.JSONDecodeError) -> BadFile:
    place = f"{at_line(file, error.lineno)}, column {error.colno}"
    if not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
        return BadFile(place, "The file ends in the middle of a JSON value. Export it again.")
    found = quoted(text[error.pos : error.pos + 20].partition("\n")[0])
    reason = error.msg.removesuffix(" at")
    return BadFile(place, f"This is not valid JSON ({reason[0].lower()}{reason[1:]}, at {found}). Correct it.")
