"""What `run`, `attach` and `connect` share: asking the local host, and showing a tab in the caller's terminal."""

import asyncio
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, overload

import click

from maiterm.cli.server import ensure_running
from maiterm.common import local_wire
from maiterm.common.declarations import LocalCall, spelled_out
from maiterm.common.environment import scrubbed
from maiterm.common.errors import Refused, Unavailable
from maiterm.common.home import Home
from maiterm.host import panes, processes, repository
from maiterm.host.local import HostDown, ask_host
from maiterm.host.tmux import SUSPEND_STATUS, Tmux, TmuxFailed

HOST_START_SECONDS = 30
REMINDER_SECONDS = 0.2
VIA_VARIABLE = "MAITERM_VIA_SSH"
_TERMINAL_VARIABLES = ("COLORTERM", "TERMINFO", "TERMINFO_DIRS")

R = TypeVar("R")

ssh_option = click.option("--ssh", metavar="HOST[:FOLDER]", help="Run it on that machine, through an SSH tunnel.")


@overload
def ask(home: Home, request: LocalCall[R], /) -> R: ...
@overload
def ask(home: Home, request: str, /, **args: Any) -> dict[str, Any]: ...
def ask(home: Home, request: str | LocalCall[Any], /, **args: Any) -> Any:
    """Start the server if none runs, then ask its host."""
    ensure_running(home)
    name, args = spelled_out(request, args)
    return ask_running_host(home, name, **args)


@overload
def ask_running_host(home: Home, request: LocalCall[R], /) -> R: ...
@overload
def ask_running_host(home: Home, request: str, /, **args: Any) -> dict[str, Any]: ...
def ask_running_host(home: Home, request: str | LocalCall[Any], /, **args: Any) -> Any:
    """One that has just been started is given the time to come up."""
    name, args = spelled_out(request, args)
    deadline = time.monotonic() + HOST_START_SECONDS
    while True:
        try:
            return asyncio.run(ask_host(home, name, **args))
        except HostDown:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def attach_command(tab: int) -> str:
    """As the user types it, who may have reached this machine through --ssh."""
    via = os.environ.get(VIA_VARIABLE)
    return shlex.join(["maiterm", "attach", str(tab), *(["--ssh", via] if via else [])])


def current_folder() -> str:
    try:
        folder = Path.cwd()
    except OSError:
        raise Refused("folder_gone", "The current folder no longer exists. Change to one that does.") from None
    repository.check_name(folder)
    return str(folder)


def size(advice: str) -> list[int]:
    """Refuses, before anything is started, if there is no terminal to show an agent in."""
    if not (os.isatty(0) and os.isatty(1)) or os.environ.get("TERM", "dumb") == "dumb":
        raise Refused("no_terminal", f"There is no terminal here to show the agent in. {advice}")
    columns, rows = os.get_terminal_size(0)
    return [columns or panes.DEFAULT_SIZE[0], rows or panes.DEFAULT_SIZE[1]]


def show(home: Home, terminal: local_wire.Terminal) -> int:
    """Be the agent's terminal until it exits or the human leaves. Returns the exit status for the caller's shell."""
    while (status := asyncio.run(_attach(Tmux(home), terminal["pane"]))) == SUSPEND_STATUS:
        click.echo(f"The agent keeps running. Come back with `fg` or `{attach_command(terminal['tab'])}`.", err=True)
        os.killpg(0, signal.SIGTSTP)
    if not (ending := asyncio.run(_ending(home, terminal))):
        click.echo(f"The agent keeps running. Come back with `{attach_command(terminal['tab'])}`.", err=True)
        return status
    if ending["output"]:
        sys.stdout.write(ending["output"] + "\x1b[0m\n")
        sys.stdout.flush()
    click.echo(ending["summary"], err=True)
    return ending["code"]


async def _attach(tmux: Tmux, pane: str) -> int:
    # The client hands its whole environment to the tmux server.
    environment = scrubbed() | {name: os.environ[name] for name in _TERMINAL_VARIABLES if name in os.environ}
    colours = ["-T", "RGB"] if environment.get("COLORTERM") in ("truecolor", "24bit") else []
    leave_if_over = ["if-shell", "-F", "-t", pane, "#{pane_dead}", "detach-client"]
    program, *arguments = tmux.command_line(["attach-session", "-t", pane], leave_if_over)
    # It draws through standard input's terminal, and uses standard output only to say "[detached]".
    client = await asyncio.create_subprocess_exec(
        program, *colours, *arguments, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    reminding = asyncio.create_task(_remind_of_exit(tmux, pane))
    complaint = (await client.communicate())[1].decode(errors="replace")
    reminding.cancel()
    await asyncio.wait([reminding])
    if "terminal" in complaint:  # anything else means that the agent had gone before we came
        raise Refused("bad_terminal", f"tmux cannot use this terminal ({complaint.strip()}). The agent keeps running.")
    return await client.wait()


async def _remind_of_exit(tmux: Tmux, pane: str) -> None:
    """With the host down, nothing else would tell a tmux that has missed the agent's exit to let this client go."""
    with suppress(TmuxFailed, ValueError):
        while True:  # a reload puts another process in the pane
            await processes.exited(int(await tmux.run("display-message", "-p", "-t", pane, "#{pane_pid}")))
            await asyncio.sleep(REMINDER_SECONDS)
            await panes.collect_statuses(tmux)


async def _ending(home: Home, terminal: local_wire.Terminal) -> local_wire.Ending:
    with suppress(Unavailable):
        return await ask_host(home, local_wire.ending(key=terminal["key"]))
    tmux, later = Tmux(home), "The server will hear of it when it next starts."
    with suppress(TmuxFailed):
        if await tmux.run("display-message", "-p", "-t", terminal["pane"], "#{pane_dead}") == "0\n":
            return {}
    if remains := await panes.remains(tmux, terminal["pane"], terminal["key"]):
        return {"output": remains.output, "code": remains.code, "summary": f"The agent {remains}. {later}"}
    return {"output": "", "code": 1, "summary": f"The agent's terminal is gone. {later}"}
