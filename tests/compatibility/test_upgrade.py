"""The release makes the data, and today's code opens it."""

import json
import shutil
from contextlib import ExitStack
from unittest import mock

import pytest

from tests.compatibility import every_row, release
from tests.support import installation
from tests.support.installation import Installation, kill
from tests.support.servers import Postgres

# A restore starts the log afresh, forgets sign-ins, and allows for what may have happened since the backup.
DROPPED_BY_A_RESTORE = {"core.Counter", "core.Change", "core.OneTimeCode", "sessions.Session"}
CHANGED_BY_A_RESTORE = {"connection", "seen_at", "stage", "message_id", "outcome", "next_run_at"}


@pytest.fixture(
    params=[
        pytest.param("sqlite", marks=pytest.mark.processes),
        pytest.param("postgres", marks=pytest.mark.cluster),
    ]
)
def new_installation(request, tmp_path):
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if request.param == "postgres" else None

        def new(name):
            database = {"MAITERM_DATABASE_URL": postgres.new_database()} if postgres else {}
            made = Installation(tmp_path / name, environment=database)
            stack.callback(made.close)
            return made

        yield new


def lost(before, after):
    """The values of `before` that `after` lacks or has changed. New rows, fields and models are welcome."""
    return [
        (model, row_id, field, value)
        for model, rows in before.items()
        for row_id, row in rows.items()
        for field, value in row.items()
        if (now := after.get(model, {}).get(row_id, {}).get(field, "gone")) != value
        and not (model == "last ids" and now > value)
    ]


def tasks_of(export):
    return {
        task["source_key"]: {name: value for name, value in task.items() if name != "tab"}
        for task in json.loads(export)["tasks"]
    }


@pytest.mark.timeout(900)
def test_the_data_backup_export_and_agent_of_the_release_all_survive_an_upgrade(new_installation, tmp_path):
    maiterm, old = new_installation("upgraded"), release.check_out(tmp_path / "release")
    with mock.patch.object(installation, "MAITERM", str(old.maiterm)):
        tab, follow_up = every_row.fill(maiterm.start())
        backup = maiterm.cli("backup").stdout.strip()
        exports = [maiterm.cli("export", "--format", form).stdout for form in ("json", "csv")]
        before = every_row.dump(maiterm)
    assert [model for model, rows in before.items() if not rows] == []
    agent, session = tab.agent_pid(), before["core.Tab"][str(tab.id)]["session_id"]
    # An upgrade replaces the files in place, so the running agent's hooks are today's from here on.
    shutil.rmtree(old.source)
    old.source.symlink_to(release.ROOT)

    assert lost({"task": tasks_of(exports[0])}, {"task": tasks_of(maiterm.cli("export").stdout)}) == []
    assert lost(before, every_row.dump(maiterm)) == []

    maiterm.start()
    assert {row["kind"] for row in maiterm.rows("decisions/")} >= {"question", "script", "hand_off"}
    assert "Weigh the crates" in tab.mcp("listTasks")
    maiterm.post(f"follow-ups/{follow_up}/send/")
    tab.wait_for_follow_up(follow_up)
    assert tab.agent_pid() == agent
    kill(agent)
    tab.wait_until("exited")
    tab.wait_for_follow_up(tab.follow_up("After a crash"))
    assert tab.row()["session_id"] == session
    for prompt in ("Before the upgrade", "After the upgrade", "After a crash"):
        assert len(tab.transcript.prompts(prompt)) == 1
    maiterm.close()

    restored = new_installation("restored")
    restored.cli("restore", backup)
    changes = lost(before, every_row.dump(restored))
    assert {field for model, _, field, _ in changes if model not in DROPPED_BY_A_RESTORE} <= CHANGED_BY_A_RESTORE
    for number, export in enumerate(exports):
        restored.cli("import", "-", "--project", f"copy {number}", stdin=export)
        copy = tasks_of(restored.cli("export", "--project", f"copy {number}").stdout)
        renumbered = {"id", "depends_on"}
        assert {field for _, _, field, _ in lost({"task": tasks_of(exports[0])}, {"task": copy})} == renumbered
        assert [len(task["depends_on"]) for task in copy.values()] == [0, 1, 0, 0, 0, 0, 0, 0]
