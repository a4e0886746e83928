"""The server's change stream, for the status line, the side panel and the commands."""

import asyncio
import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any
from urllib.parse import urlencode

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from maiterm.common.client import Client
from maiterm.common.errors import Refused
from maiterm.common.protocol import CHANGES_PATH, socket_url

Event = dict[str, Any]

# Two kinds of event that come from this side of the socket.
OPENED, LOST = "opened", "lost"
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.2, 3.0


async def follow(
    client: Callable[[], Awaitable[Client]], *, project: int | None = None, since: int | None = None
) -> AsyncGenerator[Event]:
    """Every change, for ever. `client` is asked before each connection, as the address or the token may have changed.

    With `since`, a new connection goes on where the last one broke off. Without, fetch anew at each OPENED.
    """
    pause = FIRST_RETRY_SECONDS
    while True:
        try:
            async with _socket(await client(), project=project, since=since) as socket:
                yield {"kind": OPENED}
                pause = FIRST_RETRY_SECONDS
                async for frame in socket:
                    event = json.loads(frame)
                    since = None if since is None else event["cursor"]
                    yield event
        except (OSError, WebSocketException, Refused):
            pass
        yield {"kind": LOST}
        await asyncio.sleep(pause)
        pause = min(2 * pause, LONGEST_RETRY_SECONDS)


def _socket(client: Client, **query: int | None) -> connect:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return connect(
        socket_url(client.url, f"{CHANGES_PATH}?{given}"),
        additional_headers={"Authorization": f"Bearer {client.token}"},
        proxy=None,
        compression=None,
        close_timeout=1,
    )
