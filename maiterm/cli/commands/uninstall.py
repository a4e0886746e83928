import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import click

from maiterm.cli import autostart, machine, output, server
from maiterm.common.client import refuse_inside_agent
from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.common.text import plural
from maiterm.host.runtimes.registry import find_runtime, runtime_names
from maiterm.host.tabs import Tab
from maiterm.host.tmux import Tmux


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be removed, and change nothing.")
@output.json_option
def command(dry_run: bool, as_json: bool) -> None:
    """Remove all that maiterm put outside its data folder.

    Stops the server, and prints the command that continues each tab's session without maiterm. Agents keep running,
    and the data folder and the program stay.
    """
    home = Home.find()
    manager, tabs = autostart.manager(home), machine.tabs(home)
    agents = sum(map(machine.agent_runs, tabs))
    files = _runtime_files(home, tabs) + _socket_link(home)
    removed = [*[manager.file] * manager.installed, *files]
    resumes = [{"tab": tab.id, "command": _resume_command(tab)} for tab in tabs]
    lines = []
    if not dry_run:
        refuse_inside_agent()
        lines += [f"Stopped the {machine.own_process(home)}."] * server.stop(home)
        if manager.installed:
            manager.remove()
        for path in files:
            _remove(path)
    lines += [f"{'Would remove' if dry_run else 'Removed'} {path}" for path in removed] or [
        "There is nothing to remove."
    ]
    if resumes:
        lines += ["", "To continue without maiterm:"]
        lines += [
            f"  {each['command']}  # tab {each['tab']}{' has no session' * (not each['command'])}" for each in resumes
        ]
    if agents:
        lines += ["", f"Still running: {plural(agents, 'agent')}. Stop them with: maiterm down --all"]
    if home.path.exists():
        lines += ["", f"Your data stays in {home.path}."]
    result = {"dry_run": dry_run, "removed": list(map(str, removed)), "resume": resumes, "data_folder": str(home.path)}
    output.report(result, "\n".join(lines), as_json=as_json)


def _runtime_files(home: Home, tabs: list[Tab]) -> list[Path]:
    """A tab may have been started with another configuration folder than this shell names."""
    found: set[Path] = set()
    for name in runtime_names(home):
        with suppress(Refused):  # a runtime that no longer loads must not keep the others' files in place
            runtime = find_runtime(home, name)
            for environment in [os.environ, *(tab.record.variables for tab in tabs if tab.record.runtime == name)]:
                found.update(runtime.installed_files(environment))
    return sorted(found)


def _socket_link(home: Home) -> list[Path]:
    """The short way to a data folder whose own path is too long for a socket."""
    if not (home.path / "host").is_dir():
        return []
    folder = Tmux(home).socket.parent
    return [] if folder.is_relative_to(home.path) else [folder]


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _resume_command(tab: Tab) -> str:
    record = tab.record
    with suppress(Refused):
        if record.prompted and (runtime := tab.runtime).valid_session(record.session_id):
            named = [name for name in runtime.config_variables if name in record.variables]
            settings = [f"{name}={shlex.quote(record.variables[name])}" for name in named]
            resume = shlex.join([runtime.program, *runtime.resume_arguments(record.session_id)])
            return f"cd {shlex.quote(record.folder)} && {' '.join([*settings, resume])}"
    return ""
