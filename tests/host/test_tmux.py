import pytest

from maiterm.host import tmux


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(tmux, "_USUAL_FOLDERS", ())
    return tmp_path


def test_a_missing_tmux_says_how_to_get_it(programs):
    with pytest.raises(tmux.TmuxFailed, match="apt install tmux"):
        tmux.check_tmux()


def test_a_tmux_that_is_too_old_says_which_is_needed(programs):
    (programs / "tmux").write_text("#!/bin/sh\necho tmux 3.0a\n")
    (programs / "tmux").chmod(0o700)
    with pytest.raises(tmux.TmuxFailed, match=r"3\.0a is too old\. Install tmux 3\.2"):
        tmux.check_tmux()
