"""How the demo agent reaches maiterm: tools over MCP, and hooks run as commands."""

import asyncio
import http.client
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from maiterm import __version__
from maiterm.common.home import Home
from maiterm.common.protocol import TAB_TOKEN_VARIABLE

SETTINGS_VARIABLE = "MAITERM_TAB_DEMO"
_PROTOCOL = "2025-11-25"
_TIMEOUT_SECONDS = 60


class ToolsUnreachable(Exception):
    pass


@dataclass
class Link:
    home: Path
    mcp_url: str = ""
    hooks: dict[str, list[str]] = field(default_factory=dict)
    _initialized: bool = False
    _one_hook_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    @classmethod
    def from_environment(cls) -> "Link":
        if SETTINGS_VARIABLE not in os.environ:
            return cls(Home.find().path)
        settings = json.loads(os.environ[SETTINGS_VARIABLE])
        return cls(Path(settings["home"]), settings["mcp_url"], settings["hooks"])

    async def hook(self, event: str, **payload: str) -> str:
        """Run the event's hook to its end, and return what it printed."""
        async with self._one_hook_at_a_time:
            return await self.hook_aside(event, **payload)

    async def hook_aside(self, event: str, **payload: object) -> str:
        """As `hook`, but others may run meanwhile."""
        if not self.hooks:
            return ""
        pipe = asyncio.subprocess.PIPE
        command = self.hooks.get(event, self.hooks["other"])
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe)
        printed, _ = await process.communicate(json.dumps({"hook_event_name": event, **payload}).encode())
        return printed.decode(errors="replace").strip()

    async def call_tool(self, name: str, arguments: object) -> tuple[str, bool]:
        """The reply's text, and whether it is an error."""
        try:
            result = await asyncio.to_thread(self._call, name, arguments)
        except (ToolsUnreachable, OSError, http.client.HTTPException, ValueError) as error:
            return f"maiterm's tools cannot be reached: {error}", True
        return "\n".join(part.get("text", "") for part in result["content"]), result.get("isError", False)

    def _call(self, name: str, arguments: object) -> Any:
        if not self._initialized:
            client = {"name": "maiterm-demo", "version": __version__}
            hello = {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": client}
            self._post(id=1, method="initialize", params=hello)
            self._post(method="notifications/initialized")
            self._initialized = True
        return self._post(id=2, method="tools/call", params={"name": name, "arguments": arguments})

    def _post(self, **message: object) -> Any:
        if not self.mcp_url:
            raise ToolsUnreachable("this agent was not started by `maiterm run demo`")
        url = urlsplit(self.mcp_url)
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        connection = connect(url.netloc, timeout=_TIMEOUT_SECONDS)
        headers = {
            "Authorization": f"Bearer {os.environ.get(TAB_TOKEN_VARIABLE, '')}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": _PROTOCOL,
        }
        try:
            connection.request("POST", url.path, json.dumps({"jsonrpc": "2.0", **message}), headers)
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        if response.status >= 300:
            raise ToolsUnreachable(f"HTTP {response.status}")
        reply = json.loads(body or "{}")
        if "error" in reply:
            raise ToolsUnreachable(reply["error"]["message"])
        return reply.get("result")
