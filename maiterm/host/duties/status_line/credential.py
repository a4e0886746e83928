"""The operator token that the status lines and the side panels of this host share."""

import asyncio
from functools import cache

from maiterm.common import local_wire, wire
from maiterm.common.client import Client
from maiterm.common.errors import NotFound, Refused, Unavailable
from maiterm.host.daemon import Host


class Credential:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._token = ""
        self._lock = asyncio.Lock()  # each new token revokes the one before

    async def client(self) -> Client:
        if (connection := self._host.home.connection()) is None:
            raise Unavailable("offline", "No server is known here. Start one with `maiterm up`.")
        async with self._lock:
            self._token = self._token or (await self._host.link.request(wire.credential()))["token"]
        return Client(connection.url, self._token)

    async def checked_client(self) -> Client:
        """Replaces a token that the server no longer knows, as after a restore."""
        await self._host.link.online.wait()
        client = await self.client()
        try:
            await asyncio.to_thread(client.get, "preferences/")
        except Refused as refusal:
            if refusal.code != "unauthenticated":
                raise
            self._token = ""
        return await self.client()

    async def for_panel(self, *, key: str) -> local_wire.PanelCredential:
        """By this socket, so that the token is in no file, command line or environment."""
        if (tab := self._host.tabs.by_key(key)) is None:
            raise NotFound("This tab is closed.")
        client = await self.client()
        return {"url": client.url, "token": client.token, "tab": tab.id}


@cache
def credential_of(host: Host) -> Credential:
    """One for the process, however often the duty is restarted."""
    return Credential(host)
