"""The Board of a 10,000-task project, in Chromium.

The clock runs from the navigation until the page has loaded, its scripts have run, and a frame with its cards is drawn.
"""

from benchmarks.boards import maiterm_with
from benchmarks.figures import show, spread
from tests.support.browser import Windows, chromium

LOADS = 5
_DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def run(folder, options):
    with maiterm_with(10_000, folder) as board, chromium() as browser, Windows(browser) as windows:
        link = board.installation.post("sign-in-links/", page="/admin/board/")["url"]
        page = windows.open()
        first = _load(page, link)
        later = [_load(page, page.url) for _ in range(LOADS)]
        cards = page.locator("#board article").count()
        assert cards
        assert "10,000 tasks" in page.locator(".page-head").inner_text()
    show("first load: signing in, with nothing cached", f"{first:,.0f} ms", target="under 1 s", met=first < 1000)
    show(f"later loads ({cards} cards drawn)", spread(later), target="under 1 s", met=max(later) < 1000)


def _load(page, url):
    page.goto(url)
    return page.evaluate(_DRAWN)
