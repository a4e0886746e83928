"""The form that schedules a follow-up, which the console and the phone draw from one description."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import press_guarded
from tests.support.phone import button, handset, pair

pytestmark = pytest.mark.browser


@pytest.fixture(params=["console", "phone"])
def page(request, maiterm, worker, visit, windows):
    maiterm.post(f"projects/{worker.tab.project}/conditions/", name="ci", script="exit 1", about="a run id")
    if request.param == "console":
        return visit(f"{worker.page}?dock=follow-ups")
    page = pair(handset(windows), maiterm, origin=maiterm.url)
    page.goto(f"{maiterm.url}/phone/#/tabs/{worker.tab.id}/follow-ups")
    return page


def begin(page, prompt, when):
    page.get_by_text("Schedule one yourself").click()
    page.get_by_label("Prompt").fill(prompt)
    page.locator("[data-chooses]").select_option(label=when)


def test_a_repeat_and_a_condition_are_scheduled_and_the_repeat_is_paused(page, windows):
    windows.expect_error("400")
    begin(page, "Triage", "Again and again")
    expect(page.get_by_label("Minutes", exact=True)).to_be_hidden()
    page.get_by_label("Cron line").fill("0 25 * * *")
    button(page, "Schedule").click()
    expect(page.get_by_text("bad hour")).to_be_visible()
    page.get_by_label("Cron line").fill("0 9 29 2 *")
    button(page, "Schedule").click()
    expect(page.get_by_text("time. Next: ")).to_be_visible()

    begin(page, "Merge it", "When a condition is met")
    page.get_by_label("Value", exact=True).fill("4711")
    button(page, "Schedule").click()
    expect(page.get_by_text("waiting for condition ci with “4711”")).to_be_visible()
    press_guarded(button(page, "Pause"))
    expect(button(page, "Resume")).to_be_visible()


def test_a_condition_is_tried_from_its_page(maiterm, worker, visit):
    added = maiterm.post(
        f"projects/{worker.tab.project}/conditions/", name="ci", script='echo "<b>$MAITERM_VALUE"; exit 3'
    )
    page = visit(f"/admin/followups_app/condition/{added['id']}/try/")
    page.get_by_label("Value").fill("4711")
    button(page, "Run it").click()
    expect(page.get_by_role("heading", name="Broken")).to_contain_text("3")
    expect(page.locator("pre code").last).to_have_text("<b>4711")
