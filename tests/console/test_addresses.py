import pytest
from playwright.sync_api import expect

from tests.support.browser import Windows, chromium
from tests.support.installation import Installation

pytestmark = pytest.mark.browser


def test_a_browser_that_resolves_no_name_gets_a_live_console_whose_cookie_stays_from_dev_servers(tmp_path):
    as_safari = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1"
    as_a_mac = {"MAITERM_CONSOLE_HOST": "[::1]"}
    with Installation(tmp_path, environment=as_a_mac) as maiterm, chromium(as_safari) as browser:
        with Windows(browser) as windows:
            page = windows.open(maiterm.cli("open", "board", "--print").stdout.strip())
            expect(page.locator("html")).to_have_attribute("data-link", "live")
            page.goto(f"{maiterm.url}/admin/decisions/")
            assert page.url == f"http://[::1]:{maiterm.port}/admin/decisions/"
            assert page.context.cookies(page.url)
            assert not page.context.cookies(["http://localhost:5173/", "http://127.0.0.1:5173/"])
        assert maiterm.get("preferences/")
