"""What differs on a Mac, staged with stand-ins so that it runs anywhere."""

import os
import resource
import shlex
import shutil

import pytest

from tests.support.installation import Installation, wait_for
from tests.support.wire import on_a_wire

pytestmark = pytest.mark.processes

_LS = """#!/bin/sh
case $1 in */Documents/*) echo "ls: $1: Operation not permitted" >&2; exit 1;; esac
exec {real} "$@"
"""


@pytest.fixture(scope="module")
def maiterm(tmp_path_factory):
    """Started with room for 256 open files, a pbcopy, and an `ls` that is kept out of Documents."""
    root = tmp_path_factory.mktemp("mac")
    (root / "bin").mkdir()
    stand_ins = {"pbcopy": f"#!/bin/sh\ncat > {root}/clipboard\n", "ls": _LS.format(real=shutil.which("ls"))}
    for name, script in stand_ins.items():
        (root / "bin" / name).write_text(script)
        (root / "bin" / name).chmod(0o755)
    installation = Installation(root, environment={"PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"})
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))
    try:
        with installation:
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
            installation.add_shell_runtime()
            yield installation
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_shift_f5_as_terminal_app_sends_it_opens_the_panel_and_does_not_reach_the_agent(maiterm):
    heard = maiterm.root / "keys"
    with on_a_wire(maiterm, f"stty raw -echo; printf ready; cat > {shlex.quote(str(heard))}") as wire:
        wire.expect(b"ready")
        wire.expect(b"F5")
        wire.send(b"a\x1b[25~")
        wait_for(lambda: "maiterm.cli.panel" in maiterm.tmux("list-panes", "-a", "-F", "#{pane_start_command}"))
        assert wait_for(heard.read_bytes) == b"a"


def test_what_the_agent_or_the_mouse_copies_reaches_pbcopy(maiterm):
    clipboard = maiterm.root / "clipboard"
    with on_a_wire(maiterm, r"echo orchard; read go; printf '\033]52;c;Y2Fmw6k=\007'; read go") as wire:
        wire.expect(b"orchard")
        wire.expect(b"F5")
        wire.send(b"\r")
        wait_for(lambda: clipboard.exists() and clipboard.read_text() == "café")
        wire.send(b"\x1b[<0;1;1M\x1b[<32;2;1M\x1b[<32;8;1M\x1b[<0;8;1m")
        wait_for(lambda: clipboard.read_text().startswith("orchard"), explain=clipboard.read_text)


def test_the_host_and_tmux_have_room_for_more_than_256_open_files(maiterm):
    tab = maiterm.run("shell", "echo limit $(ulimit -n) .; read go")
    tab.wait_for_screen(" .")
    assert int(tab.screen().split()[1]) > 1000


def test_run_and_doctor_say_what_to_do_about_a_folder_that_tmux_is_kept_out_of(maiterm):
    guarded, granted = maiterm.user_home / "Documents" / "it's #1", maiterm.user_home / "Desktop"
    for folder in (guarded, granted):
        folder.mkdir(parents=True)
    maiterm.run("shell", "read go", folder=granted)
    for command in (["run", "demo", "--detach"], ["doctor"]):
        done = maiterm.cli(*command, folder=guarded, check=False)
        assert done.returncode == 1
        assert f"read {guarded}. In System Settings" in done.stdout + done.stderr
