import sys

import pytest

from maiterm.cli.main import main


@pytest.fixture
def failure(tmp_path, monkeypatch, capsys):
    """Runs a command that must fail, on an empty data folder, and returns all that it said on standard error."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MAITERM_HOME", str(tmp_path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["maiterm", *arguments])
        with pytest.raises(SystemExit, match="1"):
            main()
        return capsys.readouterr().err

    return run
