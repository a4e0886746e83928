"""The JSON values in a file: one document, or one after another as in JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from tasks_app.transfer.files import at_line
from tasks_app.transfer.records import BadFile, quoted

_NOT_SPACE = re.compile(r"\S")


class _RepeatedName(Exception):
    pass


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise _RepeatedName(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return found


# Numbers stay text: as floats, subtasks 2.1 and 2.10 would be one.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str, parse_constant=str)


def json_values(file: str, text: str) -> Iterator[tuple[str, object]]:
    """Each value, with the place where it starts."""
    line, counted, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        place = at_line(file, line)
        try:
            value, end = _DECODER.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise _not_json(file, text, error) from None
        except _RepeatedName as error:
            cause = f"An object in the value that starts here has {quoted(str(error))} twice. Remove one."
            raise BadFile(place, cause) from None
        yield place, value


def _not_json(file: str, text: str, error: json.JSONDecodeError) -> BadFile:
    place = f"{at_line(file, error.lineno)}, column {error.colno}"
    if not text[error.pos :].strip() or error.msg.startswith("Unterminated"):
        return BadFile(place, "The file ends in the middle of a JSON value. Export it again.")
    found = quoted(text[error.pos : error.pos + 20].partition("\n")[0])
    reason = error.msg.removesuffix(" at")
    return BadFile(place, f"This is not valid JSON ({reason[0].lower()}{reason[1:]}, at {found}). Correct it.")
