"""The phone page, as a thumb uses it."""

from playwright.sync_api import expect

from tests.support.browser import PHONE


def handset(windows, **options):
    return windows.open(viewport=PHONE, is_mobile=True, has_touch=True, **options)


def pair(page, maiterm, *, origin="", name="Pixel", **asked):
    link = maiterm.post("pairing-links/", **asked)["url"]
    page.goto(f"{origin}/phone/#{link.partition('#')[2]}" if origin else link)
    page.get_by_label("Name of this device").fill(name)
    button(page, "Pair this device").tap()
    expect(page.locator("html")).to_have_attribute("data-link", "live")
    return page


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)
