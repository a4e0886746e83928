"""Checks on every request, be it for Django, MCP or a socket: its Host, its Origin and its size."""

from django.conf import settings
from django.http.request import split_domain_port

from maiterm.common import limits
from maiterm.common.errors import Forbidden, Invalid, Refused, TooLarge
from maiterm.core.web.scopes import Application, Receive, Scope, Send, header, refuse, replaying


class RequestGuard:
    def __init__(self, application: Application) -> None:
        self.application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            check_origin(host=header(scope, b"host"), origin=header(scope, b"origin"))
            if scope["type"] == "http":
                receive = await _with_whole_body(receive)
                if f"https://{header(scope, b'host')}" == settings.PUBLIC_URL:
                    scope = {**scope, "scheme": "https"}  # the proxy that owns this name has ended the TLS
        except Refused as refusal:
            await (refuse(send, refusal) if scope["type"] == "http" else send({"type": "websocket.close"}))
        else:
            await self.application(scope, receive, send)


def check_origin(*, host: str, origin: str) -> None:
    name, port = split_domain_port(host)
    if name not in settings.ALLOWED_HOSTS:
        raise Invalid("bad_host", "This server does not answer to that host name. See MAITERM_PUBLIC_URL.")
    # The port is the one the client dialled, which a tunnel changes. A page on any other port is a stranger's.
    ours = {f"http://{allowed}{':' * bool(port)}{port}" for allowed in _local_names()} | {settings.PUBLIC_URL}
    if origin and origin not in ours:
        raise Forbidden("bad_origin", "Pages from other origins cannot use this server.")


def body_too_large() -> TooLarge:
    return TooLarge(f"The request body is over the limit of {limits.REQUEST_BYTES // limits.MB} MB. Send less.")


def _local_names() -> list[str]:
    return ["127.0.0.1", "localhost", "[::1]", settings.CONSOLE_HOST]


async def _with_whole_body(receive: Receive) -> Receive:
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > limits.REQUEST_BYTES:
            raise body_too_large()
        if not message.get("more_body"):
            break
    return replaying({**message, "body": bytes(body)}, receive)
