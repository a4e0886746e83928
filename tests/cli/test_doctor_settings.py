import pytest

from maiterm.cli import checks
from maiterm.common.home import Home


@pytest.mark.parametrize(
    ("file", "content", "named"),
    [("config.toml", "tui.keymap.composer.submit = []", "composer.submit"), (".env", "NO_PROXY=intranet", "NO_PROXY")],
)
def test_doctor_names_a_setting_that_keeps_an_agent_from_starting(tmp_path, monkeypatch, file, content, named):
    (tmp_path / "codex").write_text("#!/bin/sh\necho 1.0")
    (tmp_path / "codex").chmod(0o755)
    (tmp_path / file).write_text(content)
    for name in ("PATH", "HOME", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    check = next(each for each in checks.run(Home(tmp_path / "data")) if each.name == "codex")
    assert check.state == "problem"
    assert f"{named} in {tmp_path / file}" in check.detail
