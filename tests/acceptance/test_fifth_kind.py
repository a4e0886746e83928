"""A new kind of decision is shown and answered in every front end, none of which knows of it."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, Windows, chromium, press_guarded
from tests.support.fifth_kind import WithFifthKind
from tests.support.seat import Seat

pytestmark = pytest.mark.browser

SHOWN = ("A tree is thirsty", "Its leaves <b>droop</b>.", "It has not rained.")


@pytest.fixture(scope="module")
def maiterm(tmp_path_factory):
    with WithFifthKind(tmp_path_factory.mktemp("fifth")) as installation:
        yield installation


@pytest.fixture
def tab(maiterm):
    yield (tab := maiterm.demo(name="thirsty"))
    tab.wait_for(lambda: tab.row()["name"] == "watered", "the action to take effect")
    maiterm.patch(f"tabs/{tab.id}/", name=f"tree {tab.id}")


def test_in_the_cli(maiterm, tab):
    assert maiterm.rows("decisions/")[0]["thirst"] == {"litres": 3}
    listed = maiterm.cli("decisions").stdout
    for words in (*SHOWN, f"maiterm decisions water w{tab.id} TEXT", "It will not grow back."):
        assert words in listed
    assert "It takes: water, fell." in maiterm.cli("decisions", "prune", f"w{tab.id}", check=False).stderr
    maiterm.cli("decisions", "water", f"w{tab.id}", "watered")


def test_in_the_side_panel(tab):
    with Seat(tab) as seat:
        seat.open_panel()
        seat.sees(SHOWN[0])
        seat.keys("Enter")
        seat.sees(f"{SHOWN[1]} {SHOWN[2]}")
        seat.sees("Enter Choose")
        seat.type("watered")
        seat.keys("Enter")
        seat.sees("No tasks on this tab yet")


@pytest.mark.parametrize("where", ["console", "phone"])
def test_in_the_browser(maiterm, tab, where):
    with chromium() as browser, Windows(browser) as windows:
        if where == "console":
            page = windows.open(maiterm.post("sign-in-links/", page="/admin/decisions/")["url"])
        else:
            code = maiterm.post("pairing-links/")["url"].partition("#")[2]
            page = windows.open(f"{maiterm.url}/phone/#{code}", viewport=PHONE)
            page.get_by_role("button", name="Pair this device").click()
        card = page.locator("article.decision")
        for words in (*SHOWN, "Fell it"):
            expect(card).to_contain_text(words)
        card.get_by_placeholder("Its new name").fill("watered")
        press_guarded(card.get_by_role("button", name="Water it"))
        expect(card).to_have_count(0)
