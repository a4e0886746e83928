import json

import click
import segno

from maiterm.common.client import Client
from maiterm.common.home import Home
from maiterm.common.text import duration


@click.command("pair")
@click.option("--answers-only", is_flag=True, help="The phone can answer questions, and do nothing else.")
@click.option("--json", "as_json", is_flag=True, help="Print the link as JSON, with no QR code.")
def command(as_json: bool, answers_only: bool = False) -> None:
    """Show a QR code that pairs one phone with your account."""
    link = Client.connect(Home.find()).post("pairing-links/", answers_only=answers_only)
    if as_json:
        click.echo(json.dumps(link))
        return
    segno.make(link["url"], error="l").terminal(compact=True, border=2)
    click.echo(f"Scan it, or open {link['url']}\nIt works once, for {duration(link['seconds'])}.")
    if link["warning"]:
        click.echo(link["warning"], err=True)
