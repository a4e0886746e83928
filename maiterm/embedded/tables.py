"""Whole databases: working on a spare SQLite file, and copying every row between SQLite and PostgreSQL."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps.registry import Apps
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.db.utils import ConnectionHandler

from maiterm.core.bulk import BATCH, insert_rows


def live() -> Database:
    """The default database itself. `django.db.connection` is a proxy, which `as_default` redirects."""
    return connections[DEFAULT_DB_ALIAS]


@contextmanager
def as_default(path: Path) -> Iterator[Database]:
    """Point this thread's queries at a SQLite file, so that migrations and actions work on it as they are."""
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    real, spare = live(), ConnectionHandler({DEFAULT_DB_ALIAS: settings})[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = spare
    ContentType.objects.clear_cache()
    try:
        yield spare
    finally:
        spare.close()
        connections[DEFAULT_DB_ALIAS] = real
        ContentType.objects.clear_cache()


def replace_rows(*, source: Database, target: Database, apps: Apps) -> int:
    """Make `target` hold what `source` does, and return the number of rows. Call it in a transaction on `target`.

    Both have the schema that `apps` describes. Foreign keys are checked at commit, so the order does not matter.
    """
    models: list[type[Model]] = [*apps.get_models(include_auto_created=True), MigrationRecorder.Migration]
    models = [model for model in models if model._meta.managed and not model._meta.proxy]
    with target.cursor() as cursor:
        for statement in target.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
    copied = sum(_copy(model, source, target) for model in models)
    raise_last_ids(target, last_ids(source))
    return copied


def _copy(model: type[Model], source: Database, target: Database) -> int:
    fields = [field for field in model._meta.local_concrete_fields if not field.generated]
    query = model._base_manager.order_by().values_list(*(field.attname for field in fields)).query
    rows = query.get_compiler(connection=source).results_iter(chunked_fetch=True, chunk_size=BATCH)
    return max(insert_rows(target, fields, rows), default=0)


def last_ids(database: Database) -> dict[str, int]:
    """The highest id that each table ever gave out. It is above the highest row's once that row is deleted."""
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%AUTOINCREMENT%'")
            unused = {table: 0 for (table,) in cursor.fetchall()}
            cursor.execute("SELECT name, seq FROM sqlite_sequence")
            return unused | dict(cursor.fetchall())
        found = {}
        for table, sequence in _sequences(database):
            cursor.execute(f"SELECT CASE WHEN is_called THEN last_value ELSE last_value - 1 END FROM {sequence}")
            found[table] = cursor.fetchone()[0]
        return found


def raise_last_ids(database: Database, wanted: dict[str, int]) -> None:
    behind = {table: wanted[table] for table, last in last_ids(database).items() if wanted.get(table, 0) > last}
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.executemany("DELETE FROM sqlite_sequence WHERE name = %s", [(table,) for table in behind])
            cursor.executemany("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", list(behind.items()))
            return
        for table, sequence in _sequences(database):
            if table in behind:
                cursor.execute("SELECT setval(%s, %s)", [sequence, behind[table]])


def _sequences(database: Database) -> Iterable[tuple[str, str]]:
    with database.cursor() as cursor:
        return [
            (table, database.ops.quote_name(sequence["name"]))
            for table in database.introspection.table_names(cursor)
            for sequence in database.introspection.get_sequences(cursor, table)
        ]
