"""The host's one connection to the server. docs/reference/host-protocol.md describes the frames."""

import asyncio
import itertools
import json
import logging
import socket
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar, overload

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from maiterm import __version__
from maiterm.common import wire
from maiterm.common.declarations import Call, ReportCall, Section, name_of, spelled_out
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Home
from maiterm.common.protocol import CLOSE_REPLACED, CLOSE_UNAUTHORIZED, HOST_PATH, PING_SECONDS, socket_url
from maiterm.common.zones import local_zone
from maiterm.host.crew import run_apart
from maiterm.host.latest import Latest
from maiterm.host.spool import Report, Spool

logger = logging.getLogger(__name__)

Row = dict[str, Any]
R = TypeVar("R")

ANSWER_SECONDS = 30
SPOOL_SECONDS = 30
FIRST_RETRY_SECONDS = 0.05
LONGEST_RETRY_SECONDS = 1.0
TURNED_AWAY_SECONDS = 5.0
_OUTCOMES = (wire.message_release.name, wire.message_typed.name, wire.message_unconfirmed.name)


def _offline() -> Unavailable:
    return Unavailable("offline", "The terminal host cannot reach the server. Start it with `maiterm up`.")


class Link:
    def __init__(self, home: Home) -> None:
        self.online = asyncio.Event()
        self.in_flight: Callable[[], Iterable[int]] = tuple
        self._home = home
        self._spool = Spool(home.folder("host", "spool"))
        self._socket: ClientConnection | None = None
        self._lost: asyncio.Future[Row] = asyncio.Future()
        self._numbers = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Row]] = {}
        self._sections: dict[str, Latest[list[Row]]] = defaultdict(Latest)
        self._clock_offset = 0.0
        self._retry_seconds = FIRST_RETRY_SECONDS
        self._setback: BaseException | None = None  # why the last connection or report failed, such as a full disk

    @overload
    async def request(self, name: Call[R], /) -> R: ...
    @overload
    async def request(self, name: str, /, **args: Any) -> Row: ...
    async def request(self, name: str | Call[Any], /, **args: Any) -> Any:
        """Ask now. After `Unavailable` the server may or may not have acted."""
        if self._spool.waiting:
            # A claim that overtook the release of the same message would be undone by it, and typed twice.
            await self._answer_to(self._spool.waiting[-1], SPOOL_SECONDS)
        if not self.online.is_set():
            raise self._unavailable()
        return await self._exchange(*spelled_out(name, args))

    @overload
    def report(self, name: ReportCall[Any], /) -> None: ...
    @overload
    def report(self, name: str, /, **args: Any) -> None: ...
    def report(self, name: str | ReportCall[Any], /, **args: Any) -> None:
        """Tell the server sooner or later, in order and at least once."""
        self._spool.add(*spelled_out(name, args))

    @overload
    async def report_and_wait(self, name: ReportCall[R], /, *, seconds: float) -> R: ...
    @overload
    async def report_and_wait(self, name: str, /, *, seconds: float, **args: Any) -> Row: ...
    async def report_and_wait(self, name: str | ReportCall[Any], /, *, seconds: float, **args: Any) -> Any:
        """A report whose answer is wanted if it comes soon; empty if it does not. The report stands either way."""
        with suppress(Unavailable):
            return await self._answer_to(self._spool.add(*spelled_out(name, args)), seconds)
        return {}

    @overload
    def section(self, name: Section[R]) -> AsyncIterator[list[R]]: ...
    @overload
    def section(self, name: str) -> AsyncIterator[list[Row]]: ...
    def section(self, name: str | Section[Any]) -> AsyncIterator[list[Any]]:
        """The newest rows of a section, as soon as there are any and at each change."""
        return self._sections[name_of(name)].follow()

    @overload
    def rows(self, name: Section[R]) -> list[R]: ...
    @overload
    def rows(self, name: str) -> list[Row]: ...
    def rows(self, name: str | Section[Any]) -> list[Any]:
        """The same list object until the server sends another."""
        rows = self._sections[name_of(name)].value
        return [] if rows is None else rows

    def server_now(self) -> float:
        return time.time() + self._clock_offset

    async def run(self) -> None:
        """Stay connected until cancelled."""
        last_failure = ""
        while True:
            try:
                await run_apart(self._connect_once)
            except* (OSError, WebSocketException, Refused) as failures:
                failure = self._setback = failures.exceptions[0]
                if _turned_away(failure):
                    self._retry_seconds = TURNED_AWAY_SECONDS
                if str(failure) != last_failure:
                    last_failure = str(failure)
                    logger.info("No link to the server: %s", last_failure)
            await asyncio.sleep(self._retry_seconds)
            self._retry_seconds = min(self._retry_seconds * 2, LONGEST_RETRY_SECONDS)

    async def _answer_to(self, report: Report, seconds: float) -> Row:
        if self.online.is_set():
            await asyncio.wait([report.answer, self._lost], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        if not report.answer.done():
            raise self._unavailable()
        return report.answer.result()

    def _unavailable(self) -> Unavailable:
        known = self._setback
        return Unavailable(known.code, known.message) if isinstance(known, Unavailable) else _offline()

    async def _connect_once(self) -> None:
        connection = self._home.connection()
        if connection is None:
            raise _offline()
        async with connect(
            socket_url(connection.url, HOST_PATH),
            additional_headers={"Authorization": f"Bearer {connection.host_token}"},
            proxy=None,
            compression=None,
            ping_interval=None,
            close_timeout=1,
            max_size=None,
        ) as self._socket:
            try:
                await self._converse(self._socket)
            finally:
                self.online.clear()
                self._socket = None
                self._lost.set_result({})
                self._lost = asyncio.Future()
                for answer in self._answers.values():
                    if not answer.done():
                        answer.set_exception(_offline())

    async def _converse(self, connection: ClientConnection) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._listen(connection))
            greeting = self._greeting()
            await self._exchange(greeting.name, greeting.args)
            self._retry_seconds, self._setback = FIRST_RETRY_SECONDS, None
            self.online.set()
            tasks.create_task(self._replay())
            await self._ping()

    def _greeting(self) -> Call[wire.Welcome]:
        # What became of these is about to be replayed. Left out here, they would be shown as unconfirmed first.
        settled = {each.args["id"] for each in self._spool.waiting if each.name in _OUTCOMES}
        receipts = [each.args["references"] for each in self._spool.waiting if each.name == wire.message_received.name]
        return wire.hello(
            version=__version__,
            machine=socket.gethostname(),
            timezone=local_zone(),
            in_flight=sorted(settled.union(self.in_flight())),
            receipts=list(itertools.chain(*receipts)),
        )

    async def _listen(self, connection: ClientConnection) -> None:
        while True:
            frame = json.loads(await connection.recv())
            if "section" in frame:
                self._clock_offset = frame["now"] - time.time()
                self._sections[frame["section"]].set(frame["rows"])
            elif (answer := self._answers.get(frame.get("id"))) and not answer.done():
                answer.set_result(frame)

    async def _ping(self) -> None:
        """Also ends the connection after the machine has slept: a new one brings fresh rows and a fresh clock."""
        while True:
            before = time.time()
            await asyncio.sleep(PING_SECONDS)
            if abs(time.time() - before) > 2 * PING_SECONDS:
                raise Unavailable("slept", "This machine was asleep.")
            await self._exchange(wire.ping.name, {})

    async def _replay(self) -> None:
        while True:
            self._spool.answer_first(await self._send_until_answered(await self._spool.first()))
            self._setback = None

    async def _send_until_answered(self, report: Report) -> Row:
        while True:
            try:
                return await self._exchange(report.name, report.args)
            except Unavailable as setback:
                self._setback = setback
                await asyncio.sleep(LONGEST_RETRY_SECONDS)
            except Refused as refusal:
                logger.info("The server refused %s: %s", report.name, refusal)
                return {}

    async def _exchange(self, name: str, args: Row) -> Row:
        if self._socket is None:
            raise _offline()
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._socket.send(json.dumps({"id": number, "request": name, "args": args}))
                frame = await answer
        except (TimeoutError, ConnectionClosed) as error:
            raise _offline() from error
        finally:
            del self._answers[number]
        if refusal := frame.get("error"):
            raise (Unavailable if refusal.get("retry") else Refused)(refusal["code"], refusal["message"])
        return frame.get("result") or {}


def _turned_away(failure: BaseException) -> bool:
    closed = failure.rcvd if isinstance(failure, ConnectionClosed) else None
    return closed is not None and closed.code in (CLOSE_REPLACED, CLOSE_UNAUTHORIZED)
