"""The server's end of a host's socket. docs/reference/host-protocol.md describes the frames."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import Mapping
from typing import Any

from maiterm import __version__
from maiterm.common import wire
from maiterm.common.conformance import checked_arguments
from maiterm.common.errors import Refused, Unauthenticated, Unavailable
from maiterm.common.protocol import CLOSE_REPLACED
from maiterm.core import wakeups
from maiterm.core.actions import hosts
from maiterm.core.actions.tokens import issue_machine_token
from maiterm.core.database import Threads, as_refusal
from maiterm.core.models import Host
from maiterm.core.queries import tokens
from maiterm.core.web.sockets import WokenSocket
from maiterm.delivery import link
from maiterm.delivery.actions.attempts import unconfirm_forgotten
from maiterm.mcp.endpoint import load_sdk

logger = logging.getLogger(__name__)

# Their own, so that a delivery does not queue behind a flood of tool calls.
in_thread = Threads(4, "hosts")


class HostConsumer(WokenSocket):
    shares_reads = False

    def __init__(self) -> None:
        super().__init__()
        self.connection = ""  # set by hello
        self.sent: dict[str, link.Rows] = {}
        # Requests and sections take turns, so that a section sent after a reply reflects that request.
        self.turn = asyncio.Lock()

    def check(self, *, first: bool) -> Host:
        if (host := tokens.host_of(self.secret)) is None:
            raise Unauthenticated("That is not a live host token.")
        self.host = host
        return host

    def topics(self) -> set[str]:
        return {wakeups.host_topic(self.host.pk, name) for name in ("", *link.section_names())}

    async def woken(self, topics: set[str]) -> None:
        """It rests as long as it read, or each report of a backlog would wait for the read that the last one woke."""
        async with self.turn:
            began = time.monotonic()
            if self.connection:
                await self._send_sections(topics)
        await asyncio.sleep(time.monotonic() - began)

    async def _send_sections(self, topics: set[str]) -> None:
        named = [name for name in link.section_names() if wakeups.host_topic(self.host.pk, name) in topics]
        only = named if self.sent and len(named) == len(topics) else []
        if (sections := await in_thread(self._read_sections, only)) is None:
            await self.close(CLOSE_REPLACED)
            return
        for name, rows in sections.items():
            if rows != self.sent.get(name):
                await self.send(json.dumps({"section": name, "now": time.time(), "rows": rows}))
        self.sent |= sections

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            frame = json.loads(text_data or "")
            number, request, arguments = frame["id"], str(frame["request"]), dict(frame.get("args", {}))
        except (ValueError, KeyError, TypeError, RecursionError):
            await self.close(4400)
            return
        async with self.turn:
            try:
                reply: dict[str, object] = {"result": await in_thread(self._answer, request, arguments)}
            except Exception as error:
                reply = {"error": _described(error, request)}
            await self.send(json.dumps({"id": number, **reply}))

    async def disconnect(self, code: int) -> None:
        if self.connection:
            await in_thread(hosts.host_disconnected, host=self.host, connection=self.connection)

    def _read_sections(self, only: list[str]) -> dict[str, link.Rows] | None:
        host = self.check(first=False)
        return link.read_sections(host, only) if host.connection == self.connection else None

    def _answer(self, request: str, arguments: dict[str, Any]) -> Mapping[str, Any]:
        host = self.check(first=False)
        if request == wire.hello.name:
            return self._hello(host, checked_arguments(wire.hello, arguments))
        if request == wire.join.name:  # from a command, which must not displace the host's own socket
            return wire.Joined(
                version=__version__, token=issue_machine_token(host=host, name=f"Commands on {host.name}")
            )
        if not self.connection or host.connection != self.connection:
            raise Unavailable("not_connected", "Say hello first; or a newer socket of this host has replaced this one.")
        return link.answer(host, request, arguments)

    def _hello(self, host: Host, said: dict[str, Any]) -> wire.Welcome:
        load_sdk()  # the host may start an agent at once, and one that tires of waiting goes on without the tools
        self.connection = uuid.uuid4().hex
        hosts.host_connected(
            host=host,
            connection=self.connection,
            version=said.get("version", ""),
            time_zone=said.get("timezone", "UTC"),
        )
        unconfirm_forgotten(host=host, in_flight=said.get("in_flight", []), receipts=said.get("receipts", []))
        return {"host": host.pk, "version": __version__}


def _described(error: Exception, request: str) -> dict[str, Any]:
    if (refusal := as_refusal(error)) is None:
        logger.error("A host's %s failed", request, exc_info=error)
        # Sending it again would fail again, and would hold up every report behind it.
        refusal = Refused("server_error", f"The server failed on {request}. Its log has the cause.")
    return {"code": refusal.code, "message": refusal.message, "retry": isinstance(refusal, Unavailable)}
