"""Answers the usual `tools/call` without the SDK, which sets up a whole session for each stateless request.

It takes only a request that is plainly right. The SDK gets every other, and so words every protocol error.
"""

import functools
import json
from dataclasses import dataclass
from typing import Any

from maiterm import __version__
from maiterm.core.models import Tab
from maiterm.core.web.scopes import Scope, header
from maiterm.mcp.tools import Settle, call_tool

_VERSIONS = ("", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# It has no handshake: each call says who makes it, and each result who answers.
_STATELESS_VERSION = "2026-07-28"
_RESERVED = "io.modelcontextprotocol/"
_ENVELOPE = {f"{_RESERVED}{name}" for name in ("protocolVersion", "clientInfo", "clientCapabilities")}
_LARGEST_ENVELOPE = 4096
_STAMP = {"resultType": "complete", "_meta": {f"{_RESERVED}serverInfo": {"name": "maiterm", "version": __version__}}}


@dataclass(frozen=True)
class Call:
    id: int | str
    name: str
    arguments: dict[str, Any]
    stateless: bool = False

    def answer(self, tab: Tab, settling: list[Settle] | None = None) -> bytes:
        reply = call_tool(tab, self.name, self.arguments, settling=settling)
        result = {"content": [{"type": "text", "text": reply.text}], "isError": reply.is_error}
        return _encoded({"jsonrpc": "2.0", "id": self.id, "result": result | _STAMP if self.stateless else result})


def usual_call(scope: Scope, body: bytes) -> Call | None:
    if not _has_usual_headers(scope):
        return None
    try:
        message = json.loads(body.decode())
        _encoded(message)  # Python reads NaN and half a surrogate pair, which are not JSON
    except (ValueError, RecursionError):
        return None
    match message:
        case {"jsonrpc": "2.0", "id": int() | str() as number, "method": "tools/call", "params": dict(params)}:
            name, arguments = params.get("name"), params.get("arguments", {})
            plain = params.keys() <= {"name", "arguments", "_meta"} and not isinstance(number, bool)
            if plain and isinstance(name, str) and isinstance(arguments, dict) and _has_usual_meta(scope, params):
                return Call(number, name, arguments, header(scope, b"mcp-protocol-version") == _STATELESS_VERSION)
    return None


def _has_usual_headers(scope: Scope) -> bool:
    return (
        header(scope, b"mcp-protocol-version") in (*_VERSIONS, _STATELESS_VERSION)
        and header(scope, b"content-type").partition(";")[0] == "application/json"
        and "application/json" in header(scope, b"accept")
    )


def _has_usual_meta(scope: Scope, params: dict[str, Any]) -> bool:
    if not isinstance(meta := params.get("_meta", {}), dict) or type(meta.get("progressToken", 0)) not in (int, str):
        return False
    reserved = {key for key in meta if key.startswith(_RESERVED)}
    if header(scope, b"mcp-protocol-version") != _STATELESS_VERSION:
        return not reserved
    return (
        reserved <= _ENVELOPE
        and meta.get(f"{_RESERVED}protocolVersion") == _STATELESS_VERSION
        and (header(scope, b"mcp-method"), header(scope, b"mcp-name")) == ("tools/call", params["name"])
        and params["name"].isalnum()  # or the header may be an encoding of another
        and len(envelope := _encoded({key: meta[key] for key in reserved})) <= _LARGEST_ENVELOPE
        and _fits_the_schema(envelope)
    )


@functools.lru_cache(16)  # a client sends the same with every call
def _fits_the_schema(envelope: bytes) -> bool:
    from mcp_types.methods import validate_client_request  # slow to import, and older clients never need it

    try:
        validate_client_request("tools/call", _STATELESS_VERSION, {"name": "any", "_meta": json.loads(envelope)})
    except ValueError:
        return False
    return True


def _encoded(message: object) -> bytes:
    return json.dumps(message, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
