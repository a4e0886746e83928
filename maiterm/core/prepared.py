"""Queries that are built once and run many times.

Building a queryset and compiling its SQL costs several times what an indexed read does. That is worth saving only for
what runs on every tool call, at each step of a delivery, or on a timer.
"""

import functools
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, Expression, Field, QuerySet, prefetch_related_objects
from django.db.models.expressions import Col
from django.db.models.query import (
    FlatValuesListIterable,
    NamedValuesListIterable,
    ValuesIterable,
    ValuesListIterable,
    get_related_populators,
)
from django.db.models.utils import create_namedtuple_class

from maiterm.common.limits import LARGEST_ID
from maiterm.core.statements import select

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
        database = connections[DEFAULT_DB_ALIAS]
        return compiled(database.vendor, lengths, **shape).rows(database, values)  # type: ignore[arg-type]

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
        self._compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()
        columns = [None if _is_flag(column) else column for column, *_ in self._compiler.select]
        self._converters = self._compiler.get_converters(columns)
        self._shaped = _shaper(queryset, self._compiler)
        self._prefetched = queryset._prefetch_related_lookups  # type: ignore[attr-defined]

    def rows(self, database: Any, values: list[Any]) -> list[Any]:
        values = [database.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in values]
        parameters = [values[each.index] if isinstance(each, _Slot) else each for each in self._parameters]
        found = select(database, self._sql, parameters)
        converted = self._compiler.apply_converters(found, self._converters) if self._converters else found
        rows = list(map(self._shaped, converted))
        prefetch_related_objects(rows, *self._prefetched)
        return rows


def _is_flag(column: Any) -> bool:
    """The drivers give such a column as a bool already, and converting it again takes a pass over every row."""
    return isinstance(column, Col) and type(column.target) is BooleanField


def _shaper(queryset: Any, compiler: Any) -> Callable[[Sequence[Any]], Any]:
    """What makes the queryset's kind of row from the database's."""
    if queryset._iterable_class is FlatValuesListIterable:
        return itemgetter(0)
    if queryset._iterable_class is ValuesListIterable:
        return tuple
    names = [alias or column.target.attname for column, _, alias in compiler.select]
    if queryset._iterable_class is ValuesIterable:
        return lambda row: dict(zip(names, row, strict=True))
    if queryset._iterable_class is NamedValuesListIterable:
        return create_namedtuple_class(*names)._make
    own = compiler.klass_info["select_fields"]
    fields, columns = [compiler.select[index][0].target.attname for index in own], slice(own[0], own[-1] + 1)
    related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def model(row: Sequence[Any]) -> Any:
        made = queryset.model.from_db(DEFAULT_DB_ALIAS, fields, row[columns])
        for each in related:
            each.populate(row, made)
        for name, index in compiler.annotation_col_map.items():
            setattr(made, name, row[index])
        return made

    return model
