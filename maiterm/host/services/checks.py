"""Whether a service answers."""

import http.client
import socket
import ssl
from contextlib import closing
from urllib.parse import urlsplit, urlunsplit

_ANSWER_SECONDS = 3


def answers(*, port: int | None, url: str) -> bool:
    try:
        return _port_is_open(port) if port else _url_answers(url)
    except (OSError, ValueError, http.client.HTTPException):
        return False


def _port_is_open(port: int) -> bool:
    with socket.create_connection(("localhost", port), _ANSWER_SECONDS) as connection:
        # With nothing listening, the kernel can pick that very port for our end and connect it to itself.
        return bool(connection.getsockname() != connection.getpeername())


def _url_answers(url: str) -> bool:
    """Straight to the address given: no proxy, and no redirect is followed."""
    parts = urlsplit(url)
    if parts.scheme == "https":
        # Development certificates are self-signed, and nothing is sent that needs protecting.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection: http.client.HTTPConnection = http.client.HTTPSConnection(
            parts.netloc, timeout=_ANSWER_SECONDS, context=context
        )
    else:
        connection = http.client.HTTPConnection(parts.netloc, timeout=_ANSWER_SECONDS)
    with closing(connection):
        connection.request("GET", urlunsplit(("", "", parts.path or "/", parts.query, "")))
        return connection.getresponse().status < 400
