"""Running SQL that is the same from one call to the next.

PostgreSQL takes longer to plan such a statement than to run it. It can keep the plan if it is sent the values apart.
"""

import functools
from collections.abc import Sequence
from typing import Any


def select(database: Any, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    with _cursor(database) as cursor:
        cursor.execute(_for(database.vendor, sql, len(values)), values)
        return list(cursor.fetchall())


def execute(database: Any, sql: str, values: Sequence[Any]) -> None:
    with _cursor(database) as cursor:
        cursor.execute(_for(database.vendor, sql, len(values)), values)


def _cursor(database: Any) -> Any:
    if database.vendor != "postgresql":
        return database.cursor()
    from psycopg import RawCursor  # the driver is not loaded on SQLite

    database.close_if_health_check_failed()
    database.ensure_connection()
    with database.wrap_database_errors:
        return database._prepare_cursor(RawCursor(database.connection))


@functools.lru_cache(256)
def _for(vendor: str, sql: str, count: int) -> str:
    """PostgreSQL's driver would number the placeholders of a long statement afresh each time."""
    return sql % tuple(f"${number + 1}" for number in range(count)) if vendor == "postgresql" else sql
