"""The transaction that every action runs in.

Locking the project's counter row first makes the rules race-free and makes cursor order commit order.
To lock several logs, take the installation's first and then projects by rising id.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from maiterm.core import access, wakeups
from maiterm.core.actors import Actor
from maiterm.core.bulk import insert_rows
from maiterm.core.models import Change, Counter
from maiterm.core.prepared import prepared
from maiterm.core.statements import execute

_ENTRY_FIELDS = [field for field in Change._meta.concrete_fields if not field.primary_key]


@dataclass(frozen=True)
class Log:
    actor: Actor
    entries: list[Change]

    def record(self, kind: str, object_id: int | None, action: str, /, **data: Any) -> None:
        self.entries.append(Change(kind=kind, object_id=object_id, action=action, by=str(self.actor), data=data))


class _Open(threading.local):
    def __init__(self) -> None:
        self.entries: dict[int, list[Change]] = {}


_open = _Open()
_writers: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def changing(project_id: int | None, actor: Actor, *, savepoint: bool = True) -> Iterator[Log]:
    """Lock a project (None: the installation), and log what is recorded when the block succeeds.

    It nests: an inner block shares the outer one's lock, and has a savepoint of its own. Without one, which spares two
    statements, its failure fails the block around it too, even if the error is caught.
    Read what a rule depends on inside the block, not before it.
    """
    if actor.user is not None:
        access.check_can_change(actor.user, project_id)
    counter_id = project_id or Counter.INSTALLATION
    entries: list[Change] = []
    outer = _open.entries.get(counter_id)
    with _turn_to_write(counter_id), transaction.atomic(savepoint=savepoint):
        counter = _lock(counter_id) if outer is None else None
        _open.entries[counter_id] = entries
        try:
            yield Log(actor, entries)
        finally:
            if outer is None:
                del _open.entries[counter_id]
            else:
                _open.entries[counter_id] = outer
        if outer is not None:
            outer.extend(entries)
        elif counter and entries:
            _append(counter, entries)


@contextmanager
def _turn_to_write(counter_id: int) -> Iterator[None]:
    """This process's writers queue here. In SQLite they would sleep and retry, and in PostgreSQL empty the pool."""
    if connection.in_atomic_block:
        yield
        return
    lock = _writers[Counter.INSTALLATION if connection.vendor == "sqlite" else counter_id]
    if lock.locked() and connection.vendor != "sqlite":
        connection.close()
    with lock:
        yield


def _lock(counter_id: int) -> Counter:
    return (_locked(counter_id) or Counter.objects.select_for_update().get_or_create(pk=counter_id))[0]


@prepared
def _locked(counter_id: int) -> QuerySet[Counter]:
    return Counter.objects.select_for_update().filter(pk=counter_id)


def _append(counter: Counter, entries: list[Change]) -> None:
    for cursor, entry in enumerate(entries, counter.cursor + 1):
        entry.counter_id, entry.cursor = counter.pk, cursor
    # Every write ends here, under the lock, where the ORM would cost more than both statements.
    rows = ([getattr(entry, field.attname) for field in _ENTRY_FIELDS] for entry in entries)
    list(insert_rows(connection, _ENTRY_FIELDS, rows))
    execute(connection, 'UPDATE core_counter SET "cursor" = %s WHERE id = %s', [entries[-1].cursor, counter.pk])
    wakeups.wake(wakeups.log_topic(counter.pk))
