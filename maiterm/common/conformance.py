"""Checks values against their declarations. The host never does, and so does without pydantic's time and memory."""

import inspect
from functools import cache
from typing import TYPE_CHECKING, Any, NotRequired

from typing_extensions import TypedDict

from maiterm.common.declarations import Declaration
from maiterm.common.errors import Invalid

if TYPE_CHECKING:
    from pydantic import TypeAdapter


def checked_arguments(declared: Declaration[..., Any], arguments: object) -> dict[str, Any]:
    """Without those that are not declared: a newer host may say more than this server understands."""
    known: dict[str, Any] = checked(declared.name, arguments_type(declared), arguments)
    return known


def checked(name: str, expected: Any, value: object, **options: Any) -> Any:
    try:
        return _adapter(expected).validate_python(value, **options)
    except ValueError as error:
        problems = error.errors()[:5]  # type: ignore[attr-defined]
        said = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in problems)
        raise Invalid("invalid", f"{name}: {said}.") from None


@cache
def arguments_type(declared: Declaration[..., Any]) -> Any:
    fields = {
        name: each.annotation if each.default is each.empty else NotRequired[each.annotation]
        for name, each in inspect.signature(declared.shape).parameters.items()
    }
    shape = TypedDict("Arguments", fields)  # type: ignore[misc]
    shape.__pydantic_config__ = {"coerce_numbers_to_str": True}  # type: ignore[attr-defined]
    return shape


@cache
def _adapter(expected: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # not at the top, where each management command would wait for it

    return TypeAdapter(expected)
