"""Asking a host something, and waiting for the answer.

The question goes through a row, so any web process can ask any host. The answer is never stored: it may be a
conversation or a diff. Never ask inside a transaction: the host could not see the question.
"""

import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypeVar, cast

from django.db import connection
from django.utils import timezone

from maiterm.common import limits, lookup_wire
from maiterm.common.declarations import LookupCall
from maiterm.common.errors import Refused
from maiterm.common.text import one_line, printable
from maiterm.core import mailboxes, wakeups
from maiterm.core.access import check_may_act_on
from maiterm.core.actors import Actor
from maiterm.core.models import Host
from maiterm.stack.models import Lookup, Service

LOG_BYTES = 64 * limits.KB
# Past the timer that makes up for a lost wake-up.
ANSWER_SECONDS = 2 * wakeups.TIMER_SECONDS
_ABANDONED_AFTER = timedelta(minutes=5)

R = TypeVar("R", bound=Mapping[str, Any])


def read_log(*, actor: Actor, service: Service, after: int | None = None, size: int = LOG_BYTES) -> dict[str, Any]:
    """`text`, the position of its `end` to pass as `after` next time, and whether it was `shortened` at its start."""
    if not service.command:
        raise Refused("watched_only", f"maiterm only watches {service}, so it has no log of it.")
    check_may_act_on(actor, service.host)
    answer = look_up(service.host, lookup_wire.log(service=service.pk, after=after, size=size))
    return {"text": printable(answer["text"]), "end": answer["end"], "shortened": answer["shortened"]}


def ask(actor: Actor, host: Host, kind: Lookup.Kind, **arguments: object) -> dict[str, Any]:
    check_may_act_on(actor, host)
    return look_up(host, LookupCall[dict[str, Any]](kind, arguments))


def look_up(host: Host, call: LookupCall[R], *, seconds: float = 0) -> R:
    """The caller has checked access. `seconds` is how long the work itself may take."""
    away = Refused("host_away", f"{host} did not answer. Check that maiterm is running there, then try again.")
    if not host.online:
        raise away
    row = send_unawaited(host, call)
    try:
        if connection.vendor != "sqlite" and not connection.in_atomic_block:
            connection.close()  # back to the pool, which a few waiters would otherwise empty
        answer = _receive(row.pk, ANSWER_SECONDS + seconds)
    finally:
        mailboxes.discard(row.pk)
        Lookup.objects.filter(pk=row.pk).delete()
    if answer is None:
        raise away
    if "problem" in answer:
        problem = one_line(answer["problem"])
        raise Refused(answer["code"], problem) if "code" in answer else Refused("unreadable", f"On {host}: {problem}")
    return cast(R, answer)


def send_unawaited(host: Host, call: LookupCall[Any]) -> Lookup:
    """This much may be done in a transaction. The host may see it late, or never."""
    Lookup.objects.filter(asked_at__lt=timezone.now() - _ABANDONED_AFTER).delete()
    row = Lookup.objects.create(host=host, kind=call.name, arguments=call.args)
    wakeups.wake_host(host.pk)
    return row


def answer_lookup(*, host: Host, lookup_id: int, answer: dict[str, Any]) -> None:
    if Lookup.objects.filter(pk=lookup_id, host=host, answer="").update(answer="" if answer.get("more") else "given"):
        mailboxes.post(lookup_id, json.dumps(answer))


def _receive(lookup_id: int, seconds: float) -> dict[str, Any] | None:
    """An answer that is too large for one frame comes as parts of its JSON."""
    parts = []
    while text := mailboxes.wait(lookup_id, seconds):
        if "part" not in (answer := dict(json.loads(text))):
            return answer
        parts.append(answer["part"])
        if not answer["more"]:
            return dict(json.loads("".join(parts)))
    return None
