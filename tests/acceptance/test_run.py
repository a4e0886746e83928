"""`maiterm run`, `attach` and `connect`, from a human's terminal."""

import json
import os
import shlex
from contextlib import suppress

import psutil
import pytest

from tests.support.installation import Installation, is_running, wait_for
from tests.support.wire import on_a_wire

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def maiterm(tmp_path_factory):
    """Its data folder's path is longer than a socket's may be."""
    root = tmp_path_factory.mktemp("maiterm")
    with Installation(root, home=root / ("deep " * 25) / "data") as installation:
        installation.add_shell_runtime()
        yield installation


def test_colour_bell_title_and_clipboard_reach_the_terminal(maiterm):
    shows = r"\033[38;2;1;2;3mcolour\033[0m \033]2;My title\033\\ \033]52;c;Y29waWVk\033\\"
    with on_a_wire(maiterm, f"stty size; read go; printf '{shows}'; read go; printf '\\a'; read go") as wire:
        wire.expect(b" 100")
        wire.expect(b"F5")
        wire.send(b"\r")
        for expected in (b"38;2;1;2;3m", b"My title", b"Y29waWVk"):
            wire.expect(expected)
        wire.seen = b""
        wire.send(b"\r")
        wire.expect(b"\a")


def test_every_key_and_the_mouse_reach_the_agent(maiterm):
    heard = maiterm.root / "keys"
    script = f"stty raw -echo; printf '\\033[?1000h\\033[?1006hready'; cat > {shlex.quote(str(heard))}"
    with on_a_wire(maiterm, script) as wire:
        wire.expect(b"ready")
        ctrl_b, shift_enter, wheel, right_click = b"\x02", b"\x1b[13;2u", b"\x1b[<64;5;5M", b"\x1b[<2;5;5M"
        wire.send(ctrl_b + b"d" + shift_enter + wheel + right_click)
        expected = ctrl_b + b"d\n" + wheel + right_click
        wait_for(lambda: heard.exists() and heard.read_bytes() == expected, explain=heard.read_bytes)


@pytest.mark.parametrize("word", ["pears", "élan", ";x", "-x", "'x"])
def test_the_wheel_scrolls_back_and_a_key_returns_to_the_agent(maiterm, word):
    with on_a_wire(maiterm, "seq 1000 1100; echo ready; read word; echo got $word; read go") as wire:
        wire.expect(b"ready")
        wire.expect(b"F5")
        wire.seen = b""
        wire.send(b"\x1b[<64;5;5M" * 8)
        wire.expect(b"1060")
        wire.send(f"{word}\r".encode())
        wire.expect(f"got {word}".encode())


def test_the_shell_gets_the_agents_last_output_and_exit_status(maiterm):
    terminal = maiterm.terminal()
    terminal.enter("maiterm run shell -- 'echo ready$((1+1)); read go; echo last $go; exit 7'; echo status $?")
    terminal.wait_for_screen("ready2")
    terminal.enter("words")
    terminal.wait_for_screen("status 7")
    assert "last words" in terminal.screen()
    assert "detached" not in terminal.screen()


def test_a_mistyped_flag_shows_the_agents_complaint_and_leaves_no_tab(maiterm):
    terminal = maiterm.terminal()
    terminal.enter("maiterm run demo --name typo -- --slow-start; echo status $?")
    terminal.wait_for_screen("status 2")
    assert "expected one argument" in terminal.screen()
    assert not [row for row in maiterm.rows("tabs/") if row["name"] == "typo" and row["state"] != "closed"]


def test_the_agent_has_the_callers_folder_umask_and_environment_and_the_users_own_tmux(maiterm):
    terminal = maiterm.terminal(TMUX="/users/own,1,0", TMUX_PANE="%9", FRUIT="pear")
    terminal.enter("umask 027; maiterm run shell -- 'echo $FRUIT $TMUX $TMUX_PANE $(umask) $(basename $(pwd))'")
    terminal.wait_for_screen("pear /users/own,1,0 %9 0027 orchard")


def test_closing_the_terminal_or_ctrl_z_leaves_the_agent_running(maiterm):
    first = maiterm.terminal()
    first.enter("maiterm run demo --name lasting -- --quiet")
    first.wait_for_screen("/help")
    first.keys("half a thought")
    first.wait_for_screen("half a thought")
    first.keys("C-z")
    first.wait_for_screen("Stopped")
    first.enter("fg")
    first.wait_for_screen("half a thought")
    first.close()
    second = maiterm.terminal()
    second.enter("maiterm attach Lasting; echo status $?")
    second.wait_for_screen("half a thought")
    second.keys("C-u", "/quit", "Enter")
    second.wait_for_screen("status 0")


def test_attach_starts_an_exited_agent_on_its_session(maiterm):
    tab = maiterm.demo()
    tab.prompt("do:crash")
    tab.wait_until("exited")
    terminal = maiterm.terminal()
    terminal.enter(f"maiterm attach {tab.id}")
    terminal.wait_for_screen("/help")
    assert [start["source"] for start in tab.transcript.entries("start")] == ["startup", "resume"]


def test_a_reload_keeps_the_human_attached_and_a_close_says_so(maiterm):
    tab, terminal = maiterm.demo(), maiterm.terminal()
    terminal.enter(f"maiterm attach {tab.id}")
    terminal.wait_for_screen("/help")
    tab.do("reload")
    tab.wait_for(lambda: len(tab.transcript.entries("session")) == 2, "the reload")
    terminal.keys("still here")
    tab.wait_for_screen("still here")
    agent = tab.agent_pid()
    tab.do("close")
    terminal.wait_for_screen(f"Tab {tab.id} was closed.")
    assert not is_running(agent)


def test_the_callers_secrets_are_in_the_agents_memory_and_nowhere_else(maiterm):
    secret, terminal = "sk-" + os.urandom(12).hex(), maiterm.terminal()
    maiterm.stop()  # so that `run` starts the server, from the shell that has the secret
    tab = maiterm.demo(environment={"MODEL_KEY": secret})
    tab.prompt("Hello")
    tab.do("reload")
    tab.wait_for(lambda: len(tab.transcript.entries("session")) == 2, "the reload")
    terminal.enter(f"MODEL_KEY={secret} maiterm attach {tab.id}")
    terminal.wait_for_screen("/help")
    assert psutil.Process(tab.agent_pid()).environ()["MODEL_KEY"] == secret

    tmux = psutil.Process(int(maiterm.tmux("display-message", "-p", "#{pid}")))
    clients = [psutil.Process(int(pid)) for pid in maiterm.tmux("list-clients", "-F", "#{client_pid}").split()]
    ours = [psutil.Process(maiterm.server_pid), psutil.Process(maiterm.host_pid), tmux, *clients]
    assert not [process for process in ours if secret in str(process.environ())]
    command_lines = str([process.cmdline() for process in [*ours, psutil.Process(tab.agent_pid())]])
    command_lines += maiterm.tmux("list-panes", "-a", "-F", "#{pane_start_command}")
    assert secret not in command_lines + maiterm.tmux("show-environment", "-g", ";", "show-environment", "-t", tab.pane)
    assert tab.token not in command_lines
    files = [path for path in maiterm.root.rglob("*") if path.is_file()]
    assert not [path for path in files if secret.encode() in content_of(path)]


def content_of(path):
    with suppress(FileNotFoundError):
        return path.read_bytes()
    return b""


def test_an_agent_that_runs_another_does_not_hand_on_its_identity(maiterm):
    parent = maiterm.demo()
    inherited = psutil.Process(parent.agent_pid()).environ()
    assert "TMUX" not in inherited
    child = maiterm.demo(environment=inherited)
    assert psutil.Process(child.agent_pid()).environ()["MAITERM_TAB_TOKEN"] != parent.token
    assert child.token == ""
    assert maiterm.cli("connect", environment=inherited, check=False).returncode == 1
    assert child.row()["session_id"] != parent.row()["session_id"]


def test_connect_prints_settings_that_work(maiterm):
    settings = json.loads(maiterm.cli("connect").stdout)["mcpServers"]["maiterm"]
    assert settings["url"] == f"{maiterm.url}/mcp"
    tab = maiterm.connect(name="editor", project="Elsewhere")
    assert tab.mcp("createTasks", tasks=[{"title": "Prune the trees"}]).count("Prune the trees") == 1
    assert [row["title"] for row in maiterm.rows(f"projects/{tab.project}/tasks/")] == ["Prune the trees"]


@pytest.mark.parametrize(
    ("arguments", "path", "said"),
    [
        (["run", "clod", "--detach"], None, "no runtime named 'clod'"),
        (["run", "codex", "--detach"], "/nowhere", "no `codex` on PATH"),
        (["run", "demo"], None, "Add --detach"),
        (["attach"], None, "no terminal"),
    ],
)
def test_a_failure_is_one_line_and_starts_no_server(tmp_path, arguments, path, said):
    unstarted = Installation(tmp_path)
    try:
        done = unstarted.cli(*arguments, environment={"PATH": path} if path else {}, check=False)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert said in done.stderr
        assert not unstarted.home.database.exists()
    finally:
        unstarted.close()


@pytest.mark.parametrize("ending", ["crash", "close"])
def test_an_agent_that_ends_while_it_tracks_focus_does_not_take_the_others_with_it(maiterm, ending):
    bystander, terminal = maiterm.run("shell", "echo ready; read go"), maiterm.terminal()
    other_agent = bystander.agent_pid()
    tab = maiterm.run("shell", r"printf '\033[?1049h\033[?1004hready\n'; read go; kill -9 $$")
    terminal.enter(f"maiterm attach {tab.id}; echo status=$?.")
    terminal.wait_for_screen("ready")
    if ending == "crash":
        terminal.enter("last words")
        terminal.wait_for_screen("status=137.")
        assert "last words" in terminal.screen()
    else:
        tab.do("close")
        terminal.wait_for_screen("was closed")
    assert bystander.agent_pid() == other_agent
