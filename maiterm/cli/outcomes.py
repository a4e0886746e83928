"""Waiting to see what came of a request that a host carries out later, so as to report only what happened."""

import time

from maiterm.cli.output import Row
from maiterm.common.client import Client
from maiterm.common.errors import Refused

LAUNCH_SECONDS = 90
MESSAGE_SECONDS = 5
_LOOK_SECONDS = 0.2


def launch(client: Client, tab: Row, verb: str) -> tuple[Row, str]:
    """Apply a verb that starts an agent. Returns its tab once it is up, and anything that its host had to add."""
    since = client.get(f"projects/{tab['project']}/")["cursor"]
    tab = client.post(f"tabs/{tab['id']}/{verb}/")
    if not tab["runtime"]:
        return tab, ""
    deadline, why = time.monotonic() + LAUNCH_SECONDS, f"Its host, {tab['host_name']}, has not started it."
    while time.monotonic() < deadline and tab["status"] != "host away":
        state, detail = _newest_launch(client, tab, since)
        tab = client.get(f"tabs/{tab['id']}/")
        if state == "done":
            return tab, detail
        if state in ("failed", "cancelled"):
            raise Refused("launch_failed", f"The agent of {tab['name']} did not start. {detail}")
        if state == "pending" and detail:
            why = detail
            break
        time.sleep(_LOOK_SECONDS)
    raise Refused("launch_held", f"The agent of {tab['name']} is not up yet, and starts when it can. {why}")


def _newest_launch(client: Client, tab: Row, since: int) -> tuple[str, str]:
    for change in client.pages(f"projects/{tab['project']}/changes/"):
        if change["cursor"] <= since:
            break
        if (change["kind"], change["id"]) == ("tab", tab["id"]) and "detail" in change:
            return change["action"].partition("_")[2], change["detail"]
    return "", ""


def delivery(client: Client, path: str) -> Row:
    """A message or a follow-up, once it has arrived or is held, or as it is after a few seconds."""
    deadline = time.monotonic() + MESSAGE_SECONDS
    while True:
        row: Row = client.get(path)
        if row["state"] not in ("due", "sending") or row["held_by"] or time.monotonic() > deadline:
            return row
        time.sleep(_LOOK_SECONDS)


def told(client: Client, reply: Row) -> Row:
    """The reply to an answer or to Do it, with what has become of its message since."""
    if reply["message"] is None:
        return reply
    message = delivery(client, f"messages/{reply['message']['id']}/")
    return reply | {"message": message, "told": message["progress"]}


def words(reply: Row) -> str:
    """What was told, and the command that mends it."""
    if not (remedy := reply.get("remedy")):
        return str(reply.get("told", ""))
    kind, row_id, *_ = remedy["path"].split("/")
    verb = remedy["name"].replace("_", "-")
    return f"{reply['told']}\n→ maiterm {kind} {verb} {row_id}{' --restart' * ('restart' in remedy['body'])}"
