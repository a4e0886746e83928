import subprocess

import pytest

from maiterm.host import repository


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_worktrees_and_subfolders_share_one_repository(tmp_path):
    main, other = tmp_path.resolve() / "main", tmp_path.resolve() / "other"
    (main / "docs").mkdir(parents=True)
    git(main, "init", "-b", "trunk")
    git(main, "commit", "--allow-empty", "-m", "Begin")
    git(main, "remote", "add", "origin", "https://me:hunter2@example.invalid/orchard.git")
    git(main, "worktree", "add", "-b", "fix", str(other))
    shared = {"repository": str(main), "remote": "https://example.invalid/orchard.git"}
    assert repository.describe(main / "docs") == shared | {"folder": str(main / "docs"), "branch": "trunk"}
    assert repository.describe(other) == shared | {"folder": str(other), "branch": "fix"}


def test_a_plain_folder_stands_for_itself(tmp_path):
    folder = tmp_path.resolve()
    assert repository.describe(folder) == {"folder": str(folder), "repository": str(folder), "remote": "", "branch": ""}


@pytest.mark.parametrize(
    ("remote", "shown"),
    [
        ("https://token@example.invalid:8443/a.git?key=secret", "https://example.invalid:8443/a.git"),
        ("git@example.invalid:a/b.git", "git@example.invalid:a/b.git"),
    ],
)
def test_a_remote_loses_its_credentials(remote, shown):
    assert repository.without_credentials(remote) == shown
