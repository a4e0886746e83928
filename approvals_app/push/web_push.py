"""Web Push. Its libraries are imported on first use: most servers never need them, and they are large."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from approvals_app.push.models import Destination, SigningKey
from approvals_app.push.notices import TIMEOUT_SECONDS, Gone, Notice, NotSent
from approvals_app.queries.notifications import WORTH_SHOWING_FOR
from maiterm.common.errors import Invalid
from maiterm.common.text import shorten

_ENDPOINT = re.compile(r"(https://[\w.-]+|http://127\.0\.0\.1)(:\d{1,5})?/[!-~]*", re.ASCII)
_AUTH_BYTES = 16
_ANYONE = "mailto:maiterm@example.com"  # a domain that resolves, and is nobody's


class _SenderRefused(NotSent):
    pass


def signing_key() -> SigningKey:
    # Of two processes that race to make it, both get the winner's.
    found = SigningKey.objects.filter(pk=SigningKey.ONLY).first()
    return found or SigningKey.objects.get_or_create(pk=SigningKey.ONLY, defaults=_new_key())[0]


def check_subscription(*, endpoint: str, keys: dict[str, str]) -> None:
    from cryptography.hazmat.primitives.asymmetric import ec

    if not _ENDPOINT.fullmatch(endpoint):
        raise Invalid("invalid", "endpoint must be an https URL, as the browser gave it.")
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decoded(keys["p256dh"]))
        usable = len(_decoded(keys["auth"])) == _AUTH_BYTES
    except ValueError:
        usable = False
    if not usable:
        raise Invalid("invalid", "keys must be a P-256 public key and a 16-byte secret, each in base64url.")


def send(destination: Destination, notice: Notice) -> None:
    """Apple refuses a sender's name that it cannot resolve, as it cannot one on a private network."""
    if "." in (name := urlsplit(settings.PUBLIC_URL).hostname or ""):  # py_vapid takes only a dotted name, with no port
        with suppress(_SenderRefused):
            return _send_as(f"https://{name}", destination, notice)
    return _send_as(_ANYONE, destination, notice)


def _send_as(contact: str, destination: Destination, notice: Notice) -> None:
    import pywebpush
    import requests

    with requests.Session() as session:
        session.trust_env, session.max_redirects = False, 0
        try:
            pywebpush.webpush(
                {"endpoint": destination.address, "keys": destination.keys},
                json.dumps(asdict(notice), ensure_ascii=False),
                vapid_private_key=pywebpush.Vapid.from_string(signing_key().private),
                vapid_claims={"sub": contact},
                # With a topic, a phone that was out of reach gets only the newest of those that share a notice.
                headers={"Urgency": "high", "Topic": _encoded(notice.tag.encode()[-24:])},
                ttl=int(WORTH_SHOWING_FOR.total_seconds()),
                timeout=TIMEOUT_SECONDS,
                requests_session=session,
            )
        except pywebpush.WebPushException as error:
            raise _failure(error.response) from None
        except requests.Timeout:
            raise NotSent("The push service did not answer in time.") from None
        except requests.RequestException:
            raise NotSent("The push service could not be reached.") from None


def _failure(response: Any) -> Exception:
    if response.status_code in (404, 410):
        return Gone()
    retry_after, reason = response.headers.get("Retry-After", ""), _reason(response.text)
    seconds = int(retry_after) if re.fullmatch(r"[0-9]{1,5}", retry_after) else 0
    kind = _SenderRefused if reason == "BadJwtToken" else NotSent
    return kind(
        f"The push service answered {response.status_code}{f' ({reason})' * bool(reason)}.", retry_after=seconds
    )


def _reason(body: str) -> str:
    """Apple and Mozilla answer in JSON, and Google in plain text."""
    with suppress(ValueError, AttributeError, RecursionError):
        said = json.loads(body)
        body = str(said.get("reason") or said.get("message") or "")
    return "" if "<" in body or "://" in body else shorten(body, 120)  # a page, or the endpoint, which is a secret


def _new_key() -> dict[str, str]:
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    key = ec.generate_private_key(ec.SECP256R1())
    return {
        "private": _encoded(key.private_numbers().private_value.to_bytes(32)),
        "public": _encoded(key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)),
    }


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")
