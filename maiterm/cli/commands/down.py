import asyncio

import click

from maiterm.cli import machine, output, server
from maiterm.cli.output import Row
from maiterm.common.client import refuse_inside_agent
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.host import processes

_STRAY = "an agent whose launch record is lost"


@click.command("down")
@click.option("--all", "everything", is_flag=True, help="Stop the agents and services too. Their tabs stay.")
@output.json_option
def command(everything: bool, as_json: bool) -> None:
    """Stop the server, and list what still runs."""
    home = Home.find()
    if everything:
        refuse_inside_agent()
    names = machine.names(home, list(map(_path, _running(home))))
    was_running, process = server.stop(home), machine.own_process(home)
    found = [row | {"name": names.get(_path(row), "")} for row in _running(home)]
    found += [{"kind": "process", "id": pid, "name": "", "what": _STRAY} for pid in machine.strays(home)]
    lines = [f"Stopped the {process}." if was_running else f"The {process} was not running."]
    if everything:
        _stop_all(home)
    if found:
        advice = (
            "Start the agents again with: maiterm resume --all" if everything else "Stop them with: maiterm down --all"
        )
        rows = output.table([(f"{row['kind']} {row['id']}", row["name"], row["what"]) for row in found])
        lines += ["Also stopped:" if everything else "Still running:", *(f"  {row}" for row in rows), advice]
    result = {
        "was_running": was_running,
        "running": [] if everything else found,
        "stopped": found if everything else [],
    }
    output.report(result, "\n".join(lines), as_json=as_json)


def _running(home: Home) -> list[Row]:
    agents = [
        {"kind": "tab", "id": tab.id, "what": f"{tab.record.runtime} in {output.short_path(tab.record.folder)}"}
        for tab in filter(machine.agent_runs, machine.tabs(home))
    ]
    return agents + [{"kind": "service", "id": service, "what": ""} for service in sorted(machine.services(home))]


def _path(row: Row) -> str:
    return f"{row['kind']}s/{row['id']}/"


def _stop_all(home: Home) -> None:
    for pid in machine.strays(home):
        asyncio.run(processes.end_group(pid))
    agents = list(filter(machine.agent_runs, machine.tabs(home)))
    asyncio.run(machine.stop_everything(home, agents, list(machine.services(home).values())))
    if keepers := machine.services(home).values():
        raise Refused("still_running", f"A service did not stop. End process {', '.join(map(str, keepers))} yourself.")
