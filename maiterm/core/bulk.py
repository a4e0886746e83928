"""Writing rows by the hundred thousand, or under a lock, where the ORM costs more than the statements."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, CharField, Field, IntegerField, Model, TextField

from maiterm.core.statements import execute, select

BATCH = 2000
_STORED_AS_THEY_ARE = (BooleanField, CharField, IntegerField, TextField)


def insert_rows(
    database: BaseDatabaseWrapper, fields: Sequence[Field[Any, Any]], rows: Iterable[Sequence[Any]]
) -> Iterator[int]:
    """Insert values for the fields of one model, yielding the count so far after each batch.

    `bulk_create` takes several times as long, all of it under the write lock, and stamps `auto_now` fields afresh.
    """
    return _for_each(database, _insertion(*fields), fields, rows)


def insert_one(row: Model) -> None:
    """Store a new instance with the values that it has, and give it its id."""
    database = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    [values] = _as_stored(database, fields, [[getattr(row, field.attname) for field in fields]])
    [(row.pk,)] = select(database, f"{_insertion(*fields)} RETURNING id", values)
    row._state.adding, row._state.db = False, database.alias


def store_fields(row: Model, values: Mapping[str, Any]) -> None:
    """Set these fields of an instance that was read under the lock, and store them."""
    for name, value in values.items():
        setattr(row, name, value)
    fields = [cast("Field[Any, Any]", row._meta.get_field(name)) for name in values]
    update_rows(connections[DEFAULT_DB_ALIAS], fields, [[*(getattr(row, field.attname) for field in fields), row.pk]])


def update_rows(
    database: BaseDatabaseWrapper, fields: Sequence[Field[Any, Any]], rows: Iterable[Sequence[Any]], *, also: str = ""
) -> None:
    """Each row has the fields' values, and then its id. `also` is one more assignment, in SQL."""
    quote = database.ops.quote_name
    assignments = [f"{quote(str(field.column))} = %s" for field in fields] + [also] * bool(also)
    statement = f"UPDATE {quote(fields[0].model._meta.db_table)} SET {', '.join(assignments)} WHERE id = %s"
    list(_for_each(database, statement, fields, rows))


def _for_each(
    database: BaseDatabaseWrapper, statement: str, fields: Sequence[Field[Any, Any]], rows: Iterable[Sequence[Any]]
) -> Iterator[int]:
    remaining, count = iter(rows), 0
    while batch := _as_stored(database, fields, islice(remaining, BATCH)):
        if len(batch) == 1:  # for several, PostgreSQL's driver sets up a pipeline
            execute(database, statement, batch[0])
        else:
            with database.cursor() as cursor:
                cursor.executemany(statement, batch)
        count += len(batch)
        yield count


@functools.lru_cache(64)
def _insertion(*fields: Field[Any, Any]) -> str:
    quote = connections[DEFAULT_DB_ALIAS].ops.quote_name  # SQLite and PostgreSQL quote alike
    table, columns = quote(fields[0].model._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    return f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"


def _as_stored(
    database: BaseDatabaseWrapper, fields: Sequence[Field[Any, Any]], rows: Iterable[Sequence[Any]]
) -> list[list[Any]]:
    converted = [(index, field) for index, field in enumerate(fields) if not isinstance(field, _STORED_AS_THEY_ARE)]
    stored = [list(row) for row in rows]
    for row in stored:
        for index, field in converted:
            if row[index] is not None:
                row[index] = field.get_db_prep_save(row[index], database)
    return stored
