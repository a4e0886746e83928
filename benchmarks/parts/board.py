"""The Board of a 10,000-task project, in Chromium.

The clock runs from the navigation until the page has loaded, its scripts have run, and a frame with its cards is drawn.
"""

from benchmarks.boards import maiterm_with
from benchmarks.figures import percentile, show, spread
from tests.support.browser import Windows, chromium

LOADS = 5
_DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def run(folder, options):
    with maiterm_with(10_000, folder) as board, chromium() as browser, Windows(browser) as windows:
        first, later = [], []
        for _ in range(LOADS):
            page = windows.open()
            first.append(_load(page, board.installation.post("sign-in-links/", page="/admin/board/")["url"]))
            later.append(_load(page, page.url))
            cards = page.locator("#board article").count()
            assert cards
            assert "10,000 tasks" in page.locator(".page-head").inner_text()
            page.close()
    for what, times in {"signing in, with nothing cached": first, f"a reload ({cards} cards drawn)": later}.items():
        show(what, spread(times), target="p50 under 1 s", met=percentile(times, 50) < 1000)


def _load(page, url):
    page.goto(url)
    return page.evaluate(_DRAWN)
