import pytest
from playwright.sync_api import expect

from tests.support.browser import press_guarded

pytestmark = pytest.mark.browser


def test_the_tab_page_shows_the_terminal_and_drives_the_agent(start, visit):
    worker = start(terminal=True)
    page = visit(worker.page)
    worker.tab.prompt("do:say <b>Pears</b> are ripe")
    expect(page.locator("#screen")).to_contain_text("<b>Pears</b> are ripe")

    page.get_by_role("button", name="New task").click()
    page.get_by_label("Title").fill("Pick the pears")
    page.get_by_role("button", name="Add task").click()
    row = page.locator(".task-row")
    row.get_by_role("button", name="Do it").click()
    expect(row).to_contain_text("The agent received it")
    row.locator(".lane").click(modifiers=["Shift"])
    expect(row.locator(".lane")).to_have_text("To-do")

    page.get_by_role("link", name="Follow-ups").click()
    page.get_by_text("Schedule one yourself").click()
    page.get_by_label("Prompt").fill("Count the crates")
    page.get_by_role("button", name="Schedule", exact=True).click()
    expect(page.locator(".badge")).to_have_attribute("data-tone", "waiting")
    press_guarded(page.get_by_role("button", name="Send now"))
    expect(page.locator("#screen")).to_contain_text("Count the crates")

    page.locator("#verbs").get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Close this tab").click()
    expect(page.locator("#status")).to_have_text("closed")


def test_the_panel_remembers_the_width_that_it_was_dragged_to(worker, visit):
    page = visit(worker.page)
    before, grip = page.locator("#dock").bounding_box()["width"], page.locator("#grip").bounding_box()
    page.mouse.move(grip["x"] + 8, grip["y"] + 100)
    page.mouse.down()
    page.mouse.move(grip["x"] + 8 - 120, grip["y"] + 100)
    page.mouse.up()
    page.reload()
    expect(page.locator("#dock")).to_have_css("width", f"{before + 120:g}px")


def test_a_preference_is_saved_at_once_and_waiving_approval_asks_first(visit, maiterm):
    page, other = visit("/admin/preferences/"), visit("/admin/preferences/")
    waiver = page.get_by_role("switch", name="Run watch scripts without asking")
    waiver.click()
    page.get_by_role("button", name="Cancel").click()
    expect(waiver).not_to_be_checked()

    page.get_by_role("switch", name="Restart the agent").click()
    expect(other.get_by_role("switch", name="Restart the agent")).not_to_be_checked()
    assert maiterm.get("preferences/")["run_scripts_without_asking"] is False
    maiterm.patch("preferences/", restart_agent=True)
    expect(page.get_by_role("switch", name="Restart the agent")).to_be_checked()
