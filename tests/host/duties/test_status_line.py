"""What the status line draws, and what it costs. tests/acceptance/test_side_panel.py sees it in tmux."""

import asyncio
from types import SimpleNamespace

import pytest

from maiterm.common.home import Home
from maiterm.host import changes
from maiterm.host.duties.status_line import drawing, lines
from maiterm.host.latest import Latest
from maiterm.host.terminal_preferences import TerminalPreferences
from tests.support.duties import eventually


def row(**values):
    return {"name": "picker", "badge": None, "questions": 0, "waiting_scripts": 0, "runtime_version": "1"} | values


def drawn(**values):
    return drawing.line(row(**values), TerminalPreferences(), unrecognised="").text


def test_each_state_of_the_badge_has_a_look_of_its_own():
    states = ("waiting", "due", "approval", "off")
    texts = {drawn(badge={"state": state, "count": 2, "next_due_at": None}) for state in states}
    assert len(texts) == 4
    assert all("◷ 2" in text for text in texts)
    assert "◷" not in drawn()


def test_the_pill_counts_what_waits_and_names_its_key():
    assert "2 questions, 1 script for you · Shift-F5" in drawn(questions=2, waiting_scripts=1)
    assert "for you" not in drawn()


class Machine:
    """Fifty tabs, a stream that the test feeds, and a record of each fetch and each redraw."""

    def __init__(self, home):
        self.home, self.tmux, self.tabs = home, self, self
        self.rows = {number: row() for number in range(1, 51)}
        self.events, self.fetched, self.redrawn, self.subscriptions = asyncio.Queue(), [], [], 0
        pane = SimpleNamespace(pid=1)
        self._tabs = {n: SimpleNamespace(id=n, key=n, session=str(n), pane=pane) for n in self.rows}
        self.get = self.by_key = self._tabs.get
        self._latest = Latest()
        self._latest.set(list(self))
        self.follow = self._latest.follow

    def __iter__(self):
        return iter(self._tabs.values())

    async def run(self, *words):
        return ""

    async def batch(self, *commands):
        self.redrawn += [words[2] for words in commands if drawing.LINE_OPTION in words]

    async def client(self):
        return None

    checked_client = client

    async def stream(self, _):
        self.subscriptions += 1
        while True:
            yield await self.events.get()

    def fetch(self, _, tab):
        self.fetched.append(tab)
        return self.rows[tab], []


@pytest.fixture
async def machine(tmp_path, monkeypatch):
    machine = Machine(Home(tmp_path))
    monkeypatch.setattr(changes, "follow", machine.stream)
    monkeypatch.setattr(lines, "_fetch", machine.fetch)
    running = asyncio.create_task(lines.Lines(machine, machine).run())
    await eventually(lambda: len(machine.redrawn) == 50)
    machine.fetched.clear()
    machine.redrawn.clear()
    yield machine
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)


async def test_one_subscription_serves_all_tabs_and_a_change_costs_only_its_own(machine):
    machine.rows[7] = row(questions=1)
    unshown = [("task", "updated", 1), ("tab", "reported", 2), ("shift", "merging", 3), ("question", "asked", 99)]
    for kind, action, tab in unshown:
        machine.events.put_nowait({"kind": kind, "action": action, "tab": tab})
    machine.events.put_nowait({"kind": "question", "action": "asked", "tab": 7})

    await eventually(lambda: machine.redrawn)

    assert (machine.subscriptions, machine.fetched, machine.redrawn) == (1, [7], ["=7:"])


async def test_a_stream_that_opens_again_catches_up_on_what_it_missed(machine):
    machine.rows[3] = row(name="renamed")
    for kind in (changes.LOST, changes.OPENED):
        machine.events.put_nowait({"kind": kind})

    await eventually(lambda: len(machine.fetched) == 50 and machine.redrawn)

    assert machine.redrawn == ["=3:"]
