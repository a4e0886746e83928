"""Every page says what is so, and leaves a way on."""

import pytest
from playwright.sync_api import expect

from tests.console.browser.test_board import card, expect_in
from tests.support.browser import press_guarded
from tests.support.installation import Installation, kill

pytestmark = pytest.mark.browser


def add_task(page, title):
    page.keyboard.press("c")
    page.locator("#add-task").get_by_label("Title").fill(title)
    page.keyboard.press("Enter")
    expect(page.locator("#add-task")).to_be_hidden()


def test_an_empty_installation_leads_to_a_first_project_and_task(windows, tmp_path):
    with Installation(tmp_path) as empty:
        page = windows.open(empty.post("sign-in-links/")["url"])
        page.get_by_role("button", name="New task").click()
        page.get_by_label("Project", exact=True).fill("orchard")
        page.keyboard.press("Enter")
        page.get_by_label("Title").fill("Oil the press")
        page.keyboard.press("Enter")
        expect(page.locator(".card .title")).to_have_text("Oil the press")
        page.close()


def test_a_new_task_is_shown_under_a_filter_and_a_duplicate_is_no_success(worker, visit):
    page = visit(f"{worker.board}&search=pears")
    add_task(page, "Oil the press")
    expect(page.locator(".card .title")).to_have_text("Oil the press")
    expect(page.get_by_text("does not match these filters")).to_be_visible()
    add_task(page, "oil the PRESS")
    expect(page.locator(".toast[data-tone=yellow]")).to_contain_text("Nothing was added")
    page.get_by_role("button", name="Open").click()
    expect(page.locator("#drawer h1")).to_have_text("Oil the press")


def test_the_filters_follow_a_renaming_and_the_back_button(worker, visit):
    [task] = worker.create("Wash the vats", workstream="Cider")
    page = visit(f"{worker.board}&workstream=Cider")
    page.get_by_title("Rename Cider").click()
    page.locator("#rename-workstream [name=name]").fill("Perry")
    page.keyboard.press("Enter")
    expect_in(page, task, "todo", "Perry")
    expect(page.locator(".filters [name=workstream]")).to_have_value("Perry")
    card(page, task).click()
    expect(page.locator("#drawer h1")).to_be_visible()
    page.keyboard.press("Escape")
    page.locator("#search").fill("pears")
    expect(page.get_by_text("No task matches")).to_be_visible()
    page.go_back()
    expect(card(page, task)).to_be_visible()
    expect(page.locator("#search")).to_have_value("")


def test_new_task_and_search_have_their_keys_on_every_page(worker, visit):
    [task] = worker.create("Ship to Zürich")
    page = visit("/admin/")
    page.keyboard.press("c")
    expect(page.locator("#add-task")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.type('"to zurich"\n')
    expect(card(page, task)).to_be_visible()
    root = page.url.partition("/admin/")[0]
    for key, reached in [("c", "#add-task [name=title]"), ("/", "#search")]:
        page.goto(f"{root}/admin/weave/")
        page.keyboard.press(key)
        expect(page.locator(reached)).to_be_focused()


def test_a_task_deleted_while_open_keeps_what_was_typed_and_no_button(worker, visit):
    [task] = worker.create("Oil the press")
    page = visit(f"{worker.board}&task={task}")
    page.get_by_label("Note").fill("Linseed is in the shed")
    worker.tab.mcp("deleteTasks", ids=[task])
    expect(page.get_by_text("This task is gone")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("Linseed is in the shed")
    expect(page.locator("#drawer :is(button, select, summary.btn):visible")).to_have_text(["Discard", "Close"])
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_label("Note")).to_have_count(0)


def test_a_script_is_removed_while_it_waits_and_revoked_once_allowed(worker, visit):
    worker.watch("exit 1 # unwanted")
    page = visit(f"{worker.page}?dock=follow-ups")
    listed, dialog = page.locator("#follow-ups"), page.locator("#confirm")
    press_guarded(listed.get_by_role("button", name="Remove"))
    dialog.get_by_role("button", name="Remove").click()
    expect(listed.locator(".decision")).to_have_count(0)
    worker.watch("exit 1 # wanted at first")
    press_guarded(listed.get_by_role("button", name="Allow", exact=True))
    expect(visit("/admin/decisions/").locator("#allowed .item").first).to_contain_text("Revoke")
    press_guarded(listed.get_by_role("button", name="Revoke"))
    dialog.get_by_role("button", name="Revoke the script").click()
    expect(listed.locator(".decision")).to_have_count(1)


@pytest.fixture
def no_recovery(maiterm):
    maiterm.patch("preferences/", keep_going=False)
    yield
    maiterm.patch("preferences/", keep_going=True)


def test_a_restart_from_home_puts_the_agent_back_to_work(no_recovery, start, visit):
    worker = start(terminal=True)
    worker.tab.prompt("do:say Hello")
    [task] = worker.create({"title": "Prune the pears", "status": "active"})
    kill(worker.tab.agent_pid())
    page = visit("/admin/")
    press_guarded(page.get_by_role("button", name="Restart the agent"))
    worker.tab.wait_for(lambda: worker.tab.transcript.prompts(f"Carry on with task #{task}"))


@pytest.mark.parametrize("width", [1300, 390])
def test_badges_on_home_leave_an_agents_name_whole(start, visit, width):
    worker = start(terminal=True, name="packing-screen")
    worker.tab.prompt("do:say Hello")
    worker.ask(*worker.create("Prune"), "Which tree?")
    worker.watch("false")
    row = visit("/admin/", viewport={"width": width, "height": 850}).locator(".agent", has_text="packing-screen")
    expect(row.get_by_title("1 open question")).to_be_visible()
    assert row.get_by_role("link", name="packing-screen").evaluate("name => name.scrollWidth <= name.clientWidth")


def test_a_services_log_opens_at_its_end_and_says_when_it_has_crashed(worker, visit, maiterm, tmp_path):
    command = "seq 500; while [ ! -e crash ]; do sleep 0.1; done; echo Out of pears; exit 3"
    path = f"projects/{worker.tab.project}/services/"
    service = maiterm.post(path, name="press", command=command, folder=str(tmp_path), pattern="^500$")["id"]
    maiterm.post(f"services/{service}/start/")
    page = visit(f"/admin/stack/service/{service}/log/")
    expect(page.locator("#status")).to_have_text("Ready")
    (tmp_path / "crash").touch()
    expect(page.locator("#status")).to_contain_text("Crashed")
    expect(page.locator("#log")).to_contain_text("Out of pears")
    window, text = page.locator("#log").bounding_box(), page.locator("#log pre").bounding_box()
    assert text["y"] < window["y"]
    assert text["y"] + text["height"] == pytest.approx(window["y"] + window["height"], abs=1)
    maiterm.api("DELETE", f"services/{service}/")
