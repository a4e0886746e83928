import json
import os
import sys

import click

from maiterm.cli import terminal
from maiterm.cli.over_ssh import run_there
from maiterm.common import local_wire
from maiterm.common.environment import inside_agent
from maiterm.common.home import Home
from maiterm.common.text import one_line
from maiterm.host import folder_access
from maiterm.host.runtimes.registry import find_runtime, runtime_names
from maiterm.host.tmux import check_tmux

JSON_KEYS = ("tab", "project", "mcp_url", "token", "tmux_socket", "pane")


def _complete_runtime(context: click.Context, parameter: click.Parameter, begun: str) -> list[str]:
    return [name for name in runtime_names(Home.find()) if name.startswith(begun)]


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("runtime", shell_complete=_complete_runtime)
@click.option("--name", default="", help="The tab's name.")
@click.option("--project", default="", help="A project's name or id. Default: this folder's repository.")
@click.option("--detach", is_flag=True, help="Start the agent and return at once.")
@click.option("--json", "as_json", is_flag=True, help="Print the tab's ids, MCP settings and tmux pane as JSON.")
@terminal.ssh_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- ARGS]")
def command(
    runtime: str, name: str, project: str, detach: bool, as_json: bool, ssh: str | None, arguments: tuple[str, ...]
) -> None:
    """Start an agent in a new tab.

    RUNTIME is claude, codex, gemini, opencode, or demo, which needs no account. ARGS go to the agent.
    """
    home = Home.find()
    if ssh:
        flags = ["--detach"] * detach + ["--json"] * as_json
        run_there(home, ssh, "run", runtime, "--name", name, "--project", project, *flags, "--", *arguments)
    # These fail before a server is started for nothing.
    find_runtime(home, runtime).find(os.environ)
    check_tmux()
    folder_access.check(home, terminal.current_folder())
    size = None if detach else terminal.size("Add --detach to start it in the background.")
    umask = os.umask(0o077)
    opened = terminal.ask(
        home,
        local_wire.run(
            runtime=runtime,
            arguments=arguments,
            name=name,
            project=project,
            folder=terminal.current_folder(),
            environment=dict(os.environ),
            umask=umask,
            size=size,
        ),
    )
    if as_json:
        # With the new tab's token, one agent could pass for another.
        click.echo(
            json.dumps({key: dict(opened)[key] for key in JSON_KEYS} | ({"token": ""} if inside_agent() else {}))
        )
    elif detach:
        tab = f"Tab {opened['tab']} ({one_line(opened['name'])}) runs in {one_line(opened['project_name'])}."
        click.echo(f"{tab} See it with `{terminal.attach_command(opened['tab'])}`.")
    if not detach:
        sys.exit(terminal.show(home, opened))
