"""Migrating safely: one process at a time, after a backup, and never data that a newer maiterm wrote."""

import fcntl
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate as django_migrate
from django.db import DatabaseError

from maiterm.common.errors import Refused
from maiterm.embedded import backups, tables
from maiterm.embedded.versions import Schema

_ADVISORY_LOCK = 0x6D61697465726D  # "maiterm"


def bring_up_to_date() -> None:
    if current_schema().is_behind:
        with guarded_migration() as schema:
            if schema.is_behind:  # unless another process has just done it
                migrate()
        gc.collect()  # every past version of every model, whose room the server can then use


def prepare_for_command() -> None:
    """For a command that works on the data whether or not a server runs. Never call it in the server."""
    if settings.HOME.connection() and not settings.DATABASE_URL and not settings.HOME.database.exists():
        # This machine joined a server elsewhere, or its data moved. A new database here is one that nobody reads.
        advice = "Run this on the server's machine, with its MAITERM_DATABASE_URL if it has one."
        advice += " If the data is lost, use `maiterm restore FILE`."
        raise Refused("no_data", f"The server's data is not in {settings.HOME.path}. {advice}")
    if not settings.DATABASE_URL:
        settings.HOME.check_database()
    schema = current_schema()
    if schema.is_behind and not schema.is_empty and settings.HOME.server_lock.holder():
        with _one_at_a_time():  # a server that is starting is about to do it
            if current_schema().is_behind:
                raise Refused("older_server", "An older maiterm server is running. Run `maiterm down`, then try again.")
    bring_up_to_date()


def current_schema() -> Schema:
    try:
        return Schema(tables.live()).refuse_newer("The data")
    except DatabaseError as error:
        if type(error) is not DatabaseError:  # a subclass means away, busy or full, which says nothing of the data
            raise
        raise Refused("damaged_data", f"The database is damaged ({error}). Use `maiterm restore FILE`.") from error


@contextmanager
def guarded_migration(*, even_if_current: bool = False) -> Iterator[Schema]:
    with _one_at_a_time():
        schema = current_schema()
        if not schema.is_empty and (schema.is_behind or even_if_current):
            path = backups.back_up(backups.new_path(backups.BEFORE_UPGRADE))
            print(f"Backed up to {path} before migrating.", file=sys.stderr)
        with _keeping_last_ids():
            yield schema
        # Only after a success: an upgrade that keeps failing must not push out the last good copy.
        backups.prune_upgrade_backups()


def migrate() -> None:
    """Django's own command, with no guard."""
    with _keeping_last_ids():
        call_command(django_migrate.Command(), verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _keeping_last_ids() -> Iterator[None]:
    """SQLite alters a table by copying it, and the copy would give out the ids of deleted rows again."""
    database = tables.live()
    given_out = tables.last_ids(database) if database.introspection.table_names() else {}
    try:
        yield
    finally:
        if given_out and database.vendor == "sqlite":
            tables.raise_last_ids(database, given_out)


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    database = tables.live()
    if database.vendor == "sqlite":
        with (settings.HOME.path / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with database.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
