"""These tests replace whole databases, so each has a data folder and a SQLite file of its own."""

import shutil

import pytest

from followups_app.actions.firing import come_due
from followups_app.actions.scheduling import schedule
from maiterm.common.home import Home
from maiterm.embedded import schema, tables
from tests.factories import TabFactory


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory, django_db_blocker):
    path = tmp_path_factory.mktemp("migrated") / "empty.sqlite3"
    with django_db_blocker.unblock(), tables.as_default(path):
        schema.migrate()
    return path


@pytest.fixture
def empty_home(tmp_path, settings, django_db_blocker):
    settings.HOME = Home(tmp_path / "home").create()
    with django_db_blocker.unblock(), tables.as_default(settings.HOME.database):
        yield settings.HOME


@pytest.fixture
def home(empty_home, migrated_file):
    shutil.copy(migrated_file, empty_home.database)
    return empty_home


@pytest.fixture
def tab(home):
    return TabFactory()


@pytest.fixture
def queue(tab):
    return lambda text: come_due(schedule(tab=tab, prompt=text, in_minutes=5))
