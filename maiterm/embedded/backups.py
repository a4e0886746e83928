"""Consistent copies of the database. A backup is one SQLite file, whichever database it was taken from."""

import itertools
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.utils import timezone

from maiterm.common.errors import Refused, Unavailable
from maiterm.embedded import tables
from maiterm.embedded.versions import Schema

BEFORE_UPGRADE = "before-upgrade"
UPGRADE_BACKUPS_KEPT = 5


def new_path(reason: str, folder: Path | None = None) -> Path:
    folder = folder or settings.HOME.folder("backups")
    stem = f"{reason}-{timezone.now():%Y%m%dT%H%M%SZ}"
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := folder / f"{name}.sqlite3").exists())


def back_up(destination: Path) -> Path:
    """Copy the database as it is at one instant, while others go on writing. The file appears whole or not at all."""
    if destination.exists():
        raise Refused("file_exists", f"{destination} already exists. Choose another name.")
    database = tables.live()
    try:
        with scratch_file(destination.parent) as scratch:
            if database.vendor == "sqlite":
                copy_sqlite(Path(database.settings_dict["NAME"]), scratch)
            else:
                _copy_postgres(database, scratch)
            _finish(scratch)
            scratch.replace(destination)
            _sync(destination.parent)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        advice = "Check the folder and its free space; if the database is damaged, use `maiterm restore`."
        raise Unavailable("backup_failed", f"Could not back up to {destination}: {cause}. {advice}") from error
    return destination


def prune_upgrade_backups() -> None:
    for path in sorted(settings.HOME.path.glob(f"backups/{BEFORE_UPGRADE}-*.sqlite3"))[:-UPGRADE_BACKUPS_KEPT]:
        path.unlink(missing_ok=True)


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    """A private, empty file. It goes at the end, with any journal that SQLite left beside it."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".maiterm-") as name:
        path = Path(name) / "scratch.sqlite3"
        path.touch(mode=0o600)
        yield path


def copy_sqlite(source: Path, target: Path) -> None:
    """Through SQLite, which reads one snapshot, write-ahead log included, and writes in one transaction."""
    with (
        closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=rw", uri=True, timeout=30)) as reader,
        closing(sqlite3.connect(target, timeout=30)) as writer,
    ):
        reader.backup(writer)


def check_intact(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])


def _copy_postgres(database: Database, path: Path) -> None:
    with transaction.atomic():
        with database.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        # The copy gets the schema that the data has, which before an upgrade is not the newest.
        applied = Schema(database).refuse_newer("The database").applied
        with tables.as_default(path) as copy:
            state = Schema(copy).executor.migrate(applied)
            with transaction.atomic():
                tables.replace_rows(source=database, target=copy, apps=state.apps)


def _finish(path: Path) -> None:
    # Without a write-ahead log the backup is a single file, and can be read from a read-only disk.
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode=DELETE")
    check_intact(path)
    _sync(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
