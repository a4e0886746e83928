"""`/mcp`: finds the tab that a token names, and answers a tool call or hands the request to the SDK."""

import asyncio
import contextvars
import importlib
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from maiterm.common.errors import Refused, Unauthenticated
from maiterm.common.protocol import MCP_PATH
from maiterm.core.database import as_refusal, in_thread, in_writing_thread
from maiterm.core.models import Tab
from maiterm.core.queries import tokens
from maiterm.core.web.scopes import Application, Receive, Scope, Send, header, refuse, replaying, send_json
from maiterm.mcp.shortcut import Call, usual_call
from maiterm.mcp.tools import Settle, threads_for

_HANG_UP_SECONDS = 0.005


class NotPost(Refused):
    http_status = 405


class _Reply:
    """Sends a reply, and notes whether its client was still there, for what rides on it."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self.settling: list[Settle] = []
        self.taken = False
        self._receive, self._send = receive, send

    async def send(self, message: MutableMapping[str, Any]) -> None:
        if self.settling and message["type"] == "http.response.start":
            try:  # the body has been read, so all that can come is word of a disconnection
                await asyncio.wait_for(self._receive(), _HANG_UP_SECONDS)
            except TimeoutError:
                self.taken = True
        await self._send(message)


class McpEndpoint:
    def __init__(self, *, otherwise: Application) -> None:
        self.otherwise = otherwise
        self._handler: asyncio.Future[Application] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].rstrip("/") != MCP_PATH:
            await self.otherwise(scope, receive, send)
            return
        request = await receive()  # the guard has gathered the whole body into one message
        reply, call = _Reply(receive, send), usual_call(scope, request.get("body", b""))
        try:
            tab, answer = await (threads_for(call.name) if call else in_thread)(_admit, scope, call, reply.settling)
        except Exception as error:
            if (refusal := as_refusal(error)) is None:
                raise
            await refuse(send, refusal, (b"www-authenticate", b"Bearer"), (b"allow", b"POST"))
            return
        if answer is None:
            known = {"tab": tab, "settling": reply.settling}
            await (await self._sdk())({**scope, **known}, replaying(request, receive), reply.send)
        else:
            await send_json(reply.send, 200, answer)
        for settle in reply.settling:
            await in_writing_thread(settle, reply.taken)

    def _sdk(self) -> Awaitable[Application]:
        """Daphne has no lifespan events, so the first request starts the task that keeps the SDK running."""
        loop = asyncio.get_running_loop()
        if self._handler is None or self._handler.get_loop() is not loop:
            self._handler = loop.create_future()
            self._task = loop.create_task(_serve(self._handler.set_result), context=contextvars.Context())
        return asyncio.shield(self._handler)


def _admit(scope: Scope, call: Call | None, settling: list[Settle]) -> tuple[Tab, bytes | None]:
    """The calling tab, and the answer if the SDK is not needed for it. A call thus changes thread only once."""
    if (tab := tokens.tab_of(tokens.bearer(header(scope, b"authorization")))) is None:
        raise Unauthenticated("Send a live tab token as a Bearer token. For a new one: maiterm connect")
    if scope["method"] != "POST":  # a stateless server has no stream to GET, and no session to DELETE
        raise NotPost("method_not_allowed", "This endpoint takes POST alone.")
    return tab, call.answer(tab, settling) if call else None


def load_sdk() -> Any:
    """The SDK takes most of a second to import, so it is kept off the start-up path and off the event loop."""
    return importlib.import_module("maiterm.mcp.sdk")


async def _serve(ready: Callable[[Application], None]) -> None:
    manager = (await asyncio.to_thread(load_sdk)).session_manager()
    async with manager.run():
        ready(manager.handle_request)
        await asyncio.Event().wait()
