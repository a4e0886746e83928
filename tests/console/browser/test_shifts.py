"""A shift on the console's page, the Board and the phone, while its agents work."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import press_guarded
from tests.support.installation import Installation
from tests.support.night import Shift, add_task
from tests.support.phone import button, handset, pair
from tests.support.repositories import repository

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)> {id}"
PLAY = r"""
[on Start on task #(?P<id>\d+) now: Hang]
hang
[on Start on task #(?P<id>\d+)]
write $id.txt done
tool updateTasks {"updates": [{"id": $id, "status": "review"}]}
"""


@pytest.fixture
def maiterm(tmp_path):
    repository(tmp_path / "orchard")
    with Installation(tmp_path) as installation:
        yield installation


def test_a_shift_is_followed_paused_stopped_and_repeated(maiterm, visit, windows):
    (play := maiterm.root / "night.play").write_text(PLAY)
    first = add_task(maiterm, MARKUP, workstream="Pears")
    hanging = add_task(maiterm, "Hang", workstream="Pears", block_on=[first])
    add_task(maiterm, "Stone them", workstream="Plums")
    page, phone = visit("/admin/shifts/"), pair(handset(windows), maiterm)
    expect(page.locator("#welcome")).to_be_visible()
    shift = Shift(maiterm, "demo", "--workstream", "Pears", "--check", "true", "--", "--play", play)

    page.get_by_role("link", name="Pears").click()
    expect(page.locator("#done")).to_contain_text(MARKUP)
    expect(page.locator("#under_way")).to_contain_text("Its agent is at work.")
    expect(page.locator("#timeline svg[aria-label*=working]")).to_have_count(2)

    phone.get_by_role("link", name="Shifts").tap()
    phone.get_by_role("link", name="Pears").tap()
    expect(phone.locator(".timeline")).to_contain_text(MARKUP)
    press_guarded(button(phone, "Pause"))
    expect(page.locator("#state")).to_have_text("paused")

    shift.tab_of(hanging).wait_until("busy")
    press_guarded(button(page, "Stop"))
    button(page.get_by_role("dialog"), "Stop this shift").click()
    expect(phone.locator("header")).to_contain_text("stopped")
    shift.tab_of(hanging).wait_until("idle")

    board = visit("/admin/board/")
    button(board, "Start a shift").click()
    expect(board.get_by_role("dialog")).to_contain_text("Check: true")
    button(board.get_by_role("dialog"), "Start a shift").click()
    phone.get_by_role("link", name="All shifts").tap()
    expect(phone.get_by_role("link", name="Plums")).to_contain_text("finished · 1 done")

    phone.get_by_role("link", name="Decisions").tap()
    for window in (phone, visit("/admin/decisions/")):
        window.get_by_role("link", name="Read the report").click()
        expect(window.locator("main h1")).to_contain_text("Plums")
