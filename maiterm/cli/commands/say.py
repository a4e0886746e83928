import click

from maiterm.cli import lookup, outcomes, output
from maiterm.cli.output import json_option


@click.command()
@click.argument("tab", shell_complete=lookup.complete_tab)
@click.argument("text", nargs=-1, required=True)
@json_option
def command(tab: str, text: tuple[str, ...], as_json: bool) -> None:
    """Have your words typed to an agent.

    One that has exited is restarted. With - for TEXT, read standard input.
    """
    client = lookup.connect()
    words = output.standard_input() if text == ("-",) else " ".join(text)
    reply = outcomes.told(client, client.post(f"tabs/{lookup.find_tab(client, tab)['id']}/say/", text=words))
    output.report(reply, reply["told"], as_json=as_json)
