"""A tab outlives its agent: quitting, crashes, the lifecycle verbs, restarts for a follow-up, and reboots."""

import subprocess
import sys

import psutil
import pytest

from tests.support.installation import Installation, Tab, is_running, kill

pytestmark = pytest.mark.processes

# As with a session that is chosen in the agent's own picker, the arguments do not tell which it is.
BLIND_TO_RESUME = """
from maiterm.host.runtimes.base import Arguments
from maiterm.host.runtimes.demo import runtime

class Blind(runtime.Demo):
    def split_arguments(self, arguments):
        return Arguments(("--quiet",))
"""


def starts(tab):
    return [start["source"] for start in tab.transcript.entries("start")]


def sessions(tab):
    return {entry["session"] for entry in tab.transcript.entries("session")}


def killed(tab):
    kill(tab.agent_pid())
    tab.wait_until("exited")
    return tab


def test_quitting_closes_a_tab_unless_something_waits_and_a_crash_never_does(shared):
    done, waiting, crashed = shared.demo(), shared.demo(), shared.demo()
    waiting.mcp("createFollowUp", prompt="Later", in_minutes=60)
    for tab in (done, waiting):
        tab.prompt("/quit")
        tab.wait_until("exited")
    killed(crashed)
    assert [tab.row()["state"] for tab in (done, waiting, crashed)] == ["closed", "open", "open"]
    done.wait_for(lambda: not done.current_pane(), "its terminal to go")


def test_a_killed_agent_is_restarted_on_its_session_and_no_shell_sees_the_prompt(shared):
    tab = shared.demo("the first prompt", environment={"MODEL_KEY": "in memory"})
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the first turn")
    shared.patch("preferences/", restart_agent=False)
    killed(tab)
    follow_up = shared.post(f"tabs/{tab.id}/follow-ups/", prompt="touch marker", in_minutes=5)["id"]
    shared.make_due(follow_up)
    tab.wait_for_follow_up(follow_up, "due", held_by="exited")
    assert starts(tab) == ["startup"]
    shared.patch("preferences/", restart_agent=True)
    tab.wait_for_follow_up(follow_up)
    assert (starts(tab), len(sessions(tab))) == (["startup", "resume"], 1)
    assert len(tab.transcript.prompts("the first prompt")) == 1
    assert psutil.Process(tab.agent_pid()).environ()["MODEL_KEY"] == "in memory"
    assert not (shared.folder / "marker").exists()


def test_a_slow_restart_that_stops_at_a_trust_dialog_is_tried_once_and_typed_into_later(shared):
    tab = shared.demo()
    tab.prompt("do:slow-start 3 do:crash")
    tab.wait_until("exited")
    follow_up = tab.follow_up("Look at CI")
    tab.wait_for_follow_up(follow_up, "due", held_by="dialog")
    tab.keys("y")
    tab.wait_for_follow_up(follow_up)
    assert starts(tab) == ["startup", "resume"]
    assert not tab.transcript.misplaced_pastes()


def test_a_restart_holds_while_the_folder_is_gone(shared):
    folder = shared.root / "worktree"
    folder.mkdir()
    tab = killed(shared.demo(folder=folder))
    folder.rmdir()
    follow_up = tab.follow_up("Look at CI")
    tab.wait_for_follow_up(follow_up, "due", held_by="is gone")
    folder.mkdir()
    tab.wait_for_follow_up(follow_up)


def test_a_restart_holds_while_the_session_is_open_outside_maiterm(shared):
    tab = killed(shared.demo())
    outsider = [sys.executable, "-c", "input()", "--resume", tab.row()["session_id"]]
    with subprocess.Popen(outsider, stdin=subprocess.PIPE) as process:
        follow_up = tab.follow_up("Look at CI")
        tab.wait_for_follow_up(follow_up, "due", held_by=f"process {process.pid}")
        process.communicate(b"\n")
    tab.wait_for_follow_up(follow_up)


def test_resuming_a_session_by_hand_takes_over_its_tab_but_never_a_live_one(shared):
    tab = shared.demo()
    resume = ["--quiet", "--resume", tab.row()["session_id"]]
    refused = shared.cli("run", "demo", "--detach", "--", *resume, check=False)
    assert refused.returncode == 1
    assert str(tab.id) in refused.stderr
    killed(tab)
    assert shared.run("demo", *resume).id == tab.id
    tab.wait_for_follow_up(tab.follow_up("Look at CI"))


def test_a_session_chosen_after_the_start_takes_over_its_tab_too(shared):
    tab = killed(shared.demo())
    override = shared.home.folder("runtimes") / "demo.py"
    override.write_text(BLIND_TO_RESUME)
    try:
        newer = shared.run("demo", "--quiet", "--resume", tab.row()["session_id"])
    finally:
        override.unlink()
    assert newer.id != tab.id
    tab.wait_until("idle")
    tab.wait_for_follow_up(tab.follow_up("Look at CI"))
    assert tab.current_pane() == newer.pane


def test_a_fork_is_a_new_tab_on_a_copy_of_the_session(shared):
    tab = shared.demo()
    fork = Tab(shared, tab.do("fork")["id"], tab.project, "", "")
    fork.wait_for_follow_up(fork.follow_up("For the fork"))
    assert starts(tab) == ["startup", "fork"]
    assert tab.transcript.entries("prompt")[0]["session"] == fork.row()["session_id"] != tab.row()["session_id"]
    assert is_running(tab.agent_pid())


@pytest.mark.parametrize(("away", "back"), [("suspend", "wake"), ("archive", "restore")])
def test_a_stopped_tab_has_no_terminal_and_delivers_once_it_is_back(shared, away, back):
    tab = shared.demo()
    agent = tab.agent_pid()
    follow_up = shared.post(f"tabs/{tab.id}/follow-ups/", prompt="Look at CI", in_minutes=5)["id"]
    tab.do(away)
    tab.wait_for(lambda: not is_running(agent) and not tab.current_pane(), "the terminal to stop")
    shared.make_due(follow_up)
    tab.wait_for_follow_up(follow_up, "due", held_by=away)
    tab.do(back)
    tab.wait_for_follow_up(follow_up)
    assert (starts(tab), len(sessions(tab))) == (["startup", "resume"], 1)


def test_an_agent_that_quits_while_the_server_is_down_returns_to_the_shell_and_is_noticed_later(shared):
    tab, terminal = shared.demo(), shared.terminal()
    terminal.enter(f"maiterm attach {tab.id}; echo status $?")
    terminal.wait_for_screen("/help")
    shared.stop()
    terminal.enter("/quit")
    terminal.wait_for_screen("status 0")
    shared.start()
    tab.wait_for(lambda: tab.row()["state"] == "closed", "the tab to close")


def test_after_a_reboot_the_login_shell_supplies_the_environment_or_the_restart_says_what_is_missing(tmp_path):
    with Installation(tmp_path) as maiterm:
        maiterm.add_shell_runtime()
        tab = maiterm.demo(environment={"MODEL_KEY": "before"})
        keyless = maiterm.run("shell", "echo ready; read go", environment={"MODEL_KEY": "before"})
        follow_up = maiterm.post(f"tabs/{tab.id}/follow-ups/", prompt="do:tool listFollowUps {}", in_minutes=5)["id"]
        maiterm.power_off()
        maiterm.start()
        keyless.wait_until("exited")
        keyless.wait_for_follow_up(keyless.follow_up("Look at CI"), "due", held_by="MODEL_KEY")
        keyless.do("close")

        maiterm.power_off()
        (maiterm.user_home / ".profile").write_text("export MODEL_KEY=after\n")
        maiterm.make_due(follow_up)
        maiterm.start()
        tab.wait_for_follow_up(follow_up)
        assert (starts(tab), len(sessions(tab))) == (["startup", "resume"], 1)
        assert psutil.Process(tab.agent_pid()).environ()["MODEL_KEY"] == "after"
        assert not tab.wait_for(lambda: tab.transcript.entries("tool"), "a tool call")[0]["failed"]


def test_a_launch_whose_host_is_killed_is_seen_through_by_the_next(shared):
    tab = shared.demo()
    tab.prompt("do:slow-start 5")
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the turn's end")
    tab.do("reload")
    tab.wait_for(lambda: len(tab.transcript.entries("start")) == 2, "the second start")
    shared.kill_host()
    state = f"from maiterm.core.models import Launch; print(Launch.objects.get(tab={tab.id}).state)"
    tab.wait_for(lambda: shared.django(state).strip() == "done", "the launch's outcome")
