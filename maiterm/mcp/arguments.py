"""Writing flat schemas, and reading arguments against them as a sloppy model meant them.

Types are converted here. An `enum` is left to the tool, which knows its synonyms.
"""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from maiterm.common import limits
from maiterm.common.errors import Invalid, TooLarge
from maiterm.common.text import shorten

Schema = dict[str, Any]

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"#?([-+]?[0-9]{1,19}(\.[0-9]{1,19})?)")
_PROBLEMS_NAMED = 50
_LONGEST_ARRAY = 10_000  # not even read; each tool has its own, lower limit


def typed(kind: str, description: str = "", **more: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **more}


def array(items: Schema, description: str = "") -> Schema:
    return typed("array", description, items=items)


def record(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def read_arguments(schema: Schema, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that were really given, in their proper types. A refusal names every problem."""
    reader = _Reader()
    values: dict[str, Any] = reader.read(schema, limits.shallow("An argument", arguments), "")
    if problems := reader.problems:
        more = f" And {len(problems) - _PROBLEMS_NAMED} more." * (len(problems) > _PROBLEMS_NAMED)
        raise Invalid("invalid", f"Nothing was done. {' '.join(problems[:_PROBLEMS_NAMED])}{more}")
    return values


class _Reader:
    def __init__(self) -> None:
        self.problems: list[str] = []

    def read(self, schema: Schema, value: Any, place: str) -> Any:
        try:
            if schema["type"] == "object":
                return self._record(schema, _decoded(value), place)
            if schema["type"] == "array":
                return self._array(schema["items"], _decoded(value), place)
            return _SCALARS[schema["type"]](value, place)
        except ValueError as wanted:
            self.problems.append(f"{place} must be {wanted}, not {shorten(json.dumps(value), 40)}.")
        except Invalid as refusal:
            self.problems.append(refusal.message)
        return None

    def _record(self, schema: Schema, value: Any, place: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise ValueError("an object")
        known, prefix = schema["properties"], f"{place}." if place else ""
        for name in [name for name in value if name not in known]:
            self.problems.append(f"{prefix}{shorten(name, 40)} is unknown. Use: {', '.join(known) or 'no arguments'}.")
        given = {name: inner for name, inner in value.items() if name in known and not _absent(inner, known[name])}
        self.problems += [f"{prefix}{name} is required." for name in schema.get("required", []) if name not in given]
        return {name: self.read(known[name], inner, prefix + name) for name, inner in given.items()}

    def _array(self, items: Schema, value: Any, place: str) -> list[Any]:
        if isinstance(value, str) and items["type"] == "integer":
            value = value.strip("[]").replace(",", " ").split()
        values = value if isinstance(value, list) else [value]
        if len(values) > _LONGEST_ARRAY:
            raise TooLarge(f"{place} has {len(values):,} items. Send at most {limits.BATCH_ROWS} at a time.")
        return [self.read(items, inner, f"{place}[{index}]") for index, inner in enumerate(values)]


def _absent(value: Any, schema: Schema) -> bool:
    if value is None or value == "":
        return True
    if schema["type"] == "object" and isinstance(value, dict):  # an unused object, with each field left blank
        return all(inner in (None, "", []) for inner in value.values())
    return bool(schema["type"] != "string" and value == "null")


def _decoded(value: Any) -> Any:
    """An array or object that was sent as a string."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return limits.shallow("An argument", json.loads(value, strict=False))
        except (ValueError, RecursionError):
            pass
    return value


def _string(value: Any, place: str) -> str:
    if isinstance(value, list | dict) or value is None:
        raise ValueError("text")
    return limits.storable(place, value) if isinstance(value, str) else json.dumps(value)


def _number(value: Any, place: str) -> float:
    if isinstance(value, str) and (found := _NUMBER.fullmatch(value.strip())):
        value = float(found[1]) if found[2] else int(found[1])
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("a number")
    if abs(value) > limits.LARGEST_ID or not math.isfinite(value):
        raise ValueError("a smaller number")
    return value


def _integer(value: Any, place: str) -> int:
    if (number := _number(value, place)) != int(number):
        raise ValueError("a whole number")
    return int(number)


def _boolean(value: Any, place: str) -> bool:
    if (meant := _TRUTH.get(str(value).strip().lower())) is None:
        raise ValueError("true or false")
    return meant


_SCALARS: dict[str, Callable[[Any, str], Any]] = {
    "string": _string,
    "number": _number,
    "integer": _integer,
    "boolean": _boolean,
}
