"""Thin MCP clients, so that a timing is the server's and not a client library's."""

import http.client
import json
import os
import signal
import subprocess
from urllib.parse import urlsplit

PROTOCOL = "2025-11-25"
HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "MCP-Protocol-Version": PROTOCOL,
}
_HELLO = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


class CallFailed(Exception):
    pass


def frame(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def tool_text(reply):
    if "error" in reply or reply["result"].get("isError"):
        raise CallFailed(str(reply)[:300])
    return reply["result"]["content"][0]["text"]


class Http:
    """One connection, kept alive."""

    more_params = {}

    def __init__(self, url, token=""):
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._headers = HEADERS | {"Authorization": f"Bearer {token}"}

    def request(self, method, path, body=None):
        self._connection.request(method, path, body, self._headers)
        response = self._connection.getresponse()
        reply = response.read()
        if response.status != 200:
            raise CallFailed(f"HTTP {response.status}: {reply[:300]}")
        return reply

    def call(self, tool, **arguments):
        body = frame("tools/call", {"name": tool, "arguments": arguments, **self.more_params})
        return tool_text(json.loads(self.request("POST", "/mcp", body)))

    def close(self):
        self._connection.close()


class Browser(Http):
    """Signed in to the console by a link, which is given split."""

    def __init__(self, link):
        super().__init__(f"//127.0.0.1:{link.port}")
        self._connection.request("GET", f"{link.path}?{link.query}", headers={"Host": link.netloc})
        (response := self._connection.getresponse()).read()
        cookies = [cookie.partition(";")[0] for cookie in response.headers.get_all("Set-Cookie")]
        self._headers = {"Host": link.netloc, "Cookie": "; ".join(cookies)}


class Stdio:
    def __init__(self, command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, start_new_session=True, **pipes, **options)

    def initialize(self):
        self._request("initialize", _HELLO)
        self._send(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')

    def call(self, tool, **arguments):
        return tool_text(self._request("tools/call", {"name": tool, "arguments": arguments}))

    def close(self):
        if self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _send(self, line):
        self._process.stdin.write(line + b"\n")
        self._process.stdin.flush()

    def _request(self, method, params):
        self._send(frame(method, params))
        for line in self._process.stdout:
            if line.startswith(b"{") and "method" not in (message := json.loads(line)):
                return message
        raise CallFailed("The server has exited.")
