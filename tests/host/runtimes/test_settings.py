"""The user's own proxy lists and key bindings."""

from pathlib import Path

import pytest

from maiterm.common.errors import Refused
from maiterm.host.proxies import exemption

CTRL_ENTER, CTRL_S, ALT_ENTER = "\x1b[13;5u", "\x1b[115;5u", "\x1b[13;3u"
CLAUDE, CODEX = ".claude/keybindings.json", ".codex/config.toml"
GEMINI, OPENCODE = ".gemini/keybindings.json", ".config/opencode/tui.jsonc"


def chat(**bindings):
    return {"bindings": [{"context": "Chat", "bindings": bindings}]}


@pytest.mark.parametrize(
    ("name", "file", "content", "sent"),
    [
        ("claude", CLAUDE, chat(**{"enter": "chat:newline", "Ctrl+S": "chat:submit"}), CTRL_S),
        ("claude", CLAUDE, chat(**{"return": None, "meta+enter": "chat:submit"}), ALT_ENTER),
        ("claude", CLAUDE, chat(**{"ctrl+s": "chat:submit"}), "\r"),
        ("claude", CLAUDE, {"bindings": 5}, "\r"),
        ("codex", CODEX, '[tui.keymap.composer]\nsubmit = ["ctrl-x ctrl-s", "ctrl-enter"]', CTRL_ENTER),
        ("codex", CODEX, 'tui.keymap.global.submit = "f5"', "\x1b[15~"),
        ("codex", CODEX, "not TOML", "\r"),
        (
            "gemini",
            GEMINI,
            '[// mine\n{"command": "input.newline", "key": "enter"}, {"command": "input.submit", "keys": ["ctrl+s"]},]',
            CTRL_S,
        ),
        ("gemini", GEMINI, {"command": 1}, "\r"),
        ("opencode", OPENCODE, {"keybinds": {"input_submit": "ctrl+return,ctrl+s"}}, CTRL_S),
        ("opencode", OPENCODE, {"keybinds": {"input_newline": "return", "prompt_submit": [{"key": "ctrl+s"}]}}, CTRL_S),
    ],
)
def test_the_users_own_key_submits(runtime, launch, users_file, name, file, content, sent):
    users_file(file, content)
    assert runtime(name).submit_keys(launch(name)) == sent


@pytest.mark.parametrize("option", ['tui.keymap.composer.submit="ctrl-s"', "tui.keymap.composer.submit=ctrl-s"])
def test_codex_takes_its_key_from_an_option_or_a_profile_too(runtime, launch, users_file, option):
    users_file(".codex/night.config.toml", 'tui.keymap.composer.submit = "alt-enter"')
    assert runtime("codex").submit_keys(launch("codex", "-p", "night")) == ALT_ENTER
    assert runtime("codex").submit_keys(launch("codex", "-p", "night", "-c", option)) == CTRL_S


@pytest.mark.parametrize(
    ("name", "file", "content"),
    [
        ("claude", CLAUDE, chat(enter="chat:newline")),
        ("claude", CLAUDE, chat(**{"enter": None, "ctrl+x ctrl+s": "chat:submit"})),
        ("codex", CODEX, "tui.keymap.composer.submit = []"),
        ("gemini", GEMINI, [{"command": "-input.submit", "key": "enter"}]),
        ("opencode", OPENCODE, {"keybinds": {"input_submit": "<leader>s"}}),
    ],
)
def test_bindings_with_no_key_to_submit_are_refused_by_name(runtime, launch, users_file, name, file, content):
    path = users_file(file, content)
    with pytest.raises(Refused, match=f"submit in {path}"):
        runtime(name).submit_keys(launch(name))


@pytest.mark.parametrize(
    ("theirs", "upper", "lower"),
    [
        ({}, "127.0.0.1:1", "127.0.0.1:1"),
        ({"no_proxy": "a, .b"}, "a,.b,127.0.0.1:1", "a,.b,127.0.0.1:1"),
        ({"NO_PROXY": "a", "no_proxy": "b"}, "a,127.0.0.1:1", "b,127.0.0.1:1"),
        ({"NO_PROXY": "*"}, "*", "*"),
        ({"NO_PROXY": "127.0.0.1:1"}, "127.0.0.1:1", "127.0.0.1:1"),
    ],
)
def test_our_address_is_added_to_the_users_exemptions(runtime, launch, environment, theirs, upper, lower):
    environment |= theirs
    assert exemption(runtime("claude"), launch("claude")) == {"NO_PROXY": upper, "no_proxy": lower}


@pytest.mark.parametrize(
    ("name", "file", "content"),
    [
        ("claude", ".claude/settings.json", {"env": {"NO_PROXY": "intranet"}}),
        ("codex", ".codex/.env", "no_proxy=intranet"),
        ("gemini", ".gemini/.env", 'export NO_PROXY="intranet" # ours'),
    ],
)
def test_a_list_in_the_clis_own_settings_is_not_hidden_by_ours(runtime, launch, users_file, name, file, content):
    users_file(file, content)
    assert all(value.startswith("intranet,127.0.0.1") for value in exemption(runtime(name), launch(name)).values())


@pytest.mark.parametrize(
    ("name", "file", "content"),
    [("claude", ".claude/settings.json", '{"env": {"no_proxy": "%s"}}'), ("codex", ".codex/.env", "NO_PROXY=%s")],
)
def test_a_list_that_overrules_ours_must_hold_our_host(runtime, launch, users_file, name, file, content):
    path = users_file(file, content % "intranet")
    with pytest.raises(Refused, match=f"{path}.*Add 127.0.0.1"):
        exemption(runtime(name), launch(name))
    users_file(file, content % "intranet,127.0.0.1")
    assert exemption(runtime(name), launch(name))


def test_paths_among_the_flags_still_hold_in_the_sessions_folder(command, users_file, environment, tmp_path):
    first, settings = Path(environment["HOME"]), users_file("mine.json", {})
    assert f"--settings={settings}" in command("claude", "--settings", "mine.json", first_folder=first).argv
    codex = command("codex", "--cd", "shed", first_folder=first).argv
    assert "shed" not in codex
    assert codex[codex.index("-C") + 1] == str(tmp_path)
    assert "shed" not in command("opencode", "shed", first_folder=first).argv
