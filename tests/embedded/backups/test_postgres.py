"""The commands as separate processes, between a SQLite file and a real PostgreSQL."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from followups_app.actions.scheduling import schedule
from maiterm.core.models import Project
from tests.factories import ProjectFactory
from tests.support.servers import Postgres

pytestmark = pytest.mark.cluster

MANAGE = Path(__file__).parents[3] / "manage.py"


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def manage(home, url):
    def manage(*arguments, on=url, fails=False):
        environment = os.environ | {"MAITERM_HOME": str(home.path), "MAITERM_DATABASE_URL": on}
        done = subprocess.run([sys.executable, MANAGE, *arguments], env=environment, capture_output=True, text=True)
        assert bool(done.returncode) == fails, done.stderr
        return (done.stderr if fails else done.stdout).strip()

    return manage


def sql(url, statement):
    with psycopg.connect(url) as database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else None


def new_project(url, name):
    values = f"('{name}', '{name}', now())"
    return sql(url, f"INSERT INTO core_project (name, name_key, created_at) VALUES {values} RETURNING id")[0][0]


def test_an_installation_moves_whole_with_its_sequences(home, tab, queue, manage, url):
    manage("import_tasks", MANAGE.parent / "tests/tasks_app/transfer/samples/beads", "--project=beads", on="")
    schedule(tab=tab, prompt="Look again", in_minutes=5)
    queue("Ünïcode, 'quotes' and 100%")
    tab.project.members.add(tab.host.owner)
    deleted = ProjectFactory()
    highest = deleted.pk
    deleted.delete()
    before = json.loads(manage("dumpdata", on=""))

    manage("move_to_postgres")

    assert json.loads(manage("dumpdata")) == before
    assert len(json.loads(manage("export_tasks", "--project=beads"))["tasks"]) == 8
    assert new_project(url, "next") == highest + 1
    assert not home.database.exists()
    [kept] = home.path.glob("backups/moved-to-postgres-*.sqlite3")
    kept.rename(home.database)
    assert "already has projects" in manage("move_to_postgres", fails=True)


def test_postgres_is_backed_up_before_a_migration_and_restored(home, manage, url):
    manage("migrate")
    new_project(url, "before")
    manage("migrate", "sessions", "zero")
    manage("migrate")
    older = sorted(home.path.glob("backups/before-upgrade-*"))[-1]
    after = new_project(url, "after")
    with psycopg.connect(url):
        backup = manage("backup")
        assert "other connection" in manage("restore", older, fails=True)

    manage("restore", older)

    assert sql(url, "SELECT name FROM core_project") == [("before",)]
    assert new_project(url, "next") == after + 1
    manage("restore", backup, on="")
    assert set(Project.objects.values_list("name", flat=True)) == {"before", "after"}
