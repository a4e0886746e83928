"""Queries that are built once and run many times.

Building a queryset and compiling its SQL costs several times what an indexed read does. That is worth saving only for
what runs on every tool call, at each step of a delivery, or on a timer.
"""

import copy
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

from maiterm.common.limits import LARGEST_ID

P = ParamSpec("P")
R = TypeVar("R")

_LONGEST_LIST = 4
_SHAPES_KEPT = 32


def prepared(build: Callable[P, QuerySet[Any, R]]) -> Callable[P, list[R]]:
    """Turn a function that returns a queryset into one that returns its rows.

    Positional arguments are values to filter by: integers, strings, times, or lists of these. `build` gets stand-ins
    for them, so it may only hand them to lookups such as `exact`, `lte` and `in` (but not `in` on a foreign key).
    Keyword arguments arrive as they are, and may change the query's shape. `build` must depend on nothing else, such as
    the clock.
    """

    @functools.lru_cache(_SHAPES_KEPT)
    def compiled(vendor: str, lengths: tuple[int | None, ...], **shape: Any) -> _Compiled:
        slots = map(_Slot, range(len(lengths) * _LONGEST_LIST))
        stand_ins = [next(slots) if length is None else [next(slots) for _ in range(length)] for length in lengths]
        return _Compiled(build(*stand_ins, **shape))  # type: ignore[arg-type]

    @functools.wraps(build)
    def rows(*args: P.args, **shape: P.kwargs) -> list[R]:
        if not all(map(_has_a_stand_in, args)):
            return list(build(*args, **shape))
        lengths = tuple(len(given) if isinstance(given, list) else None for given in args)
        values = [value for given in args for value in (given if isinstance(given, list) else [given])]
        vendor = connections[DEFAULT_DB_ALIAS].vendor
        return compiled(vendor, lengths, **shape).rows(values)  # type: ignore[arg-type]

    return rows


def _has_a_stand_in(value: object) -> bool:
    """The ORM writes other SQL for None, for an empty list and for an integer that no column can hold."""
    if isinstance(value, list):
        return 0 < len(value) <= _LONGEST_LIST and all(map(_has_a_stand_in, value))
    return isinstance(value, str | datetime) or (isinstance(value, int) and abs(value) <= LARGEST_ID)


class _Slot(Expression):
    def __init__(self, index: int) -> None:
        super().__init__(output_field=Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class _Compiled:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._queryset = queryset
        self._compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()
        self._converters = self._compiler.get_converters([column for column, *_ in self._compiler.select])

    def rows(self, values: list[Any]) -> list[Any]:
        """Django runs the query and makes the rows as ever. It is only handed a compiler that has the SQL ready."""
        database = connections[DEFAULT_DB_ALIAS]
        values = [database.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in values]
        parameters = [values[each.index] if isinstance(each, _Slot) else each for each in self._parameters]
        compiler: Any = copy.copy(self._compiler)
        compiler.connection, compiler.as_sql = database, lambda: (self._sql, parameters)
        compiler.get_converters = lambda columns: self._converters
        queryset: Any = self._queryset.all()
        queryset.query.get_compiler = lambda *_, **__: compiler
        with _keeping_plans(database):
            return list(queryset)


@contextmanager
def _keeping_plans(database: Any) -> Iterator[None]:
    """PostgreSQL takes longer to plan these than to run them. It can keep a plan if it is sent the values apart."""
    if database.vendor != "postgresql":
        yield
        return
    from django.db.backends.postgresql.base import ServerBindingCursor  # the driver is not loaded on SQLite

    database.ensure_connection()
    driver = database.connection
    usual, driver.cursor_factory = driver.cursor_factory, ServerBindingCursor
    try:
        yield
    finally:
        driver.cursor_factory = usual
