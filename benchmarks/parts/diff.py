"""A task's diff of 5,000 files, opened in Chromium; and deliveries while it is read again and again.

Half of the files are committed, a quarter are edited and a quarter are untracked.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.figures import percentile, show, spread
from benchmarks.parts.tabs import due_to_first_key
from tests.support.browser import Windows, chromium
from tests.support.installation import Installation, Tab
from tests.support.repositories import commit, repository

FILES, LOADS, AGENTS, ROUNDS = 5000, 5, 5, 4
_DRAWN = """new Promise(function look(done) {
  const drawn = () => setTimeout(() => done(performance.now()));
  requestAnimationFrame(() => (document.querySelector(".diff-line") ? drawn() : look(done)));
})"""


def run(folder, options):
    names = [f"p{number // 100}/m{number}.py" for number in range(FILES)]
    repository(folder / "orchard", dict.fromkeys(names[: FILES * 3 // 4], "SIZE = 1\n"))
    with Installation(folder) as installation:
        task = _changed(installation, names)
        _open(installation, task)
        tabs = [installation.demo() for _ in range(AGENTS)]
        _deliver(installation, tabs, "with no diff being read")
        done = threading.Event()
        with ThreadPoolExecutor(1) as threads:
            reader = threads.submit(_read_until, done, installation, task)
            try:
                _deliver(installation, tabs, "while it is being read")
            finally:
                done.set()
        show("times that it was read meanwhile", reader.result())


def _changed(installation, names):
    task = json.loads(installation.cli("tasks", "add", "Resize", "--json").stdout)["id"]
    opened = installation.cli("run", "demo", "--task", task, "--worktree", "--detach", "--json", "--quiet")
    tab = Tab(installation, **json.loads(opened.stdout))
    worktree = Path(tab.row()["folder"])
    commit(worktree, dict.fromkeys(names[: FILES // 2], "SIZE = 2\n"))
    for name in names[FILES // 2 :]:
        (worktree / name).parent.mkdir(exist_ok=True)
        (worktree / name).write_text("SIZE = 3\n")
    tab.mcp("updateTasks", updates=[{"id": task, "status": "review"}])
    tab.wait_for(lambda: f"{FILES:,} files" in str(installation.get(f"tasks/{task}/")["work"]), "the reading")
    return task


def _open(installation, task):
    with chromium() as browser, Windows(browser) as windows:
        page, times = windows.open(installation.post("sign-in-links/")["url"]), []
        for _ in range(LOADS):
            page.goto(f"{page.url.partition('/admin/')[0]}/admin/tasks/{task}/diff/", wait_until="commit")
            times.append(page.evaluate(_DRAWN))
        assert f"({FILES - page.locator('.diff-file').count():,} left)" in page.locator("task-diff").inner_text()
    show("the page, to its first files drawn", spread(times), target="p50 under 2 s", met=percentile(times, 50) < 2000)


def _deliver(installation, tabs, case):
    late = [each for turn in range(ROUNDS) for each in due_to_first_key(installation, tabs, f"Wake {turn} {case}.")]
    show(f"due to first key, {case}", spread(late), target="p95 under 300 ms", met=percentile(late, 95) < 300)


def _read_until(done, installation, task):
    times = 0
    while not done.is_set():
        assert len(installation.get(f"tasks/{task}/diff/?by_file=true")["files"]) == FILES
        times += 1
    return times
