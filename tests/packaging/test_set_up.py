"""scripts/maiterm, on a miniature clone whose maiterm prints what it was given."""

import hashlib
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MAIN = """
import json, os, sys
def main():
    print(json.dumps({"arguments": sys.argv[1:], "folder": os.getcwd(), "environment": dict(os.environ)}))
"""


class Clone:
    """With a PATH of its own, on which `uv` only notes that it was called."""

    def __init__(self, base):
        self.base, self.root, self.programs = base, base / "my clone", base / "bin"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        files = {"maiterm/__init__.py": "", "maiterm/cli/main.py": MAIN, "requirements/base.txt": ""}
        for name, text in files.items():
            (self.root / name).parent.mkdir(exist_ok=True, parents=True)
            (self.root / name).write_text(text)
        self.programs.mkdir()
        for name in ("cat", "cmp", "dirname", "readlink", "sleep"):
            (self.programs / name).symlink_to(shutil.which(name))
        (self.programs / "python3").symlink_to(Path(sys.executable).resolve())
        self.fake("tmux")
        self.fake("uv")

    def fake(self, name, then=""):
        (self.programs / name).write_text(f'#!/bin/sh\necho "$*" >> {self.base}/{name}.calls\necho noise\n{then}\n')
        (self.programs / name).chmod(0o755)

    def calls(self, name):
        log = self.base / f"{name}.calls"
        return log.read_text().splitlines() if log.exists() else []

    def start(self, *arguments, script=None, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, **variables):
        return subprocess.Popen(
            [script or self.root / "scripts/maiterm", *arguments],
            cwd=self.base,
            env={"PATH": str(self.programs), **variables},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def hold_installer(self):
        """Start a set-up, and return it once it is in the middle of installing."""
        self.fake("uv", f"until [ -e {self.base}/go ]; do sleep 0.02; done")
        process, deadline = self.start(), time.monotonic() + 60
        while not self.calls("uv"):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return process


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path.resolve())


@pytest.fixture
def no_tmux(clone):
    (clone.programs / "tmux").unlink()
    clone.fake("apt-get")
    clone.fake("sudo", '[ "$1" = -n ] && shift; exec "$@"')


def test_the_callers_arguments_folder_and_environment_arrive_unchanged_and_steer_nothing(clone):
    (clone.base / "json.py").write_text("raise SystemExit('shadowed')")
    (clone.base / "link").symlink_to(clone.root / "scripts/maiterm")
    variables = {"PYTHONPATH": str(clone.base), "PYTHONHOME": "/gone", "VIRTUAL_ENV": "/gone", "python": "mine"}
    variables |= {"CDPATH": "/", "LC_ALL": "C", "PWD": str(clone.base)}
    for _ in ("sets up", "is up to date"):
        seen = json.loads(clone.run("run", "--", "two words", "", script="./link", **variables).stdout)
        assert (seen["arguments"], seen["folder"]) == (["run", "--", "two words", ""], str(clone.base))
        of_the_shell = ("SHLVL", "_", "__CF_USER_TEXT_ENCODING")
        environment = {name: value for name, value in seen["environment"].items() if name not in of_the_shell}
        assert environment == variables | {"PATH": str(clone.programs)}


def test_it_sets_up_once_and_again_when_the_lock_changes_or_the_clone_moves(clone):
    assert "Setting up" in clone.run().stderr
    assert clone.run().stderr == ""
    (clone.root / "requirements/base.txt").write_text("# changed\n")
    assert "Setting up" in clone.run().stderr
    clone.root = clone.root.rename(clone.base / "moved")
    assert json.loads(clone.run("hello").stdout)["arguments"] == ["hello"]
    assert len(clone.calls("uv")) == 3
    assert subprocess.run([clone.root / ".venv/bin/maiterm"], stdout=subprocess.DEVNULL).returncode == 0


def test_two_that_start_at_once_set_up_once(clone):
    with clone.hold_installer() as first, clone.start() as second:
        assert "Waiting for another set-up" in second.stderr.readline()
        (clone.base / "go").touch()
        assert (first.wait(), second.wait()) == (0, 0)
    assert len(clone.calls("uv")) == 1


def test_an_interrupted_set_up_is_done_again_from_nothing(clone):
    with clone.hold_installer() as killed:
        (clone.root / ".venv/half-installed").touch()
        os.killpg(killed.pid, signal.SIGKILL)
    (clone.base / "go").touch()
    assert clone.run().returncode == 0
    assert len(clone.calls("uv")) == 2
    assert not (clone.root / ".venv/half-installed").exists()


def test_an_old_python_is_named_as_the_problem(clone):
    (clone.programs / "python3").unlink()
    clone.fake("python3", "exit 1")
    ended = clone.run()
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "needs Python 3.11" in ended.stderr


@pytest.mark.usefixtures("no_tmux")
def test_tmux_is_installed_without_asking_only_under_ci(clone):
    unasked = clone.run("run")
    assert (unasked.returncode, clone.calls("apt-get")) == (0, [])
    assert "apt-get install -y -qq tmux" in unasked.stderr
    assert clone.run("token").stderr == ""
    assert json.loads(clone.run("run", CI="true").stdout)["arguments"] == ["run"]
    assert clone.calls("apt-get") == ["update -qq", "install -y -qq tmux"]


@pytest.mark.usefixtures("no_tmux")
@pytest.mark.parametrize(("answer", "installs"), [(b"\n", True), (b"n\n", False)])
def test_tmux_is_offered_at_a_terminal(clone, answer, installs):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    assert clone.run("run", stdin=terminal, stderr=terminal).returncode == 0
    assert bool(clone.calls("apt-get")) == installs
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.processes
def test_pip_installs_the_lock_where_there_is_no_uv_and_refuses_a_wrong_hash(clone):
    (clone.programs / "uv").unlink()
    wheel = clone.root / "tiny-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny.py", "")
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")

    def run_with(digest):
        (clone.root / "requirements/base.txt").write_text(f"--no-index\n-f ..\ntiny==1 --hash=sha256:{digest}\n")
        return clone.run(PIP_USER="1", PYTHONDONTWRITEBYTECODE="1")

    refused = run_with("0" * 64)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "DO NOT MATCH THE HASHES" in refused.stderr
    assert "Could not install" in refused.stderr
    assert run_with(hashlib.sha256(wheel.read_bytes()).hexdigest()).returncode == 0
    assert list(clone.root.glob(".venv/lib/*/site-packages/__pycache__/tiny.*.pyc"))
