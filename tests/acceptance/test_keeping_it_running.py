"""restart, down, resume, autostart, doctor and uninstall, with real processes and a stand-in service manager."""

import json
from pathlib import Path

import psutil
import pytest

from maiterm import __version__
from tests.support.installation import Installation, is_running
from tests.support.service_managers import Programs

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def maiterm(tmp_path_factory):
    root = tmp_path_factory.mktemp("running 100%")
    programs = Programs(root / "bin")
    with Installation(root, environment={"PATH": str(programs.folder)}) as installation:
        installation.programs = programs
        yield installation


@pytest.fixture
def tab(maiterm):
    tab = maiterm.demo(name="picker")
    tab.prompt("Remember this")
    tab.wait_for_screen("Noted.")
    yield tab
    if not maiterm.server_pid:
        maiterm.start()
    tab.do("close")
    maiterm.wait_for(lambda: not list(maiterm.home.path.glob("host/tabs/*")), "its record to go")


def test_down_lists_what_still_runs_and_all_stops_it_until_resume(maiterm, tab):
    agent, session = tab.agent_pid(), tab.row()["session_id"]
    maiterm.cli("services", "add", "web", "--", "sleep 600")
    maiterm.cli("services", "start", "web")
    try:
        said = maiterm.cli("down").stdout
        assert [word for word in ("Still running", "picker", "web", "down --all") if word not in said] == []
        assert is_running(agent)
    finally:
        stopped = json.loads(maiterm.cli("down", "--all", "--json").stdout)["stopped"]
    assert [row["kind"] for row in stopped] == ["tab", "service"]
    assert not is_running(agent)
    assert maiterm.cli("down").stdout == "The server was not running.\n"

    assert f"Started tab {tab.id}" in maiterm.cli("resume", "--all").stdout
    assert [(start["source"], start["session"]) for start in tab.transcript.entries("start")][1:] == [
        ("resume", session)
    ]
    assert maiterm.cli("resume", "--all").stdout == "No agent needed starting.\n"


def test_restart_keeps_the_agents_and_the_servers_settings(maiterm, tab):
    maiterm.stop()
    maiterm.start(MAITERM_PUBLIC_URL="https://orchard.example")
    before = maiterm.server_pid, maiterm.host_pid, tab.agent_pid()

    assert "1 agent kept running" in maiterm.cli("restart").stdout

    assert [is_running(pid) for pid in before] == [False, False, True]
    assert psutil.Process(maiterm.server_pid).environ()["MAITERM_PUBLIC_URL"] == "https://orchard.example"
    tab.wait_for_follow_up(tab.follow_up("Still there?"))


def test_doctor_names_versions_and_says_why_a_message_is_held(maiterm, tab):
    maiterm.programs.add("codex", "#!/bin/sh\necho codex-cli 9.8.7")
    tab.type("a draft")
    tab.wait_for_screen("a draft")
    tab.wait_for_follow_up(tab.follow_up("Check the scale"), "due", held_by="draft")

    checks = json.loads(maiterm.cli("doctor", "--json").stdout)

    states = {check["name"]: check["state"] for check in checks}
    details = {check["name"]: check["detail"] for check in checks}
    assert [states[name] for name in ("tmux", "codex", "claude", "server", "beat")] == ["ok", "ok", "note", "ok", "ok"]
    assert "9.8.7" in details["codex"]
    assert __version__ in details["server"]
    assert "a draft in the input box" in details["message"]


def test_autostart_hands_the_server_over_and_uninstall_takes_everything_back(maiterm, tab):
    agent = tab.agent_pid()
    unit = Path(json.loads(maiterm.cli("autostart", "--json").stdout)["file"])
    assert unit.is_relative_to(maiterm.user_home)
    assert "STARTED_BY" in psutil.Process(maiterm.server_pid).environ()
    tab.wait_for_follow_up(tab.follow_up("Still there?"))

    extension, own = maiterm.user_home / ".gemini/extensions/maiterm", maiterm.user_home / ".gemini/extensions/mine"
    for folder in (extension, own):
        folder.mkdir(parents=True)
    resume = f"--resume {tab.row()['session_id']}"
    planned = maiterm.cli("uninstall", "--dry-run").stdout
    assert [word for word in (f"Would remove {unit}", f"Would remove {extension}", resume) if word not in planned] == []
    assert [unit.exists(), extension.exists(), bool(maiterm.server_pid)] == [True, True, True]

    assert resume in maiterm.cli("uninstall").stdout
    assert [unit.exists(), extension.exists(), bool(maiterm.server_pid)] == [False, False, False]
    assert [own.exists(), maiterm.home.database.exists(), is_running(agent)] == [True, True, True]
