"""One tab's requests to the server's `/mcp`, wherever that is listening now."""

import asyncio
import http.client
import json
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from maiterm.cli.server import ensure_running
from maiterm.common.errors import Refused, Unauthenticated, Unavailable
from maiterm.common.home import Home
from maiterm.common.protocol import MCP_PATH

PROTOCOL_VERSION = "2025-06-18"

_REPLY_SECONDS = 120
_RESTART_SECONDS = 3  # a server that is being replaced gets this long to take its lock, before we start one
_TAB_GONE = "This client's tab was closed, or its token revoked. Ask the user to restart this MCP server."
_NO_REPLY = "maiterm's server went away during the call, which may or may not be saved. List before you repeat it."


@dataclass(frozen=True)
class Upstream:
    home: Home
    token: str

    async def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        """Connecting is tried again. A request that has left never is: it may have been carried out."""
        connection = await asyncio.to_thread(self._connect)
        line = connection.sock
        try:
            return await asyncio.to_thread(self._exchange, connection, method, params)
        finally:
            # If the client has cancelled, the server must see that, and keep the messages that ride on its reply.
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

    def _connect(self) -> http.client.HTTPConnection:
        deadline = time.monotonic() + _RESTART_SECONDS
        while time.monotonic() < deadline:
            if known := self.home.connection():
                with suppress(OSError):
                    return _open(known.url)
            time.sleep(0.1)
        url = ensure_running(self.home).url
        try:
            return _open(url)
        except OSError as error:
            raise Unavailable("server_down", f"Nothing was done: cannot reach {url} ({error}). Try again.") from None

    def _exchange(self, connection: http.client.HTTPConnection, method: str, params: dict[str, Any]) -> dict[str, Any]:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": PROTOCOL_VERSION,
        }
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        try:
            connection.request("POST", MCP_PATH, json.dumps(call, ensure_ascii=False).encode(), headers)
            response = connection.getresponse()
            reply = json.loads(response.read())
        except (OSError, ValueError, http.client.HTTPException):
            raise Unavailable("no_reply", _NO_REPLY) from None
        finally:
            connection.close()
        match reply:
            case {"result": dict(result)}:
                return result
            case _ if response.status == Unauthenticated.http_status:
                raise Unauthenticated(_TAB_GONE)
            case {"code": str(code), "message": str(message)}:
                raise Refused(code, message)
            case {"error": {"message": str(message)}}:
                raise Refused("invalid", message)
        raise Unavailable("no_reply", _NO_REPLY)


def _open(url: str) -> http.client.HTTPConnection:
    server = urlsplit(url)  # http.client is not steered by proxy variables
    transport = http.client.HTTPSConnection if server.scheme == "https" else http.client.HTTPConnection
    connection = transport(server.netloc, timeout=_REPLY_SECONDS)
    connection.connect()
    return connection
