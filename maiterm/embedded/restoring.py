"""Replacing the whole database: with a backup, or with the SQLite data that an installation is leaving behind."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from maiterm.common.errors import Invalid, Refused, Unavailable
from maiterm.common.text import plural
from maiterm.core.models import Project
from maiterm.embedded import backups, schema, tables
from maiterm.embedded.hindsight import Hindsight, Outcome, reconcile
from maiterm.embedded.versions import Schema

_SIDE_FILES = ("-wal", "-shm", "-journal")


@dataclass(frozen=True)
class Restored:
    kept: Path | None
    outcome: Outcome
    kept_log: Path | None = None


def claim_installation() -> None:
    """Refuse unless this process is alone with the data, and keep a server from starting until it ends."""
    if not settings.HOME.server_lock.acquire():
        raise Refused("server_running", "The server is running. Stop it with `maiterm down`, then try again.")
    database = tables.live()
    if database.vendor == "postgresql":
        database.settings_dict["OPTIONS"].pop("pool", None)  # its spare connections would count as others
        with database.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity"
                " WHERE datname = current_database() AND usename IS NOT NULL AND pid <> pg_backend_pid()"
            )
            (others,) = cursor.fetchone()
        if others:
            advice = "Stop the web processes, the workers and beat, then try again."
            raise Refused("server_running", f"The database has {plural(others, 'other connection')}. {advice}")


def restore(backup: Path) -> Restored:
    """All the work is done on a copy, which then replaces the data in one transaction."""
    with _up_to_date_copy(backup) as copy:
        kept_log = _keep_stranded_log()
        kept = _keep_what_is_there()
        replaced = Hindsight.of(tables.live())
        with tables.as_default(copy), transaction.atomic():
            outcome = reconcile(replaced)
        _install(copy)
    return Restored(kept, outcome, kept_log)


def move_to_postgres() -> tuple[int, Path]:
    """Returns the number of rows moved, and where the SQLite file is now."""
    source = settings.HOME.database
    if tables.live().vendor != "postgresql":
        raise Invalid("bad_setting", "Set MAITERM_DATABASE_URL to the PostgreSQL database to move into.")
    if not source.exists():
        raise Refused("no_data", f"There is no {source} to move. Set MAITERM_HOME to the installation's data folder.")
    with _up_to_date_copy(source) as copy:
        schema.bring_up_to_date()
        if Project.objects.exists():
            raise Refused(
                "not_empty", "That PostgreSQL database already has projects. Create an empty one for the move."
            )
        if User.objects.exists():  # a server was started on it once
            backups.back_up(backups.new_path("before-move"))
        rows = _copy_into_postgres(copy)
    # Left in place, a server that was started without the setting would type the same messages again.
    return rows, _set_aside(source, "moved-to-postgres")


@contextmanager
def _up_to_date_copy(file: Path) -> Iterator[Path]:
    try:
        with backups.scratch_file(settings.HOME.path) as copy:
            _copy_checked(file, copy)
            with tables.as_default(copy) as database:
                if not any(app == "delivery" for app, _ in Schema(database).refuse_newer(str(file)).applied):
                    raise Invalid("bad_backup", f"{file} is not a maiterm backup. Name a file from `maiterm backup`.")
                schema.migrate()
            yield copy
    except (OSError, sqlite3.OperationalError) as error:
        cause = f"{error.filename or file}: {error.strerror}" if isinstance(error, OSError) else error
        raise Unavailable("restore_failed", f"{cause}. Check the path and the free space, then try again.") from error


def _copy_checked(file: Path, copy: Path) -> None:
    # Byte for byte, so that the file is never opened as a database and cannot be changed.
    shutil.copyfile(file, copy)
    if (log := Path(f"{file}-wal")).exists():
        shutil.copyfile(log, f"{copy}-wal")
    try:
        backups.check_intact(copy)
    except sqlite3.DatabaseError as error:
        advice = "Name another backup; for an export, use `maiterm import`."
        raise Invalid("bad_backup", f"{file} is damaged, or is no backup ({error}). {advice}") from error


def _keep_stranded_log() -> Path | None:
    """It is never applied: nothing in a log says which database it belongs to, and it would damage any other."""
    if tables.live().vendor == "sqlite" and settings.HOME.stranded_log():
        return Path(f"{_set_aside(settings.HOME.database, 'stranded')}-wal")
    return None


def _keep_what_is_there() -> Path | None:
    database = tables.live()
    if database.vendor != "sqlite":
        return None if schema.current_schema().is_empty else backups.back_up(backups.new_path("before-restore"))
    file = Path(database.settings_dict["NAME"])
    if not file.exists():
        return None
    try:
        backups.check_intact(file)
    except sqlite3.OperationalError:  # busy or unreadable, which is not damage
        raise
    except sqlite3.DatabaseError:
        database.close()
        return _set_aside(file, "damaged")
    return backups.back_up(backups.new_path("before-restore"))


def _set_aside(file: Path, reason: str) -> Path:
    kept = backups.new_path(reason)
    for suffix in ("", *_SIDE_FILES):
        if Path(f"{file}{suffix}").exists():
            shutil.move(f"{file}{suffix}", f"{kept}{suffix}")
    return kept


def _install(copy: Path) -> None:
    database = tables.live()
    if database.vendor == "sqlite":
        database.close()
        backups.copy_sqlite(copy, Path(database.settings_dict["NAME"]))
    else:
        schema.migrate()
        _copy_into_postgres(copy)


def _copy_into_postgres(copy: Path) -> int:
    postgres = tables.live()
    with transaction.atomic(), tables.as_default(copy) as source:
        return tables.replace_rows(source=source, target=postgres, apps=apps)
