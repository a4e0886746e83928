import subprocess

import pytest

from maiterm.common import worktree_names
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host.git import running, worktrees
from tests.support.repositories import checkout_state, commit, git, repository


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "data")


@pytest.fixture
def checkout(tmp_path):
    return repository(tmp_path.resolve() / "an orchard", {"README.md": "Pears.\n", ".gitignore": "*.log\n"})


@pytest.fixture
def worktree(home, checkout):
    return worktrees.ensure(home, checkout, "7-prune", "HEAD")


def test_one_is_made_without_a_trace_in_the_users_checkout_and_runs_no_hook(home, checkout):
    (checkout / ".git/hooks/post-checkout").write_text("#!/bin/sh\nexit 1\n")
    (checkout / ".git/hooks/post-checkout").chmod(0o755)
    (checkout / "README.md").write_text("Edited.\n")
    before = checkout_state(checkout)
    path = worktrees.ensure(home, checkout, "7-prune", "HEAD")
    assert (checkout_state(checkout), (path / "README.md").read_text()) == (before, "Pears.\n")
    assert git(checkout, "status", "--porcelain") == "M README.md"
    assert worktrees.checkout_of(path) == checkout
    assert worktrees.ensure(home, checkout, "7-prune", "HEAD") == path


def untracked(path):
    git(path, "config", "status.showUntrackedFiles", "no")
    (path / "new.txt").write_text("x")


def detached_commit(path):
    git(path, "checkout", "-q", "--detach")
    commit(path, {"new.txt": "x"})


def left_behind_on_its_branch(path):
    commit(path, {"new.txt": "x"})
    git(path, "checkout", "-q", "--detach", "main")


@pytest.mark.parametrize(
    ("work", "holds"),
    [
        (untracked, "1 changed or untracked file"),
        (lambda path: (path / "README.md").unlink(), "1 changed or untracked file"),
        (lambda path: commit(path, {"new.txt": "x"}), "1 commit on no other branch"),
        (detached_commit, "1 commit on no other branch"),
        (left_behind_on_its_branch, "1 commit on no other branch"),
    ],
)
def test_one_that_holds_work_stays_and_is_listed(home, worktree, work, holds):
    work(worktree)
    assert not worktrees.remove_if_safe(worktree)
    assert [(each.path, each.holds) for each in worktrees.listed(home)] == [(str(worktree), holds)]


def test_one_whose_commits_another_branch_has_goes_with_its_branch(home, checkout, worktree):
    git(checkout, "branch", "kept", commit(worktree, {"new.txt": "x"}))
    (worktree / "ignored.log").write_text("x")
    worktrees.set_locked(worktree, "in use")
    assert not worktrees.remove_if_safe(worktree)
    worktrees.set_locked(worktree, "")
    assert worktrees.remove_if_safe(worktree)
    assert (worktrees.listed(home), git(checkout, "branch", "--format=%(refname:short)").split()) == (
        [],
        ["kept", "main"],
    )


def test_each_obstacle_is_named(home, checkout, tmp_path, monkeypatch):
    git(checkout, "branch", "maiterm/7-prune")
    with pytest.raises(Refused, match="already a branch maiterm/7-prune"):
        worktrees.ensure(home, checkout, "7-prune", "HEAD")
    with pytest.raises(Refused, match="in no git repository"):
        worktrees.head_of(tmp_path)
    git(tmp_path, "init", "-q", "empty")
    with pytest.raises(Refused, match="no commit yet"):
        worktrees.head_of(tmp_path / "empty")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match="git is not installed"):
        running.check_git.__wrapped__()
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.17.1\n")
    (tmp_path / "git").chmod(0o755)
    with pytest.raises(Refused, match=r"this machine has 2\.17"):
        running.check_git.__wrapped__()


@pytest.mark.parametrize(("title", "name"), [("../--force; rm Ünï", "7-force-rm-uni"), ("日本語", "7")])
def test_a_title_gives_a_safe_name(title, name):
    assert worktree_names.name_for(7, title) == name


def test_signing_and_a_failing_hook_do_not_matter_and_a_missing_filter_is_named_and_leaves_nothing(home, checkout):
    commit(checkout, {".gitattributes": "*.bin filter=large\n", "a.bin": "x"})
    (hook := checkout / ".git/hooks/reference-transaction").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    settings = {"commit.gpgSign": "true", "filter.large.required": "true", "filter.large.smudge": "git-large-files"}
    for setting in settings.items():
        git(checkout, "config", *setting)
    with pytest.raises(Refused, match="git-large-files"):
        worktrees.ensure(home, checkout, "7-prune", "HEAD")
    git(checkout, "config", "filter.large.smudge", "tr x y")
    assert (worktrees.ensure(home, checkout, "7-prune", "HEAD") / "a.bin").read_text() == "y"


def test_one_whose_making_was_killed_is_given_to_nobody(home, checkout):
    commit(checkout, {".gitattributes": "*.bin filter=large\n", "a.bin": "x", "z.txt": "Last"})
    git(checkout, "config", "filter.large.smudge", "kill -KILL 0")  # git has a process group of its own
    with pytest.raises(running.GitFailed):
        worktrees.ensure(home, checkout, "7-prune", "HEAD")
    git(checkout, "config", "filter.large.smudge", "cat")
    with pytest.raises(running.GitFailed, match="has not finished making") as refusal:
        worktrees.ensure(home, checkout, "7-prune", "HEAD")
    subprocess.run(refusal.value.message.partition("run: ")[2], shell=True, cwd=checkout, check=True)
    path = worktrees.ensure(home, checkout, "7-prune", "HEAD")
    assert (git(path, "status", "--porcelain"), (path / "z.txt").read_text()) == ("", "Last")


def test_work_in_a_submodule_keeps_it(home, checkout, tmp_path):
    local = ("-c", "protocol.file.allow=always", "submodule")
    git(checkout, *local, "add", repository(tmp_path / "shed"), "shed")
    git(checkout, "config", "submodule.shed.ignore", "all")
    git(checkout, "commit", "-qm", "Add the shed")
    path = worktrees.ensure(home, checkout, "7-prune", "HEAD")
    git(path, *local, "update", "--init")
    (path / "shed/rake.txt").write_text("x")
    assert (worktrees.remove_if_safe(path), worktrees.describe(path).changed) == (False, 1)
