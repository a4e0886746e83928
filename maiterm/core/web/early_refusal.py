"""Daphne takes in a whole body, to disk and then to memory, before the application hears of the request."""

from typing import Any

from daphne import http_protocol

from maiterm.common import limits
from maiterm.core.web.guard import body_too_large
from maiterm.core.web.scopes import refusal_body

# Closed at once, a client that sends all before it reads would see a broken pipe and not the reason.
_DISCARD_SECONDS = 10
_HEAD = b"HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: %d"


class BoundedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    _received = 0
    _refused = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)  # Django does that, where it is wanted

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length is not None and length > limits.REQUEST_BYTES:
            self.requestHeaders.removeHeader(b"Expect")  # or Twisted would go on to ask for the body
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > limits.REQUEST_BYTES:
            self._refuse()
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: Any) -> None:
        if self._refused:
            self.transport.loseConnection()
        else:
            super().requestReceived(*request_line)

    def _refuse(self) -> None:
        if not self._refused:
            self._refused, body = True, refusal_body(body_too_large())
            self.transport.write(_HEAD % len(body) + b"\r\n\r\n" + body)
            self.channel.callLater(_DISCARD_SECONDS, self.transport.abortConnection)


def install() -> None:
    """Daphne has no setting for the class, and its own command builds the server out of our reach."""
    http_protocol.WebRequest = BoundedRequest
