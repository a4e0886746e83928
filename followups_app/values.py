"""The one value that an agent may hand to a condition."""

from functools import lru_cache
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter, ValidationError
from pydantic_core import SchemaError

from followups_app.models import Condition
from maiterm.common import limits
from maiterm.common.errors import Invalid
from maiterm.common.protocol import VALUE_VARIABLE
from maiterm.common.text import printable, shorten

_ORDINARY = r"[\w./][\w./@+-]*"


def check_pattern(pattern: str) -> None:
    try:
        _searcher(limits.NAME.check("pattern", pattern))  # alone too, or `a)|(b` would slip out of its brackets
        _matches(pattern, "")
    except SchemaError as error:
        cause = str(error).rpartition(": ")[2].rstrip(".")
        raise Invalid("bad_pattern", f"pattern is not a regular expression that maiterm can use: {cause}.") from None


def check_value(condition: Condition, value: str) -> str:
    if fault := fault_in(condition, limits.NAME.check("value", value)):
        raise Invalid("bad_value", f"{fault} Condition {condition} takes {takes(condition)}.")
    return value


def fault_in(condition: Condition, value: str) -> str:
    """As a sentence, or ""."""
    shown = f"The value “{shorten(value, 60)}”"
    if value.startswith("-"):
        return f"{shown} begins with “-”, which a program would take for an option."
    if printable(value) != value or "\n" in value:
        return f"{shown} holds a line break or a control character."
    if not value:
        return "Give a value." if _needs_value(condition) else ""
    if condition.pattern:
        return "" if _matches(condition.pattern, value) else f"{shown} does not match the pattern."
    if ".." in value or not _matches(_ORDINARY, value):
        return f"{shown} may hold only letters, digits and _ . / @ + -, and no “..”."
    return ""


def takes(condition: Condition) -> str:
    """What its value is, in a few words."""
    if condition.pattern:
        return f"{condition.about or 'a value'}, matching {condition.pattern}"
    return condition.about or ("an id, a branch or a path" if _needs_value(condition) else "no value")


def _needs_value(condition: Condition) -> bool:
    return not _matches(condition.pattern, "") if condition.pattern else VALUE_VARIABLE in condition.script


def _matches(pattern: str, value: str) -> bool:
    try:
        _searcher(f"^(?:{pattern})$").validate_python(value)
    except ValidationError:
        return False
    return True


@lru_cache(maxsize=128)
def _searcher(pattern: str) -> TypeAdapter[str]:
    """Pydantic's engine takes linear time. With `re`, one unlucky value for `(\\w+/?)+` would stop the whole server."""
    return TypeAdapter(Annotated[str, StringConstraints(pattern=pattern)])
