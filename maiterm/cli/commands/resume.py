import click

from maiterm.cli import lookup, machine, outcomes, output, server, terminal
from maiterm.cli.commands import attach
from maiterm.cli.output import Row
from maiterm.common.choosing import choose_tab
from maiterm.common.client import Client, refuse_inside_agent
from maiterm.common.errors import NotFound, Refused
from maiterm.common.home import Home
from maiterm.common.text import plural

_WAYS_BACK = ("wake", "restore", "reload")


@click.command()
@click.argument("tab", default="", shell_complete=lookup.complete_tab)
@click.option(
    "--all", "everything", is_flag=True, help="Every open tab here whose agent has exited, in the background."
)
@click.option("--detach", is_flag=True, help="Start it, and do not show it in this terminal.")
@output.json_option
@click.pass_context
def command(context: click.Context, tab: str, everything: bool, detach: bool, as_json: bool) -> None:
    """Start a stopped agent again on its session.

    TAB is a name or an id. Leave it out if only one agent is stopped, or only one in this folder. A suspended tab is
    woken, and an archived one restored.
    """
    if tab and everything:
        raise click.UsageError("Name a tab or give --all, not both.")
    refuse_inside_agent()
    home = Home.find()
    client, recorded = _connect(home, start=bool(machine.tabs(home))), _running(home)
    here = [row for row in client.pages("tabs/") if row["id"] in recorded]
    stopped = [row for row in here if not recorded[row["id"]]]
    if everything:
        _start_each(client, [row for row in stopped if row["state"] == "open"], as_json)
        return
    if not (tab or stopped):
        raise NotFound("No agent on this machine is stopped. To see a running one: maiterm attach")
    row = choose_tab(here if tab else stopped, tab, folder=terminal.current_folder)
    if detach or as_json:
        _start_each(client, [row] if row in stopped else [], as_json)
        return
    if row["state"] != "open":
        _start(client, row)
    context.invoke(attach.command, tab=str(row["id"]))


def _connect(home: Home, *, start: bool) -> Client:
    if start:
        if not server.serving(home):
            server.ensure_running(home)
            output.say(f"The {machine.own_process(home)} was not running, so it was started.", err=True)
        machine.wait_for_host(home)
    return Client.connect(home)


def _running(home: Home) -> dict[int, bool]:
    return {each.id: machine.agent_runs(each) for each in machine.tabs(home)}


def _start(client: Client, tab: Row) -> str:
    verb = next((verb for verb in _WAYS_BACK if verb in tab["controls"]), "reload")
    return outcomes.launch(client, tab, verb)[1]


def _start_each(client: Client, tabs: list[Row], as_json: bool) -> None:
    """One after another: an agent's start takes a core for seconds."""
    results = []
    for tab in tabs:
        if _running(Home.find()).get(tab["id"]):  # a follow-up has restarted it meanwhile, and it may be at work
            continue
        try:
            started, said = True, f"Started tab {tab['id']} ({tab['name']}). {_start(client, tab)}".strip()
        except Refused as refusal:
            started, said = False, refusal.message
        results.append({"tab": tab["id"], "started": started, "detail": said})
        if not as_json:
            output.say(said)
    if as_json or not results:
        output.report(results, "No agent needed starting.", as_json=as_json)
    if failures := sum(not result["started"] for result in results):
        raise Refused("not_resumed", f"{plural(failures, 'agent')} of {len(tabs)} did not start. See: maiterm doctor")
