"""Sends a tab's screen to the server while someone has its page open, and reads nothing otherwise."""

import asyncio
import time
from contextlib import suppress

from maiterm.common import wire
from maiterm.common.errors import Refused
from maiterm.host.daemon import Host
from maiterm.host.tabs import Tab

LOOK_SECONDS = 0.3
REPEAT_SECONDS = 5  # frames are not stored, so one that was lost on the way is made up for


async def run(host: Host) -> None:
    async with asyncio.TaskGroup() as tasks:
        showing: list[asyncio.Task[None]] = []
        async for watchers in host.link.section(wire.WATCHED):
            # Begun again for all, so that a new watcher of a tab gets its screen at once.
            for task in showing:
                task.cancel()
            showing = [tasks.create_task(_show(host, tab_id)) for tab_id in {row["tab"] for row in watchers}]


async def _show(host: Host, tab_id: int) -> None:
    last, sent_at = None, 0.0
    while True:
        await host.link.online.wait()
        with suppress(Refused):  # the pane or the link has just gone
            frame = await _capture(host, host.tabs.get(tab_id))
            if frame != last or time.monotonic() - sent_at > REPEAT_SECONDS:
                await host.link.request(wire.screen_show(tab=tab_id, capture=frame[0], columns=frame[1]))
                last, sent_at = frame, time.monotonic()
        await asyncio.sleep(LOOK_SECONDS)


async def _capture(host: Host, tab: Tab | None) -> tuple[str, int]:
    """The screen with its colours, and its width."""
    if tab is None or tab.pane is None:
        return "", 0
    answer = await host.tmux.batch(
        ["display-message", "-p", "-t", tab.pane.id, "#{pane_width}"], ["capture-pane", "-p", "-e", "-t", tab.pane.id]
    )
    columns, _, capture = answer.partition("\n")
    return capture.rstrip("\n"), int(columns or 0)
