"""Starting on a task, and reviewing it, in the console and on the phone."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, press_guarded
from tests.support.repositories import commit, repository

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def worker(start, tmp_path):
    return start(terminal=True, folder=repository(tmp_path, {"cut.py": "DEPTH = 1\n"}))


@pytest.fixture
def task(maiterm, worker):
    """Ask for it before any window, so that no page is open on it when it is deleted."""
    task = maiterm.post(f"projects/{worker.tab.project}/tasks/", title="Prune")["id"]
    yield task
    for tab in maiterm.rows(f"tabs/?project={worker.tab.project}"):
        if tab["id"] != worker.tab.id:
            maiterm.post(f"tabs/{tab['id']}/close/")
    maiterm.api("DELETE", f"tasks/{task}/")


def work_and_ask_for_review(maiterm, worker, task, checkout):
    maiterm.wait_for(lambda: worker.tab.transcript.prompts("Prune"), "the first prompt")
    worktree = checkout / f".maiterm/worktrees/{task}-prune"
    commit(worktree, {"cut.py": f"DEPTH = 2  # {MARKUP}\n", "uv.lock": "pinned\n"}, MARKUP)
    (worktree / MARKUP).write_bytes(b"\0")
    update = json.dumps({"updates": [{"id": task, "status": "review", "note": "Pruned."}]})
    maiterm.post(f"tabs/{worker.task(task)['tab']}/say/", text=f"do:tool updateTasks {update}")
    return worktree


def check_diff(page):
    page.get_by_role("link", name="Read the diff").click()
    expect(page.locator(".diff-file .path")).to_have_text([MARKUP, "cut.py", "uv.lock"])
    expect(page.locator(".diff-line.added")).to_have_text([f"DEPTH = 2  # {MARKUP}"])
    expect(page.locator(".diff-line.added .is-number")).to_have_text("2")
    page.locator("summary", has_text="generated").click()
    expect(page.locator(".diff-line.added").last).to_have_text("pinned")


def test_the_console_starts_a_task_in_a_worktree_and_its_diff_follows_new_commits(
    maiterm, worker, task, visit, tmp_path
):
    page = visit(worker.board)
    page.get_by_text("Prune").click()
    page.get_by_role("button", name="Do it in a worktree").click()
    worktree = work_and_ask_for_review(maiterm, worker, task, tmp_path)
    check_diff(page := visit("/admin/decisions/"))

    commit(worktree, {"cut.py": "DEPTH = 3\n"})
    maiterm.post(f"tabs/{worker.task(task)['tab']}/say/", text="Any turn has the work read again.")
    expect(page.locator(".diff-line.added")).to_have_text(["DEPTH = 3"])
    press_guarded(page.get_by_role("button", name="Accept"))
    expect(page.locator(".page-head .chip")).to_have_text("Done")


def test_the_phone_starts_a_task_in_a_worktree_and_sends_it_back(maiterm, worker, task, windows, tmp_path):
    page = windows.open(maiterm.post("pairing-links/")["url"], viewport=PHONE, is_mobile=True, has_touch=True)
    page.get_by_role("button", name="Pair this device").tap()
    expect(page.locator("html")).to_have_attribute("data-link", "live")
    page.evaluate(f"location.hash = '#/tabs/{worker.tab.id}/unclaimed'")
    page.get_by_text("Prune").first.tap()
    page.get_by_role("button", name="Do it in a worktree").tap()
    work_and_ask_for_review(maiterm, worker, task, tmp_path)
    page.evaluate("location.hash = '#/'")
    check_diff(page)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.get_by_placeholder("What should change?").fill("Not so deep.")
    press_guarded(page.get_by_role("button", name="Send back"))
    maiterm.wait_for(lambda: worker.tab.transcript.prompts("Not so deep."), "the words")
