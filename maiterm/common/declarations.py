"""How `wire`, `local_wire` and `lookup_wire` declare what is said.

A signature is the declaration, so mypy checks both ends by it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Call(Generic[R]):
    """A request with its arguments, whose answer is an `R`."""

    name: str
    args: dict[str, Any]


class ReportCall(Call[R]):
    """May be sent late, and more than once."""


class LocalCall(Call[R]):
    """For the host of this machine."""


class LookupCall(Call[R]):
    """From the server to a host, while someone waits for the answer."""


@dataclass(frozen=True)
class Declaration(Generic[P, R]):
    name: str
    shape: Callable[P, R]


class Request(Declaration[P, R]):
    def __call__(self, *_: P.args, **args: P.kwargs) -> Call[R]:
        return Call(self.name, args)


class Report(Declaration[P, R]):
    def __call__(self, *_: P.args, **args: P.kwargs) -> ReportCall[R]:
        return ReportCall(self.name, args)


class LocalRequest(Declaration[P, R]):
    def __call__(self, *_: P.args, **args: P.kwargs) -> LocalCall[R]:
        return LocalCall(self.name, args)


class HostLookup(Declaration[P, R]):
    def __call__(self, *_: P.args, **args: P.kwargs) -> LookupCall[R]:
        return LookupCall(self.name, args)


@dataclass(frozen=True)
class Section(Generic[R]):
    name: str
    row: type[R]


def request(name: str) -> Callable[[Callable[P, R]], Request[P, R]]:
    return lambda shape: Request(name, shape)


def report(name: str) -> Callable[[Callable[P, R]], Report[P, R]]:
    return lambda shape: Report(name, shape)


def local_request(name: str) -> Callable[[Callable[P, R]], LocalRequest[P, R]]:
    return lambda shape: LocalRequest(name, shape)


def lookup(name: str) -> Callable[[Callable[P, R]], HostLookup[P, R]]:
    return lambda shape: HostLookup(name, shape)


def name_of(named: str | Declaration[..., Any] | Section[Any]) -> str:
    return named if isinstance(named, str) else named.name


def spelled_out(call: str | Call[Any], args: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name and arguments of a frame. A bare name is for what a program adds with no declaration."""
    return (call, args) if isinstance(call, str) else (call.name, call.args)
