"""The host's socket for programs on this machine: one JSON line each way. Environments travel here, and only here."""

import asyncio
import json
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

from maiterm.common.declarations import LocalCall, LocalRequest, name_of, spelled_out
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Home
from maiterm.host.sockets import socket_path

logger = logging.getLogger(__name__)

SOCKET_NAME = "host.sock"
LONGEST_LINE = 2**26
LOOK_SECONDS = 0.5
_FROM_THE_SYSTEM = ("folder", "repository", "title", "arguments", "environment", "variables", "launch")

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
Handler = Callable[..., Awaitable[dict[str, Any] | None]]


class HostDown(Unavailable):
    def __init__(self) -> None:
        super().__init__("host_down", "The terminal host is not running. Start it with `maiterm up`.")


class LocalSocket:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._handlers: dict[str, Handler] = {}

    @overload
    def handle(self, name: LocalRequest[P, R], handler: Callable[P, Awaitable[R]]) -> None: ...
    @overload
    def handle(self, name: str, handler: Handler) -> None: ...
    def handle(self, name: str | LocalRequest[..., Any], handler: Callable[..., Any]) -> None:
        self._handlers[name_of(name)] = handler

    async def run(self) -> None:
        """Listen until cancelled, and again whenever a cleaner has taken the socket."""
        while True:
            (path := socket_path(self._home, SOCKET_NAME)).unlink(missing_ok=True)
            server = await asyncio.start_unix_server(self._serve, path, limit=LONGEST_LINE)
            try:
                while path.is_socket():
                    await asyncio.sleep(LOOK_SECONDS)
            finally:
                server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ConnectionError, ValueError, asyncio.CancelledError):
                writer.write(_line(await self._answer(json.loads(await reader.readline()))))
                await writer.drain()
        finally:
            writer.close()

    async def _answer(self, frame: dict[str, Any]) -> dict[str, Any]:
        try:
            if (handler := self._handlers.get(frame["request"])) is None:
                raise Refused("unknown_request", "The terminal host is of another version. Restart the server.")
            return {"result": await handler(**frame["args"]) or {}}
        except Refused as refusal:
            return {"error": {"code": refusal.code, "message": refusal.message}}
        except Exception as error:
            logger.exception("A local request failed.")
            cause = error.strerror if isinstance(error, OSError) else type(error).__name__
            return {"error": {"code": "host_error", "message": f"The terminal host failed ({cause}). See its log."}}


def given(first: T, handler: Callable[Concatenate[T, P], R]) -> Callable[P, R]:
    """`partial`, but mypy still sees the other parameters."""
    return partial(handler, first)


@overload
async def ask_host(home: Home, name: LocalCall[R], /) -> R: ...
@overload
async def ask_host(home: Home, name: str, /, **args: Any) -> dict[str, Any]: ...
async def ask_host(home: Home, name: str | LocalCall[Any], /, **args: Any) -> Any:
    """`HostDown` means that the request was not sent."""
    name, args = spelled_out(name, args)
    args = {key: _as_the_host_reads(value) if key in _FROM_THE_SYSTEM else value for key, value in args.items()}
    try:
        reader, writer = await asyncio.open_unix_connection(socket_path(home, SOCKET_NAME), limit=LONGEST_LINE)
    except OSError as error:
        raise HostDown from error
    try:
        writer.write(_line({"request": name, "args": args}))
        frame = json.loads(await reader.readline())
    except (OSError, ValueError) as error:
        raise Unavailable("host_lost", "The terminal host stopped before it answered. Try again.") from error
    finally:
        writer.close()
    if refusal := frame.get("error"):
        raise Refused(refusal["code"], refusal["message"])
    return dict(frame["result"])


def _as_the_host_reads(value: Any) -> Any:
    """The same bytes, which this process has decoded by its locale, and the host will encode as UTF-8."""
    if isinstance(value, dict):
        return {_as_the_host_reads(key): _as_the_host_reads(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_as_the_host_reads(inner) for inner in value]
    return value if isinstance(value, int) else os.fsencode(value).decode(errors="surrogateescape")


def _line(frame: dict[str, Any]) -> bytes:
    return json.dumps(frame).encode() + b"\n"
