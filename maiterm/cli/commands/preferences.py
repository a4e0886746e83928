import asyncio
from contextlib import suppress
from dataclasses import asdict

import click

from maiterm.cli import lookup, output
from maiterm.common import local_wire
from maiterm.common.client import refuse_inside_agent
from maiterm.common.errors import Invalid
from maiterm.common.home import Home
from maiterm.common.text import parse_id
from maiterm.host.local import HostDown, ask_host
from maiterm.host.terminal_preferences import TerminalPreferences

_OF_THIS_MACHINE = asdict(TerminalPreferences())


@click.command()
@click.argument("name", required=False)
@click.argument("value", required=False)
@output.json_option
def command(name: str | None, value: str | None, as_json: bool) -> None:
    """Show the preferences, or set one.

    \b
    maiterm preferences restart_agent off
    maiterm preferences status_line off
    maiterm preferences panel_key Alt-s

    The status line, the keys and the panel's width belong to this machine. The rest are yours on the server.
    """
    home, name = Home.find(), name and name.replace("-", "_")
    values = asdict(TerminalPreferences.load(home))
    if name not in _OF_THIS_MACHINE:
        values = lookup.connect().get("preferences/") | values
    if name and name not in values:
        raise Invalid("invalid", f"There is no preference {name!r}. There are: {', '.join(values)}.")
    if name and value is not None:
        values = _set(home, name, _read(name, value, like=values[name]))
    shown = {name: values[name]} if name else values
    output.report(shown, "\n".join(output.table([(key, _words(each)) for key, each in shown.items()])), as_json=as_json)


def _read(name: str, value: str, *, like: object) -> object:
    if isinstance(like, float):
        return value  # the server reads it, and names its range
    if not isinstance(like, bool):
        return parse_id(value) if isinstance(like, int) else value
    try:
        return click.BOOL.convert(value, None, None)
    except click.BadParameter:
        raise Invalid("invalid", f"{name} is on or off, not {value!r}.") from None


def _set(home: Home, name: str, value: object) -> dict[str, object]:
    if name not in _OF_THIS_MACHINE:
        return dict(lookup.connect().patch("preferences/", **{name: value}))
    refuse_inside_agent()
    preferences = TerminalPreferences.load(home).changed(**{name: value})
    preferences.save(home)
    with suppress(HostDown):  # the next host reads the file
        asyncio.run(ask_host(home, local_wire.status_line_configure()))
    return asdict(preferences)


def _words(value: object) -> object:
    if isinstance(value, float):
        return f"{value:g}"
    return ("on" if value else "off") if isinstance(value, bool) else value
