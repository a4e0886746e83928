"""Asking a host for a file of its own, and waiting for the answer.

The question and the answer go through a row, so any web process can ask any host. Never ask inside a transaction:
the host could not see the question.
"""

import json
import time
from datetime import timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from maiterm.common import limits
from maiterm.common.errors import Refused
from maiterm.common.text import one_line, printable
from maiterm.core import wakeups
from maiterm.core.access import check_may_act_on
from maiterm.core.actors import Actor
from maiterm.core.models import Host
from maiterm.stack.models import Lookup, Service

LOG_BYTES = 64 * limits.KB
# Past the timer that makes up for a lost wake-up.
ANSWER_SECONDS = 2 * wakeups.TIMER_SECONDS
_LOOK_SECONDS = 0.025
_ABANDONED_AFTER = timedelta(minutes=1)


def read_log(*, actor: Actor, service: Service, after: int | None = None, size: int = LOG_BYTES) -> dict[str, Any]:
    """`text`, the position of its `end` to pass as `after` next time, and whether it was `shortened` at its start."""
    if not service.command:
        raise Refused("watched_only", f"maiterm only watches {service}, so it has no log of it.")
    answer = ask(actor, service.host, Lookup.Kind.LOG, service=service.pk, after=after, size=size)
    return {"text": printable(answer["text"]), "end": answer["end"], "shortened": answer["shortened"]}


def ask(actor: Actor, host: Host, kind: Lookup.Kind, **arguments: object) -> dict[str, Any]:
    check_may_act_on(actor, host)
    away = Refused("host_away", f"{host} did not answer. Check that maiterm is running there, then try again.")
    if not host.online:
        raise away
    Lookup.objects.filter(asked_at__lt=timezone.now() - _ABANDONED_AFTER).delete()
    row = Lookup.objects.filter(pk=Lookup.objects.create(host=host, kind=kind, arguments=arguments).pk)
    wakeups.wake_host(host.pk)
    deadline = time.monotonic() + ANSWER_SECONDS
    try:
        while not (text := row.values_list("answer", flat=True).first()):
            if time.monotonic() > deadline:
                raise away
            if connection.vendor != "sqlite" and not connection.in_atomic_block:
                connection.close()  # back to the pool, which a few waiters would otherwise empty
            time.sleep(_LOOK_SECONDS)
    finally:
        row.delete()
    answer: dict[str, Any] = json.loads(text)
    if "problem" in answer:
        raise Refused("unreadable", f"On {host}: {one_line(answer['problem'])}")
    return answer


def answer_lookup(*, host: Host, lookup_id: int, answer: dict[str, Any]) -> None:
    Lookup.objects.filter(pk=lookup_id, host=host, answer="").update(answer=json.dumps(answer))
