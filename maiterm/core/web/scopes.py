"""Reading an ASGI request, and answering one, where Django is not in the way."""

import json
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

from maiterm.common.errors import Refused

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]
Application = Callable[..., Awaitable[None]]


def header(scope: Mapping[str, Any], name: bytes) -> str:
    return ",".join(value.decode("latin-1") for key, value in scope["headers"] if key == name)


def replaying(message: MutableMapping[str, Any], receive: Receive) -> Receive:
    """`receive`, with a message that was taken from it put back."""
    unread = [message]

    async def replay() -> MutableMapping[str, Any]:
        return unread.pop() if unread else await receive()

    return replay


def refusal_body(refusal: Refused) -> bytes:
    return json.dumps({"code": refusal.code, "message": refusal.message}).encode()


async def refuse(send: Send, refusal: Refused, *headers: tuple[bytes, bytes]) -> None:
    await send_json(send, refusal.http_status, refusal_body(refusal), *headers)


async def send_json(send: Send, status: int, body: bytes, *headers: tuple[bytes, bytes]) -> None:
    described = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *headers]
    await send({"type": "http.response.start", "status": status, "headers": described})
    await send({"type": "http.response.body", "body": body})
