"""The server's end of the host link as a script, for the faults that a real server cannot be made to show on cue."""

import json
import time
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from maiterm.common.home import Connection
from tests.support import protocol
from tests.support.duties import eventually


class Cut(Exception):
    """Raised by an answer to drop the connection instead of replying."""


class LinkServer:
    def __init__(self, *, checked=True):
        self.checked, self.misfits = checked, []
        self.heard = []
        self.answers = {}  # request: a function of its arguments that gives the rest of the reply frame
        self.connection = None

    @asynccontextmanager
    async def serving(self, home):
        async with serve(self._converse, "127.0.0.1", 0) as server:
            home.save_connection(Connection(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", "op", "host"))
            yield self
        assert not self.misfits

    async def _converse(self, connection):
        self.connection = connection
        with suppress(Cut, ConnectionClosed):
            async for text in connection:
                frame = json.loads(text)
                self._check(frame)
                self.heard.append((frame["request"], frame["args"]))
                answer = self.answers.get(frame["request"], lambda **_: {"result": {}})
                await connection.send(json.dumps({"id": frame["id"], **answer(**frame["args"])}))

    def _check(self, frame):
        try:
            if self.checked:
                protocol.call(frame["request"], frame["args"])
        except AssertionError as misfit:  # raised here, it would only cut the connection
            self.misfits.append(misfit)

    async def send(self, section, rows, *, ahead=0):
        if self.checked:
            protocol.rows(section, rows)
        await self.connection.send(json.dumps({"section": section, "now": time.time() + ahead, "rows": rows}))

    def all(self, name, **wanted):
        return [args for request, args in self.heard if request == name and wanted.items() <= args.items()]

    async def hears(self, name, /, **wanted):
        return (await eventually(lambda: self.all(name, **wanted)))[0]
