import sqlite3
from contextlib import closing

import pytest
from django.core.management import call_command
from django.db.migrations.recorder import MigrationRecorder

from maiterm.common.errors import Refused
from maiterm.embedded import backups, schema, tables
from maiterm.embedded.versions import Schema


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def fall_behind():
    Schema(tables.live()).executor.migrate([("sessions", None)])


def test_a_backup_has_what_was_committed_and_nothing_of_a_write_in_progress(home, tab, tmp_path):
    with closing(sqlite3.connect(home.database, isolation_level=None)) as server:
        server.execute("PRAGMA journal_mode=WAL")
        server.execute("UPDATE core_tab SET name = 'only in the log'")
        server.execute("BEGIN IMMEDIATE")
        server.execute("UPDATE core_tab SET name = 'half done'")
        copy = backups.back_up(tmp_path / "copy.sqlite3")
    assert query(copy, "SELECT name FROM core_tab") == [("only in the log",)]
    assert copy.stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy.sqlite3", "home"]


def test_a_backup_overwrites_nothing_and_names_a_folder_that_is_missing(home, tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(Refused, match="already exists"):
        backups.back_up(tmp_path / "taken")
    assert (tmp_path / "taken").read_text() == "mine"
    with pytest.raises(Refused, match=r"nowhere/copy: No such file"):
        backups.back_up(tmp_path / "nowhere/copy")


def test_a_new_or_current_database_needs_no_backup(empty_home):
    schema.bring_up_to_date()
    schema.bring_up_to_date()
    assert not Schema(tables.live()).is_behind
    assert not list(empty_home.path.glob("backups/*"))


@pytest.mark.parametrize("upgrade", [schema.bring_up_to_date, lambda: call_command("migrate", verbosity=0)])
def test_a_backup_is_taken_before_a_migration(home, tab, upgrade):
    fall_behind()
    upgrade()
    [copy] = home.path.glob("backups/before-upgrade-*")
    assert query(copy, "SELECT name FROM core_tab") == [(tab.name,)]
    assert query(copy, "SELECT 1 FROM sqlite_master WHERE name = 'django_session'") == []
    assert not Schema(tables.live()).is_behind


def test_no_migration_runs_if_its_backup_fails(home, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    fall_behind()
    monkeypatch.setattr(backups, "copy_sqlite", full)
    with pytest.raises(Refused, match="disk is full"):
        schema.bring_up_to_date()
    assert Schema(tables.live()).is_behind
    assert not list((home.path / "backups").iterdir())


def test_only_the_newest_upgrade_backups_are_kept_and_nobody_elses_go(home):
    names = [f"before-upgrade-2020010{day}T000000Z.sqlite3" for day in range(1, 7)] + ["maiterm-2019.sqlite3"]
    for name in names:
        (home.folder("backups") / name).touch()
    fall_behind()
    schema.bring_up_to_date()
    assert [name for name in names if not (home.path / "backups" / name).exists()] == names[:2]


@pytest.mark.parametrize("upgrade", [schema.bring_up_to_date, lambda: call_command("migrate", verbosity=0)])
def test_data_from_a_newer_version_is_refused_untouched(home, upgrade):
    fall_behind()
    MigrationRecorder(tables.live()).record_applied("core", "0099_future")
    before = home.database.read_bytes()
    with pytest.raises(Refused, match=r"newer maiterm.*core\.0099_future"):
        upgrade()
    assert home.database.read_bytes() == before
