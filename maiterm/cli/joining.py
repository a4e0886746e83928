"""Making this machine a host of a server that runs elsewhere."""

import asyncio
import json
import shutil
from contextlib import suppress
from urllib.parse import urlsplit

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from maiterm import __version__
from maiterm.cli import machine, server
from maiterm.common.client import Client
from maiterm.common.errors import Invalid, Refused, Unavailable
from maiterm.common.home import Connection, Home
from maiterm.common.protocol import HOST_PATH, socket_url


def invitation(home: Home, name: str) -> dict[str, str]:
    """On the server's machine: all that a new host needs, so that it can join before any tunnel is open."""
    connection = server.ensure_running(home)
    token = Client.connect(home).post("hosts/", name=name)["token"]
    return {"host_token": token, "operator_token": admit(connection.url, token).operator_token}


def admit(url: str, host_token: str) -> Connection:
    """Check the token with the server, and get the credential for this machine's commands."""
    url = _address(url)
    headers = {"Authorization": f"Bearer {host_token}"}
    try:
        with connect(socket_url(url, HOST_PATH), additional_headers=headers, proxy=None) as link:
            link.send(json.dumps({"id": 1, "request": "join", "args": {}}))
            reply = json.loads(link.recv(30))
    except InvalidStatus as error:
        causes = "Check that it is a live host token, and that this address is the server's MAITERM_PUBLIC_URL."
        raise Refused("turned_away", f"{url} turned the token away. {causes}") from error
    except (OSError, ValueError, WebSocketException) as error:
        raise Unavailable("server_down", f"Cannot reach {url}: {error}. Check the address.") from error
    if "error" in reply:
        raise Refused(reply["error"]["code"], reply["error"]["message"])
    check_version(reply["result"]["version"], url)
    return Connection(url, reply["result"]["token"], host_token, joined=True)


def _address(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.netloc and not parts.path.strip("/"):
            return f"{parts.scheme}://{parts.netloc}"
    raise Invalid("invalid", f"{url} is not a server's address. Give one such as https://maiterm.example.")


def check_version(version: str, where: str) -> None:
    if version != __version__:
        raise Refused("other_version", f"{where} has maiterm {version}, and this is {__version__}. Use one on both.")


def check_can_join(home: Home) -> None:
    """Tab ids belong to one server, so a data folder serves one."""
    connection = home.connection()
    if connection and connection.joined:
        raise Refused("joined", f"This machine has joined {connection.url}. To join anew: maiterm host --leave")
    if connection or home.database.exists():
        raise Refused("has_server", f"{home.path} holds a server's own data. Set MAITERM_HOME to another folder.")


def leave(home: Home) -> None:
    connection = home.connection()
    if not (connection and connection.joined):
        raise Refused("not_joined", "This machine has joined no server.")
    # The way to them is through the folder that goes below, so afterwards nothing could show or stop them.
    if any(map(machine.agent_runs, machine.tabs(home))) or machine.services(home):
        raise Refused("still_running", "Agents or services still run here. Stop them first with: maiterm down --all")
    server.stop(home)
    asyncio.run(machine.stop_everything(home, [], []))  # the terminals of agents that have exited
    shutil.rmtree(home.folder("host"))  # its launch records and reports name the old server's tabs
    home.tunnels_file.unlink(missing_ok=True)
    home.connection_file.unlink()
