import click

from maiterm.cli import autostart, machine, output, server
from maiterm.common.client import refuse_inside_agent
from maiterm.common.errors import Refused
from maiterm.common.home import Home


@click.command()
@click.option("--remove", is_flag=True, help="Undo it. A running server goes on running.")
@click.option("--status", is_flag=True, help="Only say whether it is set up.")
@output.json_option
def command(remove: bool, status: bool, as_json: bool) -> None:
    """Have the server start by itself after a reboot.

    Sets up a systemd user unit, or on macOS a launchd agent, and hands the server over to it. Agents keep running.
    """
    manager = autostart.manager(Home.find())
    if status:
        said = f"Autostart is set up in {manager.file}." if manager.installed else "Autostart is not set up."
    else:
        refuse_inside_agent()
        machine.inherit_server_settings(manager.home)
        said = _remove(manager) if remove else _install(manager)
    output.report({"installed": manager.installed, "file": str(manager.file), "detail": said}, said, as_json=as_json)


def _install(manager: autostart.Manager) -> str:
    when = manager.install()
    was_running = server.stop(manager.home)
    try:
        connection = manager.start()
    except Refused:
        if was_running:
            server.ensure_running(manager.home)
        raise
    machine.wait_for_host(manager.home)
    return f"Set up {manager.file}. maiterm is running at {connection.url}. {when}"


def _remove(manager: autostart.Manager) -> str:
    if not manager.installed:
        return "Autostart was not set up."
    was_running = server.stop(manager.home)  # it may be the manager's child, which launchd would end with its job
    manager.remove()
    if was_running:
        server.ensure_running(manager.home)
        machine.wait_for_host(manager.home)
    return f"Removed {manager.file}."
