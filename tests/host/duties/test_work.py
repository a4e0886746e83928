import asyncio
from types import SimpleNamespace

from maiterm.common import wire
from maiterm.common.home import Home
from maiterm.common.protocol import AgentState
from maiterm.host.duties import work
from tests.support.duties import FakeLink, eventually, running


class SlowLink(FakeLink):
    def __init__(self):
        super().__init__()
        self.answers = asyncio.Semaphore(0)

    def server_now(self):
        return 0

    async def report_and_wait(self, call, *, seconds):
        self.report(call)
        await self.answers.acquire()


class OneTab(list):
    def get(self, tab_id):
        return self[0]


def trail_in(folder):
    trail = {"folder": str(folder), "checkout": "", "began": 0.0, "since": 0.0, "until": None, "ended": False}
    return trail | {"earlier": [], "base": "", "head": "", "loose": []}


async def test_a_task_is_read_again_when_its_agent_dies_in_a_turn_and_not_before(tmp_path, monkeypatch):
    link, reads, read = SlowLink(), [], work.work.read
    monkeypatch.setattr(work, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(work.work, "read", lambda *given: reads.append(tab.agent) or read(*given))
    tab = SimpleNamespace(id=1, record=SimpleNamespace(working_folder=str(tmp_path)))
    tab.agent, tab.agent_since = AgentState.IDLE, 1
    link.answers.release()
    link.send(wire.WORKS.name, [{"task": 1, "step": 1, "tab": 1, "trail": trail_in(tmp_path)}])
    async with running(work, Home(tmp_path), link, tabs=OneTab([tab])):
        await eventually(lambda: link.reports)
        tab.agent, tab.agent_since = AgentState.BUSY, 2
        await asyncio.sleep(0.1)
        tab.agent = AgentState.EXITED  # which leaves `agent_since` as it was
        await eventually(lambda: len(reads) == 2)
        assert reads == [AgentState.IDLE, AgentState.EXITED]


async def test_readings_do_not_pile_up_ahead_of_other_reports_while_the_server_is_slow(tmp_path):
    link, trail = SlowLink(), trail_in(tmp_path)
    link.send(wire.WORKS.name, [{"task": task, "step": 1, "tab": None, "trail": trail} for task in range(1, 11)])
    async with running(work, Home(tmp_path), link, tabs={}):
        await eventually(lambda: link.reports)
        await asyncio.sleep(0.3)
        assert len(link.reports) <= 2
        for _ in range(10):
            link.answers.release()
        await eventually(lambda: len(link.reports) == 10)
