import json
import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

import click

from maiterm.cli import lookup, output, terminal, verbs
from maiterm.cli.output import Row
from maiterm.cli.over_ssh import run_there
from maiterm.cli.server import ensure_running
from maiterm.common import local_wire, worktree_names
from maiterm.common.client import Client, refuse_inside_agent
from maiterm.common.environment import inside_agent
from maiterm.common.errors import NotFound, Refused
from maiterm.common.home import Home
from maiterm.common.text import one_line
from maiterm.host import folder_access
from maiterm.host.git import worktrees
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
@click.option("--task", type=lookup.Id(), help="Claim this task, and give it to the agent as its first prompt.")
@click.option("--worktree", is_flag=True, help="Give the agent a checkout and a branch of its own.")
@terminal.ssh_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- ARGS]")
def command(
    runtime: str,
    name: str,
    project: str,
    detach: bool,
    as_json: bool,
    ssh: str | None,
    arguments: tuple[str, ...],
    task: int | None = None,
    worktree: bool = False,
) -> None:
    """Start an agent in a new tab.

    RUNTIME is claude, codex, gemini, opencode, or demo, which needs no account. ARGS go to the agent.
    """
    home = Home.find()
    if ssh:
        flags = ["--detach"] * detach + ["--json"] * as_json + ["--worktree"] * worktree
        flags += ["--task", str(task)] if task else []
        run_there(home, ssh, "run", runtime, "--name", name, "--project", project, *flags, "--", *arguments)
    # These fail before a server is started for nothing.
    find_runtime(home, runtime).find(os.environ)
    check_tmux()
    folder_access.check(home, terminal.current_folder())
    size = None if detach else terminal.size("Add --detach to start it in the background.")
    row = _startable(home, task, project) if task else None
    about = (row["id"], row["title"]) if row else (secrets.token_hex(3), name or runtime)
    umask = os.umask(0o077)
    opened = terminal.ask(
        home,
        local_wire.run(
            runtime=runtime,
            arguments=arguments,
            name=name,
            project=str(row["project"]) if row else project,
            folder=terminal.current_folder(),
            environment=dict(os.environ),
            umask=umask,
            size=size,
            worktree=worktree_names.name_for(*about) if worktree else "",
        ),
    )
    if row:
        _give(home, row, opened["tab"])
    if worktree and (worktrees.checkout_of(Path(terminal.current_folder())) / ".gitmodules").exists():
        output.say("Submodules start empty in a worktree. `git submodule update --init` there fills them.", err=True)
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


def _startable(home: Home, task: int, project: str) -> Row:
    refuse_inside_agent()
    ensure_running(home)
    client = Client.connect(home)
    row: Row = client.get(f"tasks/{task}/")
    if row["question"]:
        raise Refused("open_question", f"#{task} waits for an answer. Answer or dismiss its question first.")
    if row["tab"] and row["lane"] not in ("done", "dropped"):
        advice = f"Release it first: maiterm tasks unassign {task}"
        raise Refused("assigned", f"#{task} belongs to tab {row['tab_name']}. {advice}")
    verbs.action_named(row, "start")
    with suppress(NotFound):  # a folder with no project yet can be the first of this one
        if lookup.project_id(client, project) != row["project"]:
            advice = f"Run this in its folder, or give --project {row['project']}."
            raise Refused("other_project", f"#{task} is in the project {row['project_name']}. {advice}")
    return row


def _give(home: Home, task: Row, tab: int) -> None:
    client = Client.connect(home)
    try:
        client.post(f"tasks/{task['id']}/start/", tab=tab, whole=True, was={"tab": None, "lane": task["lane"]})
    except Refused:  # another took it meanwhile
        client.post(f"tabs/{tab}/close/")
        raise
