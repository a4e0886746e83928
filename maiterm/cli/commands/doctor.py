from dataclasses import asdict

import click

from maiterm.cli import checks, output
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.common.text import one_line

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@output.json_option
def command(as_json: bool) -> None:
    """Check the set-up, and say why any message is held.

    Looks at tmux, the agent CLIs, the server, its scheduler and the host.
    Exits with 1 if there is a problem. A note is not one.
    """
    found = []
    for check in checks.run(Home.find()):
        found.append(check)
        if not as_json:
            state = click.style(f"{check.state:7}", fg=_COLOURS[check.state])
            click.echo(f"{state}  {check.name:9}  {one_line(check.detail)}")
    if as_json:
        output.report(list(map(asdict, found)), "", as_json=True)
    if problems := [check for check in found if check.state == "problem"]:
        raise Refused("unwell", problems[0].detail)
