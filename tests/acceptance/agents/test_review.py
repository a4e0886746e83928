"""A task's whole way through a worktree and a review, with each real CLI and Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.agents.real_agent import RealAgent
from tests.support.browser import Windows, chromium, press_guarded
from tests.support.installation import Tab
from tests.support.repositories import checkout_state, repository

pytestmark = [pytest.mark.agents, pytest.mark.timeout(900)]

MAY_EDIT = {"claude": ("--allowedTools", "Bash"), "gemini": ("--approval-mode", "auto_edit")}


def writing(runtime, text):
    """By a relative path, so that the file lands wherever the agent really is."""
    tool, arguments = {
        "claude": ("Bash", {"command": f"echo {text} > cut.txt"}),
        "codex": ("exec_command", {"cmd": f"echo {text} > cut.txt"}),
        "gemini": ("write_file", {"file_path": "cut.txt", "content": f"{text}\n"}),
        "opencode": ("write", {"filePath": "cut.txt", "content": f"{text}\n"}),
    }[runtime]
    return f"do:tool {tool} {json.dumps(arguments)}"


def test_a_task_is_done_in_a_worktree_read_sent_back_to_a_killed_agent_and_accepted(setup, maiterm):
    repository(maiterm.folder)
    (maiterm.folder / "README.md").write_text("The user's own edit.\n")
    before, runtime = checkout_state(maiterm.folder), setup.cli.name
    task = json.loads(maiterm.cli("tasks", "add", "Prune", "--detail", writing(runtime, "hard"), "--json").stdout)["id"]
    run = ("run", runtime, "--task", task, "--worktree", "--detach", "--json", "--", *setup.cli.arguments)
    opened = maiterm.cli(*run, *MAY_EDIT.get(runtime, ()), environment=setup.environment)
    real = RealAgent(Tab(maiterm, **json.loads(opened.stdout)), setup.cli, setup.model)
    real.wait_for_first_start()
    real.finish_turn(f"Start on task #{task}", after_tool=True)

    def ask_for_review(note):
        real.wake(f"do:tool updateTasks {json.dumps({'updates': [{'id': task, 'status': 'review', 'note': note}]})}")

    ask_for_review("Pruned.")
    with chromium() as browser, Windows(browser) as windows:
        page = windows.open(maiterm.post("sign-in-links/", page="/admin/decisions/")["url"])
        page.get_by_role("link", name="Read the diff").click()
        added = page.locator(".diff-line.added")
        expect(added).to_have_text(["hard"])

        real.kill()
        page.get_by_placeholder("What should change?").fill(f"Gently. {writing(runtime, 'gently')}")
        press_guarded(page.get_by_role("button", name="Send back"))
        assert f"Start on task #{task}" in real.finish_turn("Gently.", after_tool=True).text
        ask_for_review("Mended.")
        expect(added).to_have_text(["gently"])
        press_guarded(page.get_by_role("button", name="Accept"))
        expect(page.locator(".page-head .chip")).to_have_text("Done")

    assert (maiterm.folder / f".maiterm/worktrees/{task}-prune/cut.txt").read_text() == "gently\n"
    assert checkout_state(maiterm.folder) == before
