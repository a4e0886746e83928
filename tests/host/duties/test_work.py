import asyncio
from types import SimpleNamespace

from maiterm.common import wire
from maiterm.host.duties import work
from tests.support.duties import FakeLink, eventually


class SlowLink(FakeLink):
    def __init__(self):
        super().__init__()
        self.answers = asyncio.Semaphore(0)

    def server_now(self):
        return 0

    async def report_and_wait(self, call, *, seconds):
        self.report(call)
        await self.answers.acquire()


async def test_readings_do_not_pile_up_ahead_of_other_reports_while_the_server_is_slow(tmp_path):
    link = SlowLink()
    trail = {"folder": str(tmp_path), "checkout": "", "began": 0.0, "since": 0.0, "until": None, "ended": False}
    trail |= {"earlier": [], "base": "", "head": "", "loose": []}
    link.send(wire.WORKS.name, [{"task": task, "step": 1, "tab": None, "trail": trail} for task in range(1, 11)])
    duty = asyncio.create_task(work.run(SimpleNamespace(link=link, tabs={})))
    try:
        await eventually(lambda: link.reports)
        await asyncio.sleep(0.3)
        assert len(link.reports) <= 2
        for _ in range(10):
            link.answers.release()
        await eventually(lambda: len(link.reports) == 10)
    finally:
        duty.cancel()
        await asyncio.gather(duty, return_exceptions=True)
