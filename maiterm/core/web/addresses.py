"""Where a browser finds the console."""

from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.http.request import split_domain_port

from maiterm.common.protocol import DEFAULT_PORT
from maiterm.core.actions.tokens import CODE_LIFETIME, PAIRING_PURPOSES, issue_code
from maiterm.core.models import OneTimeCode

CONSOLE_NAME, CONSOLE_ADDRESS = "maiterm.localhost", "[::1]"
_LOOPBACK_ONLY = (
    "Only this machine can reach the server. For a phone, put a proxy before it and set MAITERM_PUBLIC_URL."
)


@dataclass(frozen=True)
class PairingLink:
    url: str
    seconds: int
    warning: str


def is_console_host(host: str) -> bool:
    """Whether a session cookie may be set for this Host header."""
    public = split_domain_port(urlsplit(settings.PUBLIC_URL).netloc)[0]
    return split_domain_port(host)[0] in (settings.CONSOLE_HOST, public)


def console_url(path: str = "/admin/", *, host: str = "") -> str:
    """The address of a page, for a client that reached us by the Host header `host`, or else for this machine."""
    if settings.PUBLIC_URL:
        return f"{settings.PUBLIC_URL}{path}"
    if not host:
        connection = settings.HOME.connection()
        host = urlsplit(connection.url).netloc if connection else f"localhost:{DEFAULT_PORT}"
    port = split_domain_port(host)[1]
    return f"http://{settings.CONSOLE_HOST}{':' * bool(port)}{port}{path}"


def sign_in_link(user: User, *, page: str = "", host: str = "") -> str:
    code = issue_code(user=user, purpose=OneTimeCode.Purpose.SIGN_IN)
    return console_url(f"/sign-in/{code}/" + (f"?{urlencode({'next': page})}" if page else ""), host=host)


def pairing_link(user: User, *, host: str, answers_only: bool = False) -> PairingLink:
    """The code is in the fragment, which a browser never sends, so no proxy logs it."""
    url = console_url(f"/phone/#{issue_code(user=user, purpose=PAIRING_PURPOSES[answers_only])}", host=host)
    return PairingLink(url, int(CODE_LIFETIME.total_seconds()), "" if settings.PUBLIC_URL else _LOOPBACK_ONLY)
