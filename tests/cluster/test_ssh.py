"""Both directions through a real sshd. `here` and `box` are two data folders and two homes on this machine."""

import json
from pathlib import Path

import pytest

from tests.support.installation import MAITERM, Installation, Tab
from tests.support.repositories import repository
from tests.support.sshd import Sshd

pytestmark = pytest.mark.cluster


@pytest.fixture
def box(tmp_path):
    box = Installation(tmp_path / "box")
    (box.user_home / ".profile").write_text(f"echo Welcome; PATH={Path(MAITERM).parent}:{box.environment['PATH']}\n")
    yield box
    for guest in box.home.path.glob("guests/*"):
        Installation(box.root, home=guest).close()
    box.close()


@pytest.fixture
def sshd(box):
    with Sshd({name: box.environment[name] for name in ("HOME", "SHELL", "MAITERM_HOME")}) as sshd:
        yield sshd


@pytest.fixture
def here(tmp_path, sshd):
    here = Installation(tmp_path / "here", environment={"MAITERM_SSH": f"ssh -F {sshd.config}"})
    yield here
    here.close()


def deliver_before_and_after_a_cut(tab, sshd):
    tab.prompt('do:tool createTasks {"tasks": [{"title": "Over SSH"}]}')
    tab.wait_for(lambda: tab.installation.rows(f"projects/{tab.project}/tasks/"), "the task")
    tab.wait_for_follow_up(tab.follow_up("Before the cut"))
    sshd.cut_connections()
    tab.wait_for_follow_up(tab.follow_up("After the cut"))
    assert [len(tab.transcript.prompts(text)) for text in ("Before the cut", "After the cut")] == [1, 1]


def test_run_over_ssh_starts_the_agent_there_and_keeps_it_reachable(here, box, sshd):
    here.start()
    transcript = box.new_transcript()
    flags = ["--ssh", f"box:{box.folder}", "--detach", "--json", "--", "--quiet", "--transcript", transcript.path]
    printed = here.cli("run", "demo", *flags).stdout.splitlines()[-1]
    (guest,) = box.home.path.glob("guests/*")
    there = Installation(box.root, home=guest)
    there.url = here.url
    tab = Tab(there, **json.loads(printed), transcript=transcript)
    tab.wait_until("idle")
    assert (tab.row()["host_name"], tab.row()["folder"]) == ("box", str(box.folder))
    deliver_before_and_after_a_cut(tab, sshd)
    assert not box.home.database.exists()


def test_a_task_is_done_in_a_worktree_there_and_its_diff_read_here_while_that_host_is_up(here, box):
    here.start()
    repository(box.folder)
    added = here.cli("tasks", "add", "Prune", "--detail", "do:write cut.txt gently", "--project", "pears", "--json")
    task = json.loads(added.stdout)["id"]
    flags = ["--ssh", f"box:{box.folder}", "--project", "pears", "--task", task, "--worktree", "--detach"]
    here.cli("run", "demo", *flags, "--", "--quiet")
    here.wait_for((box.folder / f".maiterm/worktrees/{task}-prune/cut.txt").exists, "the file")
    here.wait_for(lambda: "+gently" in here.cli("tasks", "diff", task).stdout, "the diff")

    (guest,) = box.home.path.glob("guests/*")
    Installation(box.root, home=guest).kill_host()
    assert "box did not answer" in here.cli("tasks", "diff", task, check=False).stderr


def test_a_laptop_joins_the_server_on_a_box_by_a_tunnel_that_reopens(here, box, sshd):
    box.start()
    here.cli("host", "--ssh", "box", "--detach")
    here.url = box.url
    deliver_before_and_after_a_cut(here.demo(), sshd)
    assert not here.home.database.exists()
    assert "another machine" in here.cli("export", check=False).stderr
    assert "maiterm down --all" in here.cli("host", "--leave", check=False).stderr
    here.cli("down", "--all")
    here.cli("host", "--leave")
    assert (here.host_pid, here.home.connection()) == (None, None)


def test_it_says_so_when_maiterm_is_not_installed_there(here, box):
    (box.user_home / ".profile").write_text("PATH=/usr/bin:/bin\n")
    done = here.cli("host", "--ssh", "box", check=False)
    assert done.stderr == "maiterm: maiterm is not installed on box. Put it on the login PATH there.\n"
