import plistlib

import pytest

from maiterm.cli.autostart import Launchd, Systemd
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from tests.support.service_managers import Programs


@pytest.fixture
def programs(tmp_path, monkeypatch):
    programs = Programs(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(programs.folder))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a secret")
    return programs


@pytest.fixture
def home(tmp_path, programs):
    return Home(tmp_path / 'my "data" 100%')


def test_the_unit_lets_agents_outlive_the_server_and_holds_no_secret(home):
    manager = Systemd(home)
    manager.install()

    unit = manager.file.read_text()
    assert "KillMode=process\n" in unit
    assert f'Environment="MAITERM_HOME={home.path.parent}/my \\"data\\" 100%%"\n' in unit
    assert "a secret" not in unit


@pytest.mark.parametrize("lingered", [False, True])
def test_lingering_is_turned_off_again_only_if_it_was_turned_on(home, programs, lingered):
    manager = Systemd(home)
    if lingered:
        programs.add("loginctl", f'#!/bin/sh\necho "$@" >> {programs.folder}/calls; echo Linger=yes')
    for _ in range(2):
        assert "outlives a logout" in manager.install()
    manager.remove()

    assert not manager.installed
    assert [programs.calls().count(verb) for verb in ("enable-linger", "disable-linger")] == [int(not lingered)] * 2


def test_it_says_what_to_run_when_it_may_not_linger(home, programs):
    programs.refuse("loginctl")
    assert "sudo loginctl enable-linger" in Systemd(home).install()


def test_nothing_is_written_where_no_user_manager_runs(home, programs):
    programs.refuse("systemctl")
    with pytest.raises(Refused, match="Failed to connect to bus"):
        Systemd(home).install()
    (programs.folder / "systemctl").unlink()
    with pytest.raises(Refused, match="no systemctl"):
        Systemd(home).install()
    assert not Systemd(home).installed


def test_the_launchd_agent_is_written_and_removed(home, programs):
    manager = Launchd(home)
    manager.install()
    job = plistlib.loads(manager.file.read_bytes())
    assert (job["RunAtLoad"], job["AbandonProcessGroup"]) == (True, True)
    assert job["EnvironmentVariables"]["MAITERM_HOME"] == str(home.path)
    assert "ANTHROPIC_API_KEY" not in job["EnvironmentVariables"]

    manager.remove()
    assert not manager.installed
    assert "launchctl bootout gui/" in programs.calls()


def test_launchd_is_given_the_time_to_unload_the_old_job(home, programs, monkeypatch):
    monkeypatch.setattr("maiterm.cli.server.serving", lambda home: "a connection")
    manager = Launchd(home)
    manager.command = ["/bin/sh", "-c", ":"]
    manager.install()
    assert manager.start() == manager.start() == "a connection"
    assert programs.calls().count("bootstrap") == 2


def test_each_data_folder_has_a_unit_of_its_own(home):
    assert Systemd(home).file != Systemd(Home(home.path / "other")).file
