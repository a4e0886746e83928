import asyncio
import json
from datetime import datetime

import click

from maiterm.cli import lookup, output
from maiterm.common.client import Client
from maiterm.common.text import one_line
from maiterm.host import changes

_OWN_COLUMNS = {"cursor", "kind", "id", "project", "action", "by", "at"}


@click.command()
@click.option("--project", default="", help="Only this project, by name or id. Default: all of yours.")
@click.option("--since", type=click.IntRange(0), metavar="CURSOR", help="With --project: begin after this change.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def command(project: str, since: int | None, as_json: bool) -> None:
    """Print each change as it happens, until Ctrl-C.

    It waits out a restart of the server. With --project it then misses nothing.
    """
    if since is not None and not project:
        raise click.UsageError("A cursor belongs to one project: give --project with --since.")
    client = lookup.connect()
    chosen = lookup.project_id(client, project) if project else None
    if chosen and since is None:
        since = client.get(f"projects/{chosen}/")["cursor"]
    names = {row["id"]: row["name"] for row in client.pages("projects/")}
    asyncio.run(_watch(chosen, since, None if as_json else names))


async def _connect() -> Client:
    return lookup.connect()


async def _watch(project: int | None, since: int | None, names: dict[int, str] | None) -> None:
    link = ""
    async for event in changes.follow(_connect, project=project, since=since):
        if event["kind"] not in (changes.OPENED, changes.LOST):
            output.say(json.dumps(event) if names is None else line(event, names))
        elif event["kind"] != link:
            link = event["kind"]
            output.say("Watching." if link == changes.OPENED else "Lost the server. Waiting for it.", err=True)


def line(event: changes.Event, project_names: dict[int, str]) -> str:
    at = datetime.fromisoformat(event["at"]).astimezone().strftime("%H:%M:%S") if "at" in event else ""
    project = project_names.get(event["project"], event["project"])
    what = [event["kind"], event["id"], event.get("action"), event.get("by") and f"by {event['by']}"]
    rest = [f"{name}={value}" for name, value in event.items() if name not in _OWN_COLUMNS and value not in (None, "")]
    return one_line(" ".join(str(word) for word in [at, project and f"[{project}]", *what, *rest] if word))
