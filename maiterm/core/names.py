"""Naming projects, tabs, hosts and tokens."""

import itertools
from typing import TypeVar

from django.db.models import Model, QuerySet

from maiterm.common import limits
from maiterm.common.text import match_key, one_line, parse_id

M = TypeVar("M", bound=Model)


def clean_name(name: str, field: str = "name") -> str:
    return limits.NAME.check(field, one_line(limits.storable(field, name)), required=True)


def free_name(wanted: str, among: QuerySet[M]) -> str:
    """`wanted`, or the first of `wanted-2`, `wanted-3`... that no row has."""
    numbered = (f"{wanted[: limits.NAME.size - 10]}-{number}" for number in itertools.count(2))
    taken = set(among.values_list("name_key", flat=True))
    return next(name for name in itertools.chain([wanted], numbered) if match_key(name) not in taken)


def by_name_or_id(reference: str | int, among: QuerySet[M]) -> M | None:
    if (number := parse_id(reference)) is not None and (found := among.filter(pk=number).first()):
        return found
    return among.filter(name_key=match_key(str(reference))).first()
