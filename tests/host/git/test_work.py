import time

import pytest

from maiterm.common import diffs
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host.git import work, worktrees
from tests.support.repositories import checkout_state, commit, git, let_file_times_pass, repository


@pytest.fixture
def checkout(tmp_path):
    return repository(tmp_path.resolve() / "an orchard", {"README.md": "Pears.\n", ".gitignore": "*.log\n"})


@pytest.fixture
def worktree(tmp_path, checkout):
    return worktrees.ensure(Home(tmp_path / "data"), checkout, "7-prune", "HEAD")


def begun(folder, **more):
    blank = {"checkout": "", "until": None, "ended": False, "earlier": [], "base": "", "head": "", "loose": []}
    return work.read({"folder": str(folder), "began": 0, "since": time.time() + 60, **blank, **more})["trail"]


def subjects(reading):
    return [each["subject"] for each in reading["commits"]]


def test_commits_edits_and_untracked_files_are_read_and_the_checkout_is_left_alone(checkout):
    for setting in ("diff.noprefix true", "diff.external false", "core.splitIndex true", "color.diff always"):
        git(checkout, "config", *setting.split())
    trail = begun(checkout)
    commit(checkout, {"src/pick.py": "pick()\n"}, "Pick")
    (checkout / "README.md").write_text("Plums.\n")
    (checkout / "-new é.txt").write_text("Untracked.\n")
    (checkout / "noise.log").write_text("Ignored.\n")
    git(checkout, "init", "-q", "nested")
    before = checkout_state(checkout)
    reading, text, _ = work.read_diff(trail | {"folder": str(checkout / "src")})
    assert (reading["branch"], subjects(reading)) == ("main", ["Pick"])
    assert reading["files"] == ["-new é.txt", "README.md", "src/pick.py"]
    assert (reading["uncommitted"], reading["added"], reading["removed"]) == (2, 3, 1)
    assert all(words in text for words in ("+++ b/src/pick.py", "-Pears.\n+Plums.", "+Untracked."))
    assert checkout_state(checkout) == before


def test_what_the_user_had_changed_before_is_left_out(checkout):
    (checkout / "README.md").write_text("Theirs.\n")
    (checkout / "theirs.txt").write_text("Theirs.\n")
    trail = begun(checkout, began=let_file_times_pass(checkout))
    (checkout / "ours.txt").write_text("Ours.\n")
    reading, text, remarks = work.read_diff(trail)
    assert (reading["files"], "Theirs" in text, len(remarks)) == (["ours.txt"], False, 1)


def test_later_work_is_not_an_ended_tasks_and_is_skipped_when_that_is_taken_up_again(checkout):
    trail = begun(checkout)
    commit(checkout, {"a.txt": "a\n"}, "First")
    (checkout / "loose.txt").write_text("x\n")
    trail = work.read(trail | {"until": time.time() + 60})["trail"]
    commit(checkout, {"other.txt": "o\n"}, "Another task")
    (checkout / "README.md").write_text("Another task.\n")
    assert work.read(trail)["files"] == ["a.txt", "loose.txt"]
    trail = begun(checkout, earlier=[[trail["base"], trail["head"]]])
    commit(checkout, {"a.txt": "b\n"}, "Second")
    assert subjects(work.read(trail)) == ["Second", "First"]


def test_a_host_that_looks_late_misses_no_commit(worktree):
    commit(worktree, {"a.txt": "a\n"}, "While it was away")
    assert subjects(work.read(begun(worktree, since=time.time() - 3600))) == ["While it was away"]


def test_what_was_merged_in_is_not_its_work_which_outlasts_the_worktree(checkout, worktree):
    trail = begun(checkout)
    trail = work.read(trail | {"folder": str(worktree)})["trail"]
    commit(worktree, {"a.txt": "a\n"}, "Ours")
    commit(checkout, {"other.txt": "o\n"}, "Theirs")
    git(worktree, "merge", "-qm", "Merge", "main")
    trail = work.read(trail)["trail"]
    git(checkout, "branch", "kept", head := commit(worktree, {"b.txt": "b\n"}, "For the agent"))
    assert worktrees.remove_if_safe(worktree)
    reading = work.read(trail | {"head": head})
    assert (subjects(reading), reading["files"]) == (["For the agent", "Merge", "Ours"], ["a.txt", "b.txt"])


def test_a_repository_with_no_commit_and_a_folder_with_none(tmp_path):
    with pytest.raises(Refused, match="no git repository"):
        begun(tmp_path)
    git(tmp_path, "init", "-q")
    trail = begun(tmp_path)
    (tmp_path / "a.txt").write_text("a\n")
    assert work.read(trail)["files"] == ["a.txt"]
    commit(tmp_path, {"b.txt": "b\n"}, "Begin")
    assert (subjects(reading := work.read(trail)), reading["files"]) == (["Begin"], ["a.txt", "b.txt"])


def test_one_huge_file_is_cut_and_hides_no_other(worktree):
    trail = begun(worktree)
    (worktree / "a.csv").write_text("0123456789\n" * 120_000)
    (worktree / "z.txt").write_text("Last.\n")
    _, text, [remark] = work.read_diff(trail)
    assert len(text) < diffs.SHOWN_BYTES
    assert ("+Last." in text, diffs.SHORTENED in text, "1 MB" in remark) == (True, True, True)


@pytest.mark.parametrize("ahead", [0, 3600, -3600])
def test_a_commit_just_after_the_start_or_just_before_the_end_counts_whatever_the_servers_clock(checkout, ahead):
    since = let_file_times_pass(checkout) - ahead
    commit(checkout, {"a.txt": "a\n"}, "At once")
    trail = begun(checkout) | {"base": "", "since": since, "until": time.time() - ahead}
    assert subjects(work.read(trail, ahead)) == ["At once"]


def test_an_ended_task_shows_more_uncommitted_files_than_its_trail_names(worktree, monkeypatch):
    monkeypatch.setattr(work, "LISTED", 2)
    trail = begun(worktree)
    for name in "abc":
        (worktree / name).write_text(name)
    assert work.read(work.read(trail | {"until": time.time()})["trail"])["file_count"] == 3
