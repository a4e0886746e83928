import json
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

from maiterm.common.errors import Refused

ID = "9ccec424-c4ba-486d-9c1b-a147db691a84"
REAL = ["claude", "codex", "gemini", "opencode"]


@pytest.mark.parametrize(
    ("given", "kept", "session_id"),
    [
        ("claude --model opus 'fix the build'", "--model opus", ""),
        ("claude --verbose continue", "--verbose", ""),
        ("claude hello --add-dir a b --model=opus", "--add-dir a b --model=opus", ""),
        ("claude --append-system-prompt '-be brief' -- '--not a flag'", "--append-system-prompt '-be brief'", ""),
        (f"claude -r {ID} -w tree 'go on'", "", ID),
        (f"claude --resume={ID} --fork-session", "", ""),
        (f"claude --session-id {ID} -c", "", ""),
        ("claude --resume 'a search term'", "", ""),
        ("claude --newer value --newest 'fix the build'", "--newer value --newest", ""),
        ("codex -c a=1 -mbig --search hello -i shot.png", "-c a=1 -mbig --search", ""),
        (f"codex -m big resume {ID} 'go on'", "-m big", ID),
        (f"codex fork {ID}", "", ""),
        ("codex resume --last hello", "", ""),
        ("gemini -y -i hello -m pro", "-y -m pro", ""),
        (f"gemini --resume {ID} hello", "", ID),
        ("gemini --resume latest", "", ""),
        ("opencode app --prompt hello -s ses_1a -m a/b", "app -m a/b", "ses_1a"),
        ("opencode -s ses_1a --fork", "", ""),
        (f"demo --quiet hello --resume {ID}", "--quiet", ID),
    ],
)
def test_a_restart_keeps_the_flags_and_never_the_first_prompt(runtime, given, kept, session_id):
    name, *arguments = shlex.split(given)
    split = runtime(name).split_arguments(arguments)
    assert (list(split.flags), split.session_id) == (shlex.split(kept), session_id)


@pytest.mark.parametrize("name", [*REAL, "demo"])
@pytest.mark.parametrize("text", ["", "--help", "../../x", "*", f"{ID}\n", f"{ID}; touch x", "ses_"])
def test_only_a_session_id_is_a_session_id(runtime, name, text):
    assert not runtime(name).valid_session(text)


@pytest.mark.parametrize("name", [*REAL, "demo"])
def test_the_token_is_in_no_argument_and_no_file(command, name, tmp_path):
    built = command(name)
    written = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert "the-secret-token" not in "".join([*built.argv, *built.environment.values(), *written])


@pytest.mark.parametrize("name", REAL)
def test_all_that_is_left_beside_the_users_configuration_is_listed(command, runtime, environment, name):
    assert runtime(name).installed_files(environment) == []
    command(name)
    listed = runtime(name).installed_files(environment)
    left = [path for path in Path(environment["HOME"]).rglob("*") if path.is_file()]
    assert bool(left) == (name == "gemini")
    assert all(any(path.is_relative_to(ours) for ours in listed) for path in left)


@pytest.mark.parametrize("name", REAL)
def test_a_missing_program_says_how_to_install_it(runtime, name, tmp_path):
    with pytest.raises(Refused, match=f"no `{name}` on PATH. Install it with: npm"):
        runtime(name).find({"PATH": str(tmp_path)})


def test_claude_gets_the_users_arguments_as_they_were_given(command):
    given = ["--settings", '{"hooks": {}}', "--mcp-config", "theirs.json", "--", "hello"]
    argv = command("claude", *given).argv
    assert argv[-len(given) :] == given
    assert argv.count("--settings") == 1


def test_claude_is_given_no_paste_that_it_would_wrap_or_attach(runtime):
    text = "first\n\n" + "😀" * 900 + "\n/tmp/shot.PNG\n  last"
    pieces = runtime("claude").pastes(text)
    assert "".join(pieces) == text
    assert all(len(piece.encode("utf-16-le")) // 2 < 800 and "\n" not in piece[:-1] for piece in pieces)
    assert not any(".PNG" in piece for piece in pieces)


@pytest.mark.parametrize("option", ["hooks.Stop=[{{hooks=[{}]}}]", "hooks={{Stop=[{{hooks=[{}]}}]}}"])
def test_codex_keeps_a_hook_that_the_user_passed(command, option):
    argv = command("codex", "-c", "model=big", "-c", option.format('{type="command",command="say \\"é\\""}')).argv
    last = [word for word in argv if word.startswith("hooks.Stop=")][-1]
    commands = [group["hooks"][0]["command"] for group in tomllib.loads(last)["hooks"]["Stop"]]
    assert commands == ["'/my python' hook.py", 'say "é"']
    assert "model=big" in argv


def test_codex_gets_all_options_after_the_verb(command):
    argv = command("codex", "-m", "big", "--no-daemon", "resume", ID, "go on").argv
    assert (argv[:5], argv[-2:]) == (["codex", "resume", "-m", "big", "--no-daemon"], [ID, "go on"])
    assert argv.count("--no-daemon") == 1


def test_gemini_is_given_no_mention_inside_a_word(runtime):
    assert runtime("gemini").pastes("see@.env and @mine") == [r"see\@.env and @mine"]


def test_gemini_stays_connected_when_the_user_names_their_extensions(command):
    assert command("gemini", "-e", "theirs").argv == ["gemini", "-e", "maiterm", "-e", "theirs"]


def test_geminis_hooks_run_only_for_the_agent_of_a_tab(command, environment, tmp_path):
    in_tab = command("gemini").environment
    Path(in_tab["MAITERM_TAB_GEMINI_HOOK"]).write_text('echo ran "$@"')
    hooks = json.loads(Path(environment["HOME"], ".gemini/extensions/maiterm/hooks/hooks.json").read_text())["hooks"]

    def run(variables):
        hook = hooks["Notification"][0]["hooks"][0]["command"]
        return subprocess.run(["/bin/sh", "-c", hook], env=variables, capture_output=True, text=True, check=True).stdout

    assert run(in_tab) == "ran --interlock\n"
    assert run({}) == ""
    assert run(in_tab | {"GEMINI_CLI_IN_SHELL": "1"}) == ""


def test_a_configuration_folder_that_cannot_be_written_is_named(command, environment):
    Path(environment["HOME"], ".gemini").write_text("a file")
    with pytest.raises(Refused, match=r"Cannot write .*\.gemini/extensions"):
        command("gemini")


def test_opencode_keeps_the_users_inline_configuration(command, environment):
    environment["OPENCODE_CONFIG_CONTENT"] = json.dumps({"model": "a/b", "plugin": ["theirs"], "mcp": {"docs": {}}})
    config = json.loads(command("opencode").environment["OPENCODE_CONFIG_CONTENT"])
    assert (config["model"], config["plugin"][0], list(config["mcp"])) == ("a/b", "theirs", ["docs", "maiterm"])


def test_opencode_gets_our_plugin_once_from_an_environment_that_has_been_through_a_launch(command, environment):
    first = command("opencode").environment
    environment.update(first)
    assert command("opencode").environment == first


@pytest.mark.parametrize("content", ["{ // a comment\n}", "[1]"])
def test_opencode_refuses_inline_configuration_that_it_would_lose(command, environment, content):
    environment["OPENCODE_CONFIG_CONTENT"] = content
    with pytest.raises(Refused, match="cannot add to OPENCODE_CONFIG_CONTENT"):
        command("opencode")
