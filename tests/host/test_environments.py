import pwd
from pathlib import Path

import pytest

from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host import environments, login
from maiterm.host.records import Record
from maiterm.host.runtimes.demo.runtime import Demo
from maiterm.host.tabs import Tab

OURS = Path("/data/host/tmux.sock")


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.setattr(login, "_reading", None)
    return tmp_path / ".profile"


@pytest.fixture
def rebooted(tmp_path, monkeypatch):
    """A tab that was launched with a key, as a new host finds it."""
    monkeypatch.setattr(Demo, "credential_variables", ("MODEL_KEY", "OTHER_ACCOUNT"))
    record = Record(4, "token", "demo", "agent", "/work")
    environments.note_in(record, {"PATH": "/launch/bin", "MODEL_KEY": "old secret", "EDITOR": "ed"}, Demo())
    assert "old secret" not in repr(record)
    return Tab(Home(tmp_path), "abc", record)


def test_a_nested_run_does_not_inherit_its_parents_identity():
    parent = {"MAITERM_TAB_TOKEN": "t", "MAITERM_TAB_DIR": "d", "KEY": "k"}
    assert environments.from_caller(parent, tmux_socket=OURS) == {"KEY": "k"}


def test_the_users_own_tmux_is_named_and_ours_never_is():
    theirs = {"TMUX": "/tmp/tmux-1/default,9,0", "TMUX_PANE": "%3"}
    assert environments.from_caller(theirs, tmux_socket=OURS) == theirs
    assert environments.from_caller(theirs | {"TMUX": f"{OURS},9,0"}, tmux_socket=OURS) == {}


async def test_after_a_reboot_the_login_shell_supplies_only_what_the_launch_had(profile, rebooted):
    profile.write_text("echo Welcome; export MODEL_KEY='new\nsecret' OTHER_ACCOUNT=work PATH=/login/bin\n")
    assert await environments.for_restart(rebooted) == {"MODEL_KEY": "new\nsecret", "PATH": "/launch/bin"}


async def test_a_restart_says_which_credential_is_gone(profile, rebooted):
    with pytest.raises(Refused, match="started with MODEL_KEY, which your login shell does not set"):
        await environments.for_restart(rebooted)


async def test_a_profile_that_takes_over_an_interactive_shell_is_still_read(profile):
    profile.write_text("export EDITOR=vi; case $- in *i*) exec true;; esac\n")
    assert (await login.login_environment())["EDITOR"] == "vi"


async def test_a_broken_shell_leaves_the_hosts_own_environment_without_its_secrets(profile, monkeypatch):
    monkeypatch.setenv("SHELL", str(profile.with_name("no-such-shell")))
    monkeypatch.setenv("MODEL_KEY", "secret")
    found = await login.login_environment()
    assert "PATH" in found
    assert "MODEL_KEY" not in found


async def test_a_user_with_no_account_entry_has_a_login_environment(profile, monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    profile.write_text("export EDITOR=ed\n")
    assert (await login.login_environment())["EDITOR"] == "ed"
