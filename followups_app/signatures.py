"""The three ways in which a request proves that it has a webhook's secret."""

import base64
import hashlib
import hmac
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

import standardwebhooks
from standardwebhooks.webhooks import WebhookVerificationError

from maiterm.common.errors import Unauthenticated
from maiterm.common.text import one_line
from maiterm.core.queries.tokens import bearer, digest

_GITHUB = re.compile("sha256=[0-9a-f]{64}")
_ID_HEADERS = ("webhook-id", "x-github-delivery", "idempotency-key")
_LONGEST_ID = 100
_NO_MATCH = "That address is unknown, or the secret or signature is not its own."
# By the library's words. It finds each of these before it uses the secret.
_STANDARD_FAULTS = {
    "Missing required headers": "A signed request needs webhook-id, webhook-timestamp and webhook-signature.",
    "Invalid Signature Headers": "webhook-timestamp must be a number of seconds since 1970.",
    "Message timestamp too old": "webhook-timestamp is over 5 minutes old. Sign the request again.",
    "Message timestamp too new": "webhook-timestamp is over 5 minutes ahead. Check the sender's clock.",
}


@dataclass(frozen=True)
class Proof:
    scheme: str
    delivery_id: str


def new_secret() -> str:
    """In the form that Standard Webhooks asks for. The other two take any text."""
    return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"


def no_match() -> Unauthenticated:
    return Unauthenticated(_NO_MATCH)


def prove(secret: str, headers: Mapping[str, str], body: bytes) -> Proof:
    """No refusal depends on whether `secret` is a real one."""
    named = {name.lower(): value for name, value in headers.items()}
    if "webhook-signature" in named:
        scheme, matches = "standard", _standard(secret, named, body)
    elif "x-hub-signature-256" in named:
        scheme, matches = "github", _github(secret, named["x-hub-signature-256"], body)
    elif given := bearer(named.get("authorization", "")):
        scheme, matches = "bearer", hmac.compare_digest(digest(given), digest(secret))
    else:
        ways = "Authorization: Bearer, or sign the body in X-Hub-Signature-256 or webhook-signature"
        raise Unauthenticated(f"The request has no secret or signature. Send the secret as {ways}.")
    if not matches:
        raise no_match()
    given = one_line(next((named[name] for name in _ID_HEADERS if named.get(name)), ""))
    return Proof(scheme, given if len(given) <= _LONGEST_ID else digest(given))


def _standard(secret: str, headers: dict[str, str], body: bytes) -> bool:
    try:
        standardwebhooks.Webhook(secret).verify(body, headers, json_parse=False)
    except WebhookVerificationError as error:
        if fault := _STANDARD_FAULTS.get(str(error)):
            raise Unauthenticated(fault) from None
        return False
    return True


def _github(secret: str, signature: str, body: bytes) -> bool:
    if not _GITHUB.fullmatch(signature):
        raise Unauthenticated("X-Hub-Signature-256 must be sha256= and 64 lower-case hexadecimal digits.")
    return hmac.compare_digest(signature, f"sha256={hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}")
