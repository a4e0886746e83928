"""Search and the console's pages at 10,000 and 100,000 tasks, and with the largest rows.

A page is timed until its HTML has arrived. The two servers take turns.
"""

import re
import time
from functools import partial
from urllib.parse import urlsplit

from benchmarks.boards import Agent, maiterm_with, seeded
from benchmarks.clients import Browser
from benchmarks.figures import megabytes, percentile, show, show_growth, spread, timed
from benchmarks.parts.tabs import server_and_host
from maiterm.console.markdown import as_html
from tests.support.installation import Installation

ROUNDS, DETAIL_BYTES, SETTLE_SECONDS = 9, 64_000, 2
SEARCHES = {"one match": "path 09876", "no match": "zeppelin", "a sixth match": "retry"}
PAGES = {
    "Home": "/admin/",
    "the Board": "/admin/board/",
    "the Board, searched": "/admin/board/?search=quokka",
    "the list of tasks, searched": "/admin/tasks_app/task/?q=quokka",
}
AWKWARD = ("![", "[", "*a ", "[a](", "- a\n", "a|b\n-|-\n", "http://a.b ")


def run(folder, options):
    with maiterm_with(10_000, folder / "small") as small, maiterm_with(100_000, folder / "large") as large:
        agents = [Agent(board.tab) for board in (small, large)]
        for what, words in SEARCHES.items():
            _compare(f"search, {what}", [partial(agent.call, "listTasks", search=words) for agent in agents])
        for agent in agents:
            agent.call("createTasks", tasks=[{"title": f"Feed quokka {number}"} for number in range(40)])
        for what, more in {"40 matches": {}, "40 matches, ready": {"ready": True}}.items():
            _compare(f"search, {what}", [partial(each.call, "listTasks", search="quokka", **more) for each in agents])
        browsers = [_signed_in(board.installation) for board in (small, large)]
        for what, path in PAGES.items():
            _compare(what, [partial(browser.request, "GET", path) for browser in browsers])
    with Installation(folder / "full") as installation:
        _largest_rows(installation)
    slowest = max(timed(as_html, (text * DETAIL_BYTES)[:DETAIL_BYTES]) for text in AWKWARD)
    show("the slowest of some awkward Markdown", f"{slowest:,.0f} ms", target="under 200 ms", met=slowest < 200)


def _signed_in(installation):
    return Browser(urlsplit(installation.post("sign-in-links/")["url"]))


def _compare(what, requests):
    rounds = [[timed(request) for request in requests] for _ in range(ROUNDS + 1)]
    show_growth(what, *zip(*rounds[1:], strict=True), most=2)


def _largest_rows(installation):
    tab, browser = installation.connect(), _signed_in(installation)
    seeded(installation, "job", tab.project, tab.id, 100, DETAIL_BYTES)
    _page(browser, "a tab's page, 100 details of 64 kB", f"/admin/tabs/{tab.id}/", 500)
    seeded(installation, "job", tab.project, None, 400, DETAIL_BYTES)
    assert len(installation.rows("tasks/?limit=500")) == 500
    time.sleep(SETTLE_SECONDS)
    memory = megabytes(*server_and_host(installation))
    show("server and host, 2 s after listing 500 such", f"{memory:.0f} MB", target="under 210 MB", met=memory < 210)
    seeded(installation, "job", tab.project, tab.id, 500, 50, False, True)
    assert re.search(rb"500 waiting", browser.request("GET", "/admin/decisions/"))
    _page(browser, "Decisions, 500 cards", "/admin/decisions/", 300)


def _page(browser, what, path, most):
    size, times = len(browser.request("GET", path)), [timed(browser.request, "GET", path) for _ in range(ROUNDS)]
    show(
        f"{what} ({size / 1000:,.0f} kB)",
        spread(times),
        target=f"p50 under {most} ms",
        met=percentile(times, 50) < most,
    )
