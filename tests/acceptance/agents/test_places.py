"""A killed agent is woken in the session and the folder that it last had, however it got there."""

import subprocess
import time
from pathlib import Path

import pytest

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

FIRST, SECOND = "Remember the orchard.", "Remember the cellar."
# Nothing shows when maiterm has noticed a switch that no hook tells of.
NOTED_SECONDS = 3


@pytest.fixture(autouse=True)
def repository(maiterm):
    (maiterm.folder / "shed").mkdir()
    (maiterm.folder / "shed" / "rake").touch()
    commit = "git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Start"
    subprocess.run(commit, shell=True, cwd=maiterm.folder, check=True)


def woken(real, prompt):
    """What the model is sent once the agent has been killed, and restarted for a follow-up."""
    real.kill()
    text = real.wake(prompt).text
    assert text.count(prompt) == 1, "the briefing must not repeat the message"
    return text


def command(real, text, *keys):
    real.submit(text)
    time.sleep(NOTED_SECONDS / 2)
    real.press(*keys)
    time.sleep(NOTED_SECONDS)


def test_an_agent_is_woken_in_its_worktree_and_in_the_session_that_it_switched_to(setup, maiterm):
    real = setup.start(*setup.cli.use_worktree())
    text = woken(real, FIRST)  # it was never prompted
    first, worktree = real.tab.row()["session_id"], real.tab.row()["folder"]
    assert (Path(worktree) / ".git").is_file()
    assert worktree in text

    assert FIRST in woken(real, "Still in the worktree?")
    assert (real.tab.row()["session_id"], real.tab.row()["folder"]) == (first, worktree)

    command(real, real.cli.clear)
    assert FIRST not in woken(real, SECOND)
    assert real.tab.row()["folder"] == worktree

    pickers = {"gemini": ("/resume", "Down", "Enter"), "opencode": ("/sessions", "Down", "Enter")}
    command(real, *pickers.get(real.cli.name, [f"/resume {first}"]))
    text = woken(real, "Which one is this?")
    assert (FIRST in text, SECOND in text) == (True, False)
    assert (real.tab.row()["session_id"], real.tab.row()["folder"]) == (first, worktree)


@pytest.mark.parametrize("setup", ["claude", "codex"], indirect=True)
def test_an_agent_is_woken_in_the_folder_that_the_human_moved_it_to(setup, maiterm):
    shed = maiterm.folder / "shed"
    if setup.cli.name == "codex":
        real, target = setup.start("--cd", "shed"), maiterm.folder
        real.say(FIRST)
    else:
        real, target = setup.start("--allowedTools", "Bash"), shed
        real.say(FIRST)
        real.call("Bash", command="cd shed")
        assert real.tab.row()["folder"] == str(maiterm.folder), "a shell's cd does not move the session"
    command(real, f"/cd {target}")
    assert FIRST in woken(real, "Where are you?")
    assert real.tab.row()["folder"] == str(target)
