import pytest

from maiterm.common.errors import Invalid
from maiterm.common.home import Home
from maiterm.host.terminal_preferences import FILE_NAME, TerminalPreferences


@pytest.mark.parametrize(
    ("given", "stored", "label"),
    [("alt+S", "M-s", "Alt-s"), ("f6", "F6", "F6"), ("S-C-F2", "C-S-F2", "Ctrl-Shift-F2"), ("None", "none", "")],
)
def test_a_key_may_be_spelt_as_people_do(given, stored, label):
    preferences = TerminalPreferences().changed(panel_key=given)
    assert (preferences.panel_key, preferences.label("panel")) == (stored, label)


@pytest.mark.parametrize("key", ["t", "Shift-t", "Enter", "C-m", "Ctrl-Z", "", "F5 ; kill-server", "Shift-F5"])
def test_a_key_that_the_agent_or_another_action_needs_is_refused(key):
    with pytest.raises(Invalid):
        TerminalPreferences().changed(panel_key=key)


@pytest.mark.parametrize("content", ["", "7", '{"panel_key": "x"}', '{"panel_width": "wide"}'])
def test_a_damaged_file_leaves_the_defaults(tmp_path, content):
    defaults = TerminalPreferences.load(Home(tmp_path))
    (tmp_path / FILE_NAME).write_text(content)
    assert TerminalPreferences.load(Home(tmp_path)) == defaults


@pytest.mark.parametrize(("platform", "label"), [("linux", "Ctrl-F5"), ("darwin", "Shift-F6")])
def test_no_default_key_is_one_that_the_system_keeps(tmp_path, monkeypatch, platform, label):
    monkeypatch.setattr("sys.platform", platform)
    assert TerminalPreferences.load(Home(tmp_path)).label("paste") == label
