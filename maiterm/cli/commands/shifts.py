import os
from collections.abc import Callable
from typing import Any, cast

import click

from maiterm.cli import cards, lookup, output, terminal
from maiterm.cli.output import json_option
from maiterm.cli.server import ensure_running
from maiterm.common import local_wire, wire
from maiterm.common.client import refuse_inside_agent
from maiterm.common.home import Home
from maiterm.common.text import duration, one_line, plural
from maiterm.host import folder_access
from maiterm.host.runtimes.registry import find_runtime
from maiterm.host.tmux import check_tmux

_TASKS_SHOWN = 50
_AGENT_ARGUMENTS = {"ignore_unknown_options": True}
_RUNS_THEIR_CODE = "These commands run code that the agents wrote, as you, and with no sandbox."

_agents_option = click.option("--agents", type=int, default=2, show_default=True, help="How many work at once.")
_arguments = click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- ARGS]")


class ShiftId(lookup.Id):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return super().convert(str(value).removeprefix("n"), param, ctx)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Have several agents work through a plan, to one checked branch. With no command, list the shifts."""
    output.list_by_default(context, list_shifts, options)


@command.command("list")
@json_option
def list_shifts(as_json: bool) -> None:
    """List them, newest first."""
    shifts = list(lookup.connect().pages("shifts/"))
    rows = [
        (row["id"], row["name"], row["state"], row["progress"], row["branch"], cards.local_time(row["created_at"]))
        for row in shifts
    ]
    header, empty = ("ID", "NAME", "STATE", "TASKS", "BRANCH", "STARTED"), "There is none. See: maiterm shifts start -h"
    output.listing(shifts, header, rows, empty=empty, as_json=as_json)


@command.command(context_settings=_AGENT_ARGUMENTS)
@click.argument("runtime")
@click.option("--workstream", default="", help="Only its tasks. Default: the whole project's.")
@lookup.project_option
@_agents_option
@click.option("--until", default="", metavar="TIME", help="Start no task after this: HH:MM or ISO 8601.")
@click.option("--max-tasks", type=click.IntRange(1, 10**6), help="Start no more than this many.")
@click.option("--setup", default="", metavar="CMD", help="Run in each new worktree. $MAITERM_MAIN_CHECKOUT is yours.")
@click.option("--check", default="", metavar="CMD", help="Must pass on each merged result.")
@click.option(
    "--timeout-minutes",
    type=click.FloatRange(0, 1440, min_open=True),
    default=30,
    show_default=True,
    help="For each run of those commands.",
)
@click.option("--pass-env", multiple=True, metavar="NAME", help="Give those commands this variable.")
@click.option("--review", is_flag=True, help="Merge a task only once you have accepted it.")
@click.option("--new-tasks", is_flag=True, help="Also take tasks that others file or rewrite meanwhile.")
@click.option("--take-assigned", is_flag=True, help="Also take To-do tasks that belong to a tab.")
@click.option("--dry-run", is_flag=True, help="Print the plan, and start nothing.")
@json_option
@_arguments
def start(
    runtime: str, project: str, agents: int, dry_run: bool, as_json: bool, arguments: tuple[str, ...], **asked: Any
) -> None:
    """Start a shift in this repository, and return. ARGS go to each agent."""
    home, launch = Home.find(), _launch(runtime, agents, arguments)
    asked |= {"pass_env": list(asked["pass_env"]), "timeout_seconds": max(1, round(60 * asked.pop("timeout_minutes")))}
    settings, client = cast(wire.ShiftSettings, asked), lookup.connect()
    where = lookup.project_id(client, project)
    plan = terminal.ask(home, local_wire.shift_open(project=where, launch=launch, settings=settings, dry_run=True))
    output.say("\n".join(_plan(plan, settings, launch)), err=as_json)
    if dry_run:
        output.report(plan, "\nNothing was started.", as_json=as_json)
        return
    plan = terminal.ask(home, local_wire.shift_open(project=where, launch=launch, settings=settings, dry_run=False))
    said = f"\nShift {plan['shift']} has started. See how it goes with: maiterm shifts report {plan['shift']}"
    output.report(client.get(f"shifts/{plan['shift']}/"), said, as_json=as_json)


@command.command(context_settings=_AGENT_ARGUMENTS)
@click.argument("shift", metavar="ID", type=ShiftId())
@click.argument("runtime")
@_agents_option
@json_option
@_arguments
def add(shift: int, runtime: str, agents: int, as_json: bool, arguments: tuple[str, ...]) -> None:
    """Give a shift more agents, of any runtime."""
    joined = terminal.ask(Home.find(), local_wire.shift_join(shift=shift, launch=_launch(runtime, agents, arguments)))
    for warning in joined["warnings"]:
        output.say(f"Warning: {warning}", err=True)
    row = lookup.connect().get(f"shifts/{shift}/")
    output.report(row, f"Shift {shift} now has {', '.join(row['agents'])}.", as_json=as_json)


@command.command()
@click.argument("shift", metavar="ID", type=ShiftId())
@json_option
def report(shift: int, as_json: bool) -> None:
    """Print what it has done, as Markdown."""
    found = lookup.connect().get(f"shifts/{shift}/report/")
    output.report(found, found["text"], as_json=as_json)


@command.command()
@click.argument("shift", metavar="ID", type=ShiftId())
@click.argument("task", type=lookup.Id())
def include(shift: int, task: int) -> None:
    """Let it take a task that someone else filed or rewrote after it began."""
    lookup.connect().post(f"shifts/{shift}/include/", task=task)
    output.say(f"Shift {shift} may take #{task}.")


def _verb(verb: str, summary: str, *, takes_all: bool) -> None:
    def act(shift: int | None, as_json: bool, every: bool = False) -> None:
        if (shift is None) != every:
            raise click.UsageError("Give a shift's ID, or --all." if takes_all else "Give a shift's ID.")
        client = lookup.connect()
        listed = client.pages("shifts/") if every else []
        ids = [row["id"] for row in listed if verb in [each["name"] for each in row["actions"]]] if every else [shift]
        rows = [client.post(f"shifts/{each}/{verb}/") for each in ids]
        said = "\n".join(f"Shift {row['id']} is {row['state']}." for row in rows) or f"There is no shift to {verb}."
        output.report(rows if every else rows[0], said, as_json=as_json)

    options: list[Callable[[Any], Any]] = [
        click.argument("shift", metavar="ID", type=ShiftId(), required=False),
        json_option,
    ]
    for option in options + [click.option("--all", "every", is_flag=True, help="Each of yours.")] * takes_all:
        option(act)
    command.command(verb, help=summary)(act)


_verb("pause", "Start no more agents, and type nothing.", takes_all=True)
_verb("resume", "Go on with a paused one.", takes_all=False)
_verb("stop", "Interrupt its agents, and leave all work where it is.", takes_all=True)
_verb("dismiss", "Take its report out of Decisions.", takes_all=False)


def _launch(runtime: str, agents: int, arguments: tuple[str, ...]) -> local_wire.ShiftLaunch:
    refuse_inside_agent()
    find_runtime(home := Home.find(), runtime).find(os.environ)
    check_tmux()
    folder_access.check(home, terminal.current_folder())
    umask = os.umask(0o077)
    ensure_running(home)
    return {
        "runtime": runtime,
        "arguments": list(arguments),
        "agents": agents,
        "folder": terminal.current_folder(),
        "environment": dict(os.environ),
        "umask": umask,
    }


def _plan(plan: wire.ShiftPlan, settings: wire.ShiftSettings, launch: local_wire.ShiftLaunch) -> list[str]:
    taken = [f"#{task['id']} {task['title']}" for task in plan["tasks"] if not task["why_not"]]
    left = [f"#{task['id']} {task['title']}: {task['why_not']}" for task in plan["tasks"] if task["why_not"]]
    lines = [f"{plural(len(taken), 'task')}, in this order:", *_some(taken), *["Left out:", *_some(left)] * bool(left)]
    facts = {
        "Branch": plan["branch"],
        "Agents": f"{launch['agents']} × {' '.join([launch['runtime'], *launch['arguments']])}",
        "Set-up": settings["setup"],
        "Check": settings["check"] or "none, so work is merged unchecked",
        "Time limit": (settings["setup"] or settings["check"]) and f"{duration(settings['timeout_seconds'])} a command",
        "Variables": ", ".join(settings["pass_env"]),
        "Review": "yours, before each merge" * settings["review"],
        "Stops": " or ".join(
            [f"at {plan['until']}"] * bool(plan["until"])
            + [f"after {settings['max_tasks']} tasks"] * bool(settings["max_tasks"])
        )
        or "when nothing is left",
    }
    lines += ["", *(f"{name + ':':<12}{value}" for name, value in facts.items() if value)]
    warnings = [_RUNS_THEIR_CODE] * bool(settings["setup"] or settings["check"]) + plan["warnings"]
    return lines + ["", *(f"Warning: {warning}" for warning in warnings)] * bool(warnings)


def _some(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _TASKS_SHOWN:,} more"] * (len(lines) > _TASKS_SHOWN)
    return [f"  {one_line(line)}" for line in lines[:_TASKS_SHOWN] + more]
