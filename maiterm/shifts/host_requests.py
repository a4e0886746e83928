"""What a host is told of its shifts, and what it asks and reports."""

from collections.abc import Sequence

from approvals_app.push.queries import destinations_for
from followups_app.times import time_words
from maiterm.common import wire
from maiterm.common.errors import NotFound
from maiterm.common.text import printable, shorten
from maiterm.core.access import can_change, check_can_change
from maiterm.core.models import Host, Preferences
from maiterm.core.queries.projects import project_for
from maiterm.delivery import link
from maiterm.shifts.actions import landing, opening
from maiterm.shifts.models import Pool, Shift
from maiterm.shifts.planning import Stage, State
from maiterm.shifts.queries.shifts import bounced_in, pools_of, watched_on, with_id, with_the_host
from maiterm.shifts.queries.tasks import outlook


@link.section(wire.SHIFTS)
def shift_rows(host: Host) -> list[wire.ShiftRow]:
    return [_row(shift) for shift in watched_on(host.pk) if can_change(host.owner, shift.project_id)]


def _row(shift: Shift) -> wire.ShiftRow:
    jobs: list[wire.ShiftJob] = [
        {
            "assignment": each.pk,
            "step": each.step,
            "stage": each.stage,
            "worktree": each.worktree,
            "tab": each.tab_id,
            "subject": each.title,
            "sha": each.sha,
            "bounced": each.stage == Stage.MERGING and each.number in bounced_in(shift.pk),
        }
        for each in with_the_host(shift.pk)
    ]
    return {
        "id": shift.pk,
        "running": shift.state == State.RUNNING,
        "begun": shift.begun or shift.ended_at is not None,
        "checkout": shift.checkout,
        "branch": shift.branch,
        "base": shift.base,
        "recipe": pools_of(shift.pk)[0].key,
        "setup": shift.setup,
        "check": shift.check_command,
        "pass_env": shift.pass_env,
        "timeout_seconds": shift.timeout_seconds,
        "jobs": jobs,
    }


@link.handles(wire.shift_open)
def open_shift(
    host: Host,
    project: int,
    recipe: wire.RecipeFields,
    agents: int,
    settings: wire.ShiftSettings,
    base: str,
    branches: Sequence[str],
    dry_run: bool,
) -> wire.ShiftPlan:
    found = project_for(host.owner, project)
    check_can_change(host.owner, project)
    opening.check_agents(agents)
    shift = opening.draft_shift(
        host=host, project=found, settings=settings, checkout=recipe["checkout"], base=base, taken=branches
    )
    tasks: list[wire.PlannedTask] = [
        {"id": each.task.pk, "title": each.task.title, "why_not": each.why_not} for each in outlook(shift)
    ]
    if not dry_run:
        opening.open_shift(shift=shift, pools=[_pool(recipe, agents)])
    until = time_words(shift.until, host) if shift.until else ""
    return {"shift": shift.pk, "branch": shift.branch, "until": until, "tasks": tasks, "warnings": _warnings(host)}


@link.handles(wire.shift_join)
def join(host: Host, shift: int, recipe: wire.RecipeFields, agents: int) -> None:
    found = _shift_on(host, shift)
    if recipe["checkout"] != found.checkout:
        raise NotFound(f"Shift {shift} works in {found.checkout}. Run this there.")
    opening.check_agents(agents)
    opening.add_agents(shift=found, pool=_pool(recipe, agents))


@link.handles(wire.shift_done)
def done(
    host: Host,
    shift: int,
    assignment: int | None,
    step: int,
    outcome: wire.ShiftOutcome,
    detail: str = "",
    output: str = "",
    sha: str = "",
    commits: int = 0,
    turns: int | None = None,
    tokens: int | None = None,
) -> None:
    result = wire.JobResult(outcome, shorten(detail, 1200), printable(output), sha, commits, turns, tokens)
    if assignment is None:
        landing.report_begun(shift=_shift_on(host, shift), result=result)
    else:
        landing.report_job(shift=_shift_on(host, shift), assignment_id=assignment, step=step, result=result)


def _pool(recipe: wire.RecipeFields, agents: int) -> Pool:
    label = shorten(recipe["label"], 120)
    return Pool(agents=agents, key=recipe["key"], runtime=recipe["runtime"], label=label, folder=recipe["folder"])


def _shift_on(host: Host, shift_id: int) -> Shift:
    for shift in with_id(shift_id):
        if shift.host_id == host.pk:
            return shift
    raise NotFound(f"This machine has no shift {shift_id}.")


def _warnings(host: Host) -> list[str]:
    preferences = Preferences.of(host.owner)
    unheard = "Nothing will reach you away from this desk. Run `maiterm pair`, or add a URL under Preferences."
    unmended = "Your preferences keep maiterm from recovering an agent that fails, crashes or meets its usage limit."
    recovers = preferences.follow_ups_on and preferences.keep_going and preferences.restart_agent
    return [unheard] * (not destinations_for(host.owner).exists()) + [unmended] * (not recovers)
