import click

from maiterm import __version__
from maiterm.cli import autostart, machine, output, server
from maiterm.common.home import Home
from maiterm.common.text import plural


@click.command()
@output.json_option
def command(as_json: bool) -> None:
    """Replace the server and the host, as after an upgrade.

    Agents keep running.
    """
    home = Home.find()
    machine.inherit_server_settings(home)
    was_running, manager = server.stop(home), autostart.manager(home)
    if manager.installed:
        manager.install()  # an upgrade may have moved the Python that it names
        connection = manager.start()
    else:
        connection = server.ensure_running(home)
    machine.wait_for_host(home)
    agents = sum(map(machine.agent_runs, machine.tabs(home)))
    said = [
        "Restarted." if was_running else f"The {machine.own_process(home)} was not running, so it was started.",
        f"maiterm {__version__} {'is linked to' if connection.joined else 'is running at'} {connection.url}.",
        *[f"{plural(agents, 'agent')} kept running."] * bool(agents),
    ]
    result = {"was_running": was_running, "version": __version__, "url": connection.url, "agents": agents}
    output.report(result, " ".join(said), as_json=as_json)
