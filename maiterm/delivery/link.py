"""What a host can ask of the server, and what the server keeps each host told. Apps register theirs in `ready()`."""

import inspect
import logging
from collections.abc import Callable, Collection
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

from maiterm.common.conformance import checked_arguments
from maiterm.common.declarations import Declaration, Section, name_of
from maiterm.common.errors import Invalid
from maiterm.core.database import as_refusal
from maiterm.core.models import Host

logger = logging.getLogger(__name__)

P = ParamSpec("P")
R = TypeVar("R")
Rows = list[dict[str, Any]]
Handler = TypeVar("Handler", bound=Callable[..., dict[str, Any] | None])
Reader = TypeVar("Reader", bound=Callable[[Host], Rows])

_handlers: dict[str, Callable[..., dict[str, Any] | None]] = {}
_declarations: dict[str, Declaration[..., Any]] = {}
_sections: dict[str, Callable[[Host], Rows]] = {}


@overload
def handles(
    request: Declaration[P, R],
) -> Callable[[Callable[Concatenate[Host, P], R]], Callable[Concatenate[Host, P], R]]: ...
@overload
def handles(request: str) -> Callable[[Handler], Handler]: ...
def handles(request: str | Declaration[..., Any]) -> Any:
    """The handler gets the host and the request's arguments. It must reach only that host's rows."""

    def register(handler: Handler) -> Handler:
        _handlers[name_of(request)] = handler
        if not isinstance(request, str):
            _declarations[request.name] = request
        return handler

    return register


@overload
def section(name: Section[R]) -> Callable[[Callable[[Host], list[R]]], Callable[[Host], list[R]]]: ...
@overload
def section(name: str) -> Callable[[Reader], Reader]: ...
def section(name: str | Section[Any]) -> Any:
    """The reader's rows are sent whenever they differ from the last. `wake_host` has them read again."""

    def register(reader: Reader) -> Reader:
        _sections[name_of(name)] = reader
        return reader

    return register


def answer(host: Host, request: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if request not in _handlers:
        raise Invalid("unknown_request", f"This server has no request {request}. Run the same version on both ends.")
    if declared := _declarations.get(request):
        arguments = checked_arguments(declared, arguments)
    handler = _handlers[request]
    signature = inspect.signature(handler)
    known = {name: value for name, value in arguments.items() if name in signature.parameters}
    try:
        signature.bind(host, **known)
    except TypeError as error:
        raise Invalid("invalid", f"{request}: {error}.") from None
    return handler(host, **known) or {}


def section_names() -> list[str]:
    return list(_sections)


def read_sections(host: Host, only: Collection[str] = ()) -> dict[str, Rows]:
    """One that cannot be read is left out, so the host keeps its last rows and the others still get through."""
    sections = {}
    for name in only or _sections:
        try:
            sections[name] = _sections[name](host)
        except Exception as error:
            if as_refusal(error):
                raise
            logger.exception("Could not read the %s of %s", name, host)
    return sections
