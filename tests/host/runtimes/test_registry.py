import os
import re
from pathlib import Path

import pytest

from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host.runtimes import registry
from maiterm.host.runtimes.base import Box
from maiterm.host.runtimes.registry import find_runtime, runtime_names
from maiterm.host.runtimes.screen import Screen

GUIDE = Path(__file__).parents[3] / "docs" / "how-to" / "add-a-runtime.md"
MENDED = "from maiterm.host.runtimes.claude import Claude\nclass Mine(Claude):\n    name = {!r}\n    label = {!r}\n"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def add(home, name, source):
    path = home.folder("runtimes") / f"{name}.py"
    path.write_text(source)
    return path


def test_an_unknown_name_lists_the_known_ones(home):
    with pytest.raises(Refused, match=r"no runtime named 'clod'. Choose from: claude, codex, gemini, opencode, demo"):
        find_runtime(home, "clod")


def test_the_examples_in_the_guide_load_and_read_a_screen(home):
    for name, source in re.findall(r"```python\n# runtimes/(\w+)\.py\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        add(home, name, source)
    rule = "─" * 20
    assert find_runtime(home, "acme").read(Screen(f"{rule}\n> \n{rule}", 2, 1, True, "")).box is Box.EMPTY
    assert find_runtime(home, "work").program == "claude-work"


def test_a_file_replaces_a_built_in_runtime_and_an_edit_needs_no_restart(home):
    add(home, "claude", MENDED.format("claude", "First"))
    assert find_runtime(home, "claude").label == "First"
    os.utime(add(home, "claude", MENDED.format("claude", "Later")), (1000, 1000))
    assert find_runtime(home, "claude").label == "Later"


def test_an_installed_package_adds_a_runtime(home, tmp_path, monkeypatch, request):
    (tmp_path / "packaged_runtime.py").write_text(MENDED.format("packaged", "Packaged"))
    (about := tmp_path / "packaged-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: packaged\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[maiterm.runtimes]\npackaged = packaged_runtime:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._from_packages.cache_clear()
    request.addfinalizer(registry._from_packages.cache_clear)
    assert find_runtime(home, "packaged").label == "Packaged"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def (", "invalid syntax"),
        ("import no_such_module", "no_such_module"),
        ("", "exactly one subclass of Runtime"),
        ("from maiterm.host.runtimes.base import Runtime\nclass Half(Runtime): pass", "abstract method"),
        (MENDED.format("other", ""), "name = 'other'"),
    ],
)
def test_a_broken_runtime_says_why_and_breaks_no_other(home, source, cause):
    add(home, "mine", source)
    with pytest.raises(Refused, match=f"mine cannot be loaded: .*{cause}"):
        find_runtime(home, "mine")
    assert "mine" in runtime_names(home)
    assert find_runtime(home, "codex").label == "Codex"
