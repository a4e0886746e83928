import pytest

from tests.support.installation import Installation, kill
from tests.support.night import Shift, add_task
from tests.support.repositories import git, repository
from tests.support.short_night import work_a_short_night

pytestmark = pytest.mark.processes

GIVES_UP = r"""
[on Start on task #(?P<id>\d+).*Too tall]
write second.txt whole
tool updateTasks {"updates": [{"id": $id, "status": "review"}]}
[on Start on task #(?P<id>\d+)]
write first.txt half
tool updateTasks {"updates": [{"id": $id, "status": "blocked", "note": "Too tall."}]}
"""


@pytest.fixture
def maiterm(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


def test_a_short_night(maiterm):
    def kill_and_start():
        kill(maiterm.host_pid, maiterm.server_pid)
        maiterm.start()

    work_a_short_night(maiterm, kill_and_start)


def test_what_would_fail_in_the_night_is_refused_at_the_start(maiterm):
    def refusal(*arguments, **options):
        done = maiterm.cli("shifts", "start", "--project", tab.project, *arguments, check=False, **options)
        assert done.returncode
        return done.stderr.splitlines()[-1]

    tab = maiterm.connect()
    assert "no git repository" in refusal("demo")
    git(maiterm.folder, "init")
    assert "no commit yet" in refusal("demo")
    repository(maiterm.folder)
    tab = maiterm.connect()
    assert "no To-do task" in refusal("demo")
    maiterm.cli("tasks", "add", "Prune")
    assert "npm install" in refusal("codex")
    assert "NOWHERE" in refusal("demo", "--pass-env", "NOWHERE")
    assert "agent" in refusal("demo", environment={"MAITERM_TAB_TOKEN": tab.token})
    plan = maiterm.cli("shifts", "start", "demo", "--dry-run", "--pass-env", "KEY", environment={"KEY": "1"}).stdout
    assert all(words in plan for words in ("Prune", "merged unchecked", "Nothing will reach you", "does not set KEY"))
    assert (maiterm.rows("shifts/"), git(maiterm.folder, "branch", "--list", "maiterm/*")) == ([], "")
    kept = maiterm.home.path.glob("host/recipes/*/*")
    assert not any('"KEY"' in record.read_text() for record in kept)


def test_a_task_that_its_agent_gave_up_is_tried_again_in_the_same_worktree(maiterm):
    repository(maiterm.folder)
    (play := maiterm.root / "night.play").write_text(GIVES_UP)
    task = add_task(maiterm, "Prune")
    shift = Shift(maiterm, "demo", "--review", "--", "--play", play)
    shift.press("shift_task", "try_again")
    shift.wait_for(lambda: maiterm.get(f"tasks/{task}/")["work"]["commits"], "the commit to show")
    shift.press("review", "accept")
    shift.wait_for(lambda: shift.fates() == {task: "done"}, "the merge")
    assert (shift.file("first.txt"), shift.file("second.txt")) == ("half", "whole")
