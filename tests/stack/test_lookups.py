import asyncio
import json

from maiterm.common import lookup_wire
from maiterm.host.answers import Answers
from maiterm.stack.actions import lookups
from maiterm.stack.models import Lookup
from tests.support.duties import FakeLink, eventually

TEXT = '"é\\' * 400_000


async def frames_for(row):
    async def log(*, service, after, size):
        return {"text": TEXT, "end": 1, "shortened": False}

    answers = Answers(link := FakeLink())
    answers.handle(lookup_wire.log, log)
    link.send("lookups", [row])
    running = asyncio.create_task(answers.run())
    await eventually(lambda: link.requests and not link.requests[-1][1]["answer"]["more"])
    running.cancel()
    return [arguments for _, arguments in link.requests]


def test_a_large_answer_comes_whole_in_small_frames_and_is_not_stored(host, host_end, monkeypatch):
    def answer(_):
        for frame in asyncio.run(frames_for(host_end.section("lookups")[0])):
            assert len(json.dumps(frame)) < 2**20
            host_end.request("lookup.answer", **frame)
        assert Lookup.objects.get().answer == "given"

    monkeypatch.setattr(lookups.wakeups, "wake_host", answer)
    assert lookups.look_up(host, lookup_wire.log(service=1, after=None, size=1))["text"] == TEXT
