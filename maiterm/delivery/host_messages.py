"""A host's requests about the messages that it types."""

from maiterm.common import wire
from maiterm.core.actors import Actor
from maiterm.core.models import Host
from maiterm.core.queries.tabs import tab_on
from maiterm.delivery import link
from maiterm.delivery.actions import attempts
from maiterm.delivery.queries import message_on, offers_for

link.section(wire.MESSAGES)(offers_for)


@link.handles(wire.message_held)
def held(host: Host, id: int, reason: str, detail: str = "") -> None:
    attempts.hold(actor=Actor.host(host), message=message_on(host, id), reason=reason, detail=detail)


@link.handles(wire.message_claim)
def claim(host: Host, id: int, attempt: int) -> wire.Claimed:
    message = message_on(host, id)
    text = attempts.claim(actor=Actor.host(host), message=message, attempt=attempt)
    return {"text": text, "reference": message.reference}


@link.handles(wire.message_typed)
def typed(host: Host, id: int, attempt: int) -> None:
    attempts.typed(actor=Actor.host(host), message=message_on(host, id), attempt=attempt)


@link.handles(wire.message_release)
def release(host: Host, id: int, attempt: int) -> None:
    attempts.release(actor=Actor.host(host), message=message_on(host, id), attempt=attempt)


@link.handles(wire.message_unconfirmed)
def unconfirmed(host: Host, id: int, attempt: int, detail: str) -> None:
    attempts.unconfirm(actor=Actor.host(host), message=message_on(host, id), attempt=attempt, detail=detail)


@link.handles(wire.message_left)
def left(host: Host, id: int, in_box: bool) -> None:
    attempts.left(actor=Actor.host(host), message=message_on(host, id), in_box=in_box)


@link.handles(wire.message_received)
def received(host: Host, tab: int, references: list[str]) -> None:
    attempts.received(actor=Actor.host(host), tab=tab_on(host, tab), references=references)


@link.handles(wire.message_trouble)
def trouble(host: Host, id: int, detail: str) -> None:
    attempts.trouble(actor=Actor.host(host), message=message_on(host, id), detail=detail)
