from typing import Any

import click

from maiterm.cli import cards, lookup, named, output
from maiterm.cli.output import Row
from maiterm.common.client import Client

_DELIVERIES_SHOWN = 20


@click.group(invoke_without_command=True)
@named.in_a_project
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Let something outside wake the agents that wait for it. With no command, list the webhooks."""
    output.list_by_default(context, list_webhooks, options)


@command.command("list")
@named.in_a_project
def list_webhooks(project: str, as_json: bool) -> None:
    """List the project's webhooks, each with its last delivery."""
    found = _rows(lookup.connect(), project)
    rows = [(row["name"], row["url"], _last(row["last_delivery"])) for row in found]
    empty = "This project has no webhooks. Add one with `maiterm webhooks add NAME`."
    output.listing(found, ("NAME", "URL", "LAST DELIVERY"), rows, empty=empty, as_json=as_json)


@command.command()
@click.argument("name")
@named.in_a_project
def add(name: str, project: str, as_json: bool) -> None:
    """Add one, and print its address and its secret."""
    client = lookup.connect()
    _show_secret(
        client.post(f"projects/{lookup.project_id(client, project, create=True)}/webhooks/", name=name), as_json
    )


@command.command()
@click.argument("name")
@named.in_a_project
def rotate(name: str, project: str, as_json: bool) -> None:
    """Print a new secret. The old one stops working at once, and the address stays."""
    client = lookup.connect()
    _show_secret(client.post(f"{_path(client, project, name)}rotate/"), as_json)


@command.command()
@click.argument("name")
@named.in_a_project
def deliveries(name: str, project: str, as_json: bool) -> None:
    """List the last 20 deliveries, and what each woke."""
    client = lookup.connect()
    found = client.get(f"{_path(client, project, name)}deliveries/", limit=_DELIVERIES_SHOWN)["results"]
    rows = [(cards.local_time(row["received_at"]), row["scheme"], row["delivery_id"], row["summary"]) for row in found]
    empty = "None in the last 7 days. A request with the wrong secret leaves no record."
    output.listing(found, ("RECEIVED", "PROOF", "ID", "RESULT"), rows, empty=empty, as_json=as_json)


@command.command()
@click.argument("name")
@named.in_a_project
def remove(name: str, project: str, as_json: bool) -> None:
    """Remove one. Each follow-up that waits on it comes due, and says so."""
    client = lookup.connect()
    row = named.pick(_rows(client, project), name, "webhook")
    client.delete(f"webhooks/{row['id']}/")
    output.report(row, f"Removed {row['name']}.", as_json=as_json)


def _rows(client: Client, project: str) -> list[Row]:
    return list(client.pages(f"projects/{lookup.project_id(client, project)}/webhooks/"))


def _path(client: Client, project: str, name: str) -> str:
    return f"webhooks/{named.pick(_rows(client, project), name, 'webhook')['id']}/"


def _last(delivery: Row | None) -> str:
    return f"{cards.local_time(delivery['received_at'])}: {delivery['summary']}" if delivery else ""


def _show_secret(row: Row, as_json: bool) -> None:
    said = f"URL:     {row['url']}\nSecret:  {row['secret']}\n\nCopy the secret now: it is not shown again."
    output.report(row, said, as_json=as_json)
