"""The REST API, as the commands and the side panel use it."""

import http.client
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from maiterm import __version__
from maiterm.common.environment import inside_agent
from maiterm.common.errors import Forbidden, Refused, Unavailable
from maiterm.common.home import Home
from maiterm.common.protocol import VERSION_HEADER

_DOWN = "The server is not running. Start it with: maiterm up --detach"


@dataclass(frozen=True)
class Client:
    url: str
    token: str
    timeout: float = 40

    @classmethod
    def connect(cls, home: Home) -> "Client":
        if (connection := home.connection()) is None:
            raise Unavailable("server_down", _DOWN)
        return cls(connection.url, connection.operator_token)

    def get(self, path: str, **query: object) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        return self._call("GET", f"{path}?{urlencode(given)}" if given else path)

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        """Every row of a list."""
        page = self.get(path, **query)
        yield from page["results"]
        while page["next"]:
            page = self._call("GET", f"{path}?{urlsplit(page['next']).query}")
            yield from page["results"]

    def post(self, path: str, /, **body: object) -> Any:
        return self._call("POST", path, body)

    def patch(self, path: str, /, **body: object) -> Any:
        return self._call("PATCH", path, body)

    def delete(self, path: str) -> Any:
        return self._call("DELETE", path)

    def perform(self, action: dict[str, Any], text: str = "") -> Any:
        """Send one of a row's `actions`, with what the human typed for it."""
        typed = {action["asks"]: text} if action["asks"] and (text or not action["optional"]) else {}
        return self._call(
            action["method"], action["path"], None if action["method"] == "GET" else action["body"] | typed
        )

    def health(self) -> dict[str, Any]:
        """What /healthz says, whether or not all is well."""
        report: dict[str, Any] = self._exchange("GET", "/healthz", None)[1]
        return report

    def _call(self, method: str, path: str, body: object = None) -> Any:
        if method != "GET":
            refuse_inside_agent()
        response, reply = self._exchange(method, f"/api/v1/{path}", body)
        # A write that another version accepted was done, and must be reported as done.
        version = response.getheader(VERSION_HEADER, __version__)
        if version != __version__ and (method == "GET" or response.status >= 400):
            raise Refused("other_version", f"The server runs {version} and this is {__version__}. Run: maiterm restart")
        if response.status < 300:
            return reply
        if isinstance(reply, dict) and {"code", "message"} <= reply.keys():
            raise Refused(**reply)
        raise self._no_reply(method, f" (HTTP {response.status})")  # a proxy's, or another program's

    def _no_reply(self, method: str, detail: str = "") -> Unavailable:
        unsure = "" if method == "GET" else " Check whether it was done before you retry."
        return Unavailable("no_reply", f"No usable reply from {self.url}{detail}.{unsure} Try: maiterm doctor")

    def _exchange(self, method: str, target: str, body: object) -> tuple[http.client.HTTPResponse, Any]:
        # http.client, unlike urllib, is not steered by proxy variables.
        server = urlsplit(self.url)
        transport = http.client.HTTPSConnection if server.scheme == "https" else http.client.HTTPConnection
        connection = transport(server.netloc, timeout=self.timeout)
        try:
            connection.connect()
        except OSError as error:
            local = isinstance(error, ConnectionRefusedError) and server.hostname == "127.0.0.1"
            raise Unavailable("server_down", _DOWN if local else f"Cannot reach {self.url}: {error}.") from error
        try:
            headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
            connection.request(method, target, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return response, json.loads(response.read() or "null")
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise self._no_reply(method) from error
        finally:
            connection.close()


def refuse_inside_agent() -> None:
    """A guard against accidents: the operator's credential is a file that an agent's shell can read."""
    if inside_agent():
        raise Forbidden("inside_agent", "This is for the user, and this is an agent's shell. Ask them to run it.")
