import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import Windows, chromium
from tests.support.installation import Installation

_numbers = itertools.count()


@pytest.fixture(scope="session")
def maiterm(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("console")) as installation:
        yield installation


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def windows(browser):
    with Windows(browser) as opened:
        yield opened


@pytest.fixture
def visit(maiterm, windows):
    """A signed-in window on a page, once that is live. `prepare` gets the window before the page loads."""

    def open_window(path, prepare=lambda page: None, **options):
        page = windows.open(**options)
        prepare(page)
        page.goto(maiterm.post("sign-in-links/", page=path)["url"])
        expect(page.locator("html")).to_have_attribute("data-link", "live")
        return page

    return open_window


class Worker:
    """A tab in a project of its own, and what its agent does there."""

    def __init__(self, tab):
        self.tab = tab
        self.board, self.page = f"/admin/board/?project={tab.project}", f"/admin/tabs/{tab.id}/"

    def create(self, *tasks, **arguments):
        rows = [{"title": task} if isinstance(task, str) else task for task in tasks]
        reply = self.tab.mcp("createTasks", tasks=rows, **arguments)
        ids = re.findall(r"^#(\d+)", reply, re.M)
        assert len(ids) == len(rows), reply
        return [int(found) for found in ids]

    def update(self, task_id, **changes):
        assert f"#{task_id}" in self.tab.mcp("updateTasks", updates=[{"id": task_id, **changes}])

    def ask(self, task_id, text, kind="decision", **more):
        self.update(task_id, ask={"kind": kind, "text": text, **more})

    def watch(self, script, name="Wait for it", prompt="It is there."):
        self.tab.mcp("createFollowUp", prompt=prompt, script=script, name=name)

    def task(self, task_id):
        return self.tab.installation.get(f"tasks/{task_id}/")


@pytest.fixture
def start(maiterm):
    """Starts a worker; with `terminal`, a demo agent. Decisions spans projects, so each is archived afterwards."""
    tabs = []

    def start(*, terminal=False, **names):
        tabs.append((maiterm.demo if terminal else maiterm.connect)(**{"project": f"field {next(_numbers)}", **names}))
        return Worker(tabs[-1])

    yield start
    for tab in tabs:
        if tab.row()["state"] != "closed":
            tab.do("archive")
            maiterm.api("DELETE", f"tabs/{tab.id}/")


@pytest.fixture
def worker(start):
    return start()
