import asyncio
from contextlib import suppress

from maiterm.core import wakeups
from tests.support.sockets import PATIENCE


class StubbornLayer:
    """It misses the first cancellation, as the Redis client may."""

    def __init__(self):
        self.receiving = asyncio.Event()

    async def new_channel(self):
        return "relay"

    async def group_add(self, group, channel):
        pass

    async def receive(self, channel):
        self.receiving.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()


async def test_a_relay_ends_with_its_event_loop_even_if_redis_misses_the_cancellation(settings, monkeypatch):
    settings.REDIS_URL, layer = "redis://unused", StubbornLayer()
    monkeypatch.setattr(wakeups, "_layer", lambda: layer)
    before = asyncio.all_tasks()
    wakeups.Relay()
    await layer.receiving.wait()
    started = asyncio.all_tasks() - before
    for task in started:
        task.cancel()
    _, left = await asyncio.wait(started, timeout=PATIENCE)
    assert not left


async def test_the_timer_wakes_a_lagging_listener_later_and_a_hint_wakes_it_at_once():
    prompt, lagging = wakeups.Listener(["news"]), wakeups.Listener(["news"], lag=0.01)
    prompt.relay.notify(wakeups.TIMER)
    prompt.relay.notify("news")
    assert (await prompt.wait(), await lagging.wait()) == ({wakeups.TIMER, "news"}, {"news"})
    assert await asyncio.wait_for(lagging.wait(), wakeups.TIMER_SECONDS / 2) == {wakeups.TIMER}
    prompt.close()
    lagging.close()
