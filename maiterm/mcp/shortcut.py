"""Answers the usual `tools/call` without the SDK, which sets up a whole session for each stateless request.

It takes only a request that is plainly right. The SDK gets every other, and so words every protocol error.
"""

import json
from dataclasses import dataclass
from typing import Any

from maiterm.core.models import Tab
from maiterm.core.web.scopes import Scope, header
from maiterm.mcp.tools import Settle, call_tool

# Later versions give a call and its result more fields.
_VERSIONS = ("", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


@dataclass(frozen=True)
class Call:
    id: int | str
    name: str
    arguments: dict[str, Any]

    def answer(self, tab: Tab, settling: list[Settle] | None = None) -> bytes:
        reply = call_tool(tab, self.name, self.arguments, settling=settling)
        result = {"content": [{"type": "text", "text": reply.text}], "isError": reply.is_error}
        return _encoded({"jsonrpc": "2.0", "id": self.id, "result": result})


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
            if plain and isinstance(name, str) and isinstance(arguments, dict):
                return Call(number, name, arguments)
    return None


def _has_usual_headers(scope: Scope) -> bool:
    return (
        header(scope, b"mcp-protocol-version") in _VERSIONS
        and header(scope, b"content-type").partition(";")[0] == "application/json"
        and "application/json" in header(scope, b"accept")
    )


def _encoded(message: object) -> bytes:
    return json.dumps(message, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
