"""Chromium under Playwright. It reaches loopback alone, and a console or CSP error fails the test."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

MILLISECONDS = 60_000
DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1",
]
_REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`CSP: ${event.violatedDirective} refused ${event.blockedURI}`));
"""


@contextmanager
def chromium(*flags):
    """Hold this for a module at most: while it is open, the thread can run no asyncio test and no Django query."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert found, "The browser tests need chromium on PATH."
    expect.set_options(timeout=MILLISECONDS)
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=found, args=[*_FLAGS, *flags]))
        browser.close()


class Windows:
    """One test's windows, each with cookies of its own. Leaving the `with` block fails on any error they logged."""

    def __init__(self, browser):
        self._browser = browser
        self._contexts, self._errors, self._expected = [], [], []

    def open(self, url="", **options):
        """A page. `options` are those of Playwright's `new_context`."""
        context = self._browser.new_context(**{"viewport": DESKTOP, **options})
        self._contexts.append(context)
        context.set_default_timeout(MILLISECONDS)
        context.add_init_script(_REPORT_VIOLATIONS)
        context.on("console", self._note)
        context.on("weberror", lambda raised: self._errors.append(f"Uncaught: {raised.error}"))
        page = context.new_page()
        if url:
            page.goto(url)
        return page

    def expect_error(self, words):
        """Chromium logs each failed request, so a test that causes one names it, as in `status of 409`."""
        self._expected.append(words)

    def _note(self, message):
        if message.type == "error":
            self._errors.append(f"{message.text} ({message.location['url']})")

    def __enter__(self):
        return self

    def __exit__(self, raised, *_):
        for context in self._contexts:
            context.close()
        unexpected = [error for error in self._errors if not any(words in error for words in self._expected)]
        assert raised or not unexpected, "The browser logged errors:\n" + "\n".join(unexpected)


def press_guarded(button):
    """Click a button behind the click guard once. The guard swallows a click if the card has only just moved."""
    for _ in range(10):
        button.scroll_into_view_if_needed()
        expect(button).to_have_attribute("aria-disabled", "false")
        button.evaluate("button => { window.swallowed = true; button.onclick = () => { swallowed = false } }")
        button.click()
        if not button.page.evaluate("window.swallowed"):
            return
    raise AssertionError("The click guard never let go.")
