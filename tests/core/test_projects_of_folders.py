import os
import shutil
import subprocess

import pytest

from maiterm.common.errors import Invalid
from maiterm.core.models import Project
from maiterm.host import repository


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def make(folder, kind="committed"):
    folder.mkdir(exist_ok=True)
    if kind != "plain":
        git(folder, "init")
    if kind == "committed":
        git(folder, "commit", "--allow-empty", "-m", "Begin")
    elif kind == "plain" and not repository.locate(folder)["identity"]:
        pytest.skip("This file system keeps no time of birth.")
    return folder


@pytest.fixture
def project_in(host_end):
    def project_in(folder, describe=repository.locate):
        return Project.objects.get(pk=host_end.request("tab.open", **describe(folder))["project"])

    return project_in


@pytest.mark.parametrize("kind", ["committed", "empty", "plain"])
@pytest.mark.parametrize("newcomer_first", [True, False])
def test_a_project_follows_a_rename_and_a_newcomer_gets_its_own(project_in, tmp_path, kind, newcomer_first):
    old, new = make(tmp_path / "pears", kind), tmp_path / "quinces"
    project = project_in(old)
    old.rename(new)
    make(old, kind)
    for _ in range(2):
        found = {folder: project_in(folder) for folder in ([old, new] if newcomer_first else [new, old])}
        assert found[new] == project != found[old]
    assert Project.objects.count() == 2


def test_a_copy_is_another_project_but_a_move_by_copying_is_not(project_in, tmp_path):
    original = make(tmp_path / "pears")
    project = project_in(original)
    assert project_in(shutil.copytree(original, tmp_path / "copy")) != project
    moved = shutil.copytree(original, tmp_path / "other disk")
    shutil.rmtree(original)
    assert project_in(moved) == project


def test_a_folder_keeps_its_project_when_it_becomes_a_repository(project_in, tmp_path):
    project = project_in(make(tmp_path / "pears", "plain"))
    assert project_in(make(tmp_path / "pears")) == project


def test_a_fresh_clone_of_the_same_remote_keeps_the_project(project_in, tmp_path):
    origin, clone = make(tmp_path / "origin"), tmp_path / "pears"
    git(tmp_path, "clone", origin, clone)
    project = project_in(clone)
    shutil.rmtree(clone)
    git(tmp_path, "clone", origin, clone)
    assert project_in(clone) == project


def test_a_project_known_by_its_path_alone_is_kept_and_then_follows(project_in, tmp_path):
    folder = make(tmp_path / "pears")
    project = project_in(folder, repository.describe)
    assert project_in(folder) == project == project_in(folder, repository.describe)
    assert project_in(folder.rename(tmp_path / "quinces")) == project


def test_a_damaged_mark_is_made_again(project_in, tmp_path):
    project = project_in(make(folder := make(tmp_path / "pears", "plain")))
    (folder / ".git" / repository.IDENTITY_FILE).write_bytes(b"\xff\x00")
    assert project_in(folder) == project


@pytest.mark.parametrize("bare", ["pears/.bare", "pears/.git", "pears.git"])
def test_worktrees_of_a_bare_repository_are_named_for_it(project_in, tmp_path, bare):
    git(tmp_path, "clone", "--bare", make(tmp_path / "origin"), bare)
    for name in ("one", "two"):
        git(tmp_path / bare, "worktree", "add", "-b", name, tmp_path / name)
    assert project_in(tmp_path / "one") == project_in(tmp_path / "two")
    assert Project.objects.get().name == "pears"


def test_a_folder_whose_name_is_not_utf8_is_refused_by_name(tmp_path):
    with pytest.raises(Invalid, match=r"caf\\xe9 is not UTF-8"):
        repository.locate(tmp_path / os.fsdecode(b"caf\xe9"))
