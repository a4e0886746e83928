"""Hosts and tabs with no terminal and no agent behind them, light enough to run a thousand in one process."""

import asyncio
import itertools
import json
import re
import time
from contextlib import asynccontextmanager, closing
from urllib.parse import urlsplit

from websockets.asyncio.client import connect

from benchmarks.clients import HEADERS, frame, tool_text
from maiterm import __version__
from maiterm.common.protocol import HOST_PATH, PING_SECONDS


class SimulatedTab:
    """Its agent lists, creates and updates in turn, over a connection of its own."""

    def __init__(self, url, tab_id, token, task_id):
        self.id, self._task_id, self._address = tab_id, task_id, urlsplit(url)
        headers = HEADERS | {"Host": self._address.netloc, "Authorization": f"Bearer {token}"}
        self._head = "POST /mcp HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._turns, self._one_call = itertools.count(tab_id), asyncio.Lock()
        self._lanes = ["active", "todo"]  # its task starts in To-do, so every update moves it

    @asynccontextmanager
    async def connected(self):
        self._reader, self._writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        with closing(self._writer):
            yield

    async def call_next_tool(self):
        turn = next(self._turns)
        name, arguments = [
            ("listTasks", {"ready": True, "limit": 100}),
            ("createTasks", {"tasks": [{"title": f"Turn {turn} of tab {self.id}"}]}),
            ("updateTasks", {"updates": [{"id": self._task_id, "status": self._lanes[0]}]}),
        ][turn % 3]
        if name == "updateTasks":
            self._lanes.reverse()
        body = frame("tools/call", {"name": name, "arguments": arguments})
        async with self._one_call:
            self._writer.write(f"{self._head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            length = re.search(rb"content-length: (\d+)", (await self._reader.readuntil(b"\r\n\r\n")).lower())
            tool_text(json.loads(await self._reader.readexactly(int(length[1]))))


class SimulatedHost:
    """It claims each message when due, adds the milliseconds that it was late by to `typed`, and reports a turn."""

    def __init__(self, url, token, typed):
        self._url, self._token, self._typed = url.replace("http", "ws") + HOST_PATH, token, typed
        self._numbers, self._replies, self._deliveries = itertools.count(), {}, {}

    @asynccontextmanager
    async def connected(self):
        headers = {"Authorization": f"Bearer {self._token}"}
        async with (
            connect(self._url, additional_headers=headers, proxy=None, ping_interval=None) as self._socket,
            asyncio.TaskGroup() as self._tasks,
        ):
            reading = self._tasks.create_task(self._read())
            await self._request("hello", version=__version__, timezone="UTC", in_flight=[])
            pinging = self._tasks.create_task(self._ping())
            yield
            for task in (reading, pinging, *self._deliveries.values()):
                task.cancel()

    async def _request(self, name, **arguments):
        reply = self._replies[number := next(self._numbers)] = asyncio.Future()
        await self._socket.send(json.dumps({"id": number, "request": name, "args": arguments}))
        assert "result" in await reply, reply.result()
        return reply.result()["result"]

    async def _read(self):
        async for text in self._socket:
            if "id" in (message := json.loads(text)):
                self._replies.pop(message["id"]).set_result(message)
            elif message["section"] == "messages":
                for row in message["rows"]:
                    if row["id"] not in self._deliveries:
                        self._deliveries[row["id"]] = self._tasks.create_task(self._deliver(row))

    async def _ping(self):
        while True:
            await asyncio.sleep(PING_SECONDS)
            await self._request("ping")

    async def _deliver(self, row):
        await asyncio.sleep(row["due_at"] - time.time())
        claimed = await self._request("message.claim", id=row["id"], attempt=row["attempt"])
        self._typed.append((time.time() - row["due_at"]) * 1000)
        await self._request("message.typed", id=row["id"], attempt=row["attempt"])
        await self._request("message.received", tab=row["tab"], references=[claimed["reference"]])
        for state in ("busy", "idle"):
            await self._request("tab.report", tab=row["tab"], agent=state)
