"""Starting a shift, which is its owner's consent to all that it types and runs."""

import itertools
from collections.abc import Collection
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Max, Sum
from django.utils import timezone

from followups_app.times import at_time
from maiterm.common import limits, wire, worktree_names
from maiterm.common.errors import Invalid, Refused
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Host, Preferences, Project
from maiterm.core.queries.changes import cursors
from maiterm.shifts import controls
from maiterm.shifts.actions.records import become, locked, save_shift
from maiterm.shifts.models import Pool, Shift
from maiterm.shifts.planning import State
from maiterm.shifts.queries.tasks import outlook, untaken
from tasks_app.lanes import Lane
from tasks_app.models import Task
from tasks_app.queries.rows import workstream_named

MOST_AGENTS = 32
LONGEST_COMMAND_SECONDS = 24 * 3600


def draft_shift(
    *, host: Host, project: Project, settings: wire.ShiftSettings, checkout: str, base: str, taken: Collection[str]
) -> Shift:
    """Unsaved. `taken` names the branches that the repository already has."""
    if not 1 <= settings["timeout_seconds"] <= LONGEST_COMMAND_SECONDS:
        raise Invalid("invalid", "The time limit of a command must be from 1 second to 24 hours.")
    shift = Shift(
        host=host,
        project=project,
        checkout=checkout,
        base=base,
        setup=limits.PROMPT.check("--setup", settings["setup"]),
        check_command=limits.PROMPT.check("--check", settings["check"]),
        until=_until(settings["until"], host),
        pass_env=settings["pass_env"],
        timeout_seconds=settings["timeout_seconds"],
        review=settings["review"],
        new_tasks=settings["new_tasks"],
        take_assigned=settings["take_assigned"],
        max_tasks=settings["max_tasks"],
    )
    return _with_scope_and_branch(shift, settings["workstream"], taken)


def open_shift(*, shift: Shift, pools: list[Pool]) -> Shift:
    check_agents(sum(pool.agents for pool in pools))
    with changing(shift.project_id, Actor.human(shift.host.owner)):
        _note_consent(shift)
        if all(each.why_not for each in outlook(shift)):
            raise Refused("nothing_to_do", f"“{shift.name}” has no To-do task that a shift can take. Add some first.")
        shift.save()
        for pool in pools:
            pool.pk, pool.shift = None, shift
            pool.save()
        save_shift(shift, "started", Actor.human(shift.host.owner))
    return shift


def repeat_shift(*, actor: Actor, shift: Shift, workstream: str) -> Shift:
    """With an earlier one's settings and stop time of day, from the commit that is checked out now."""
    controls.REPEAT.check(actor, shift)
    kept = ("host", "project", "checkout", "setup", "check_command", "pass_env", "timeout_seconds", "max_tasks")
    again = Shift(**{name: getattr(shift, name) for name in (*kept, "review", "new_tasks", "take_assigned")})
    if shift.until:
        until = shift.until.astimezone(ZoneInfo(shift.host.time_zone))  # so that days are added by the wall clock
        later = (until + timedelta(days=days) for days in itertools.count())
        again.until = next(moment for moment in later if moment > timezone.now())
    return open_shift(shift=_with_scope_and_branch(again, workstream, ()), pools=list(shift.pools.order_by("pk")))


def add_agents(*, shift: Shift, pool: Pool) -> Shift:
    owner = Actor.human(shift.host.owner)
    with locked(shift, owner) as shift:
        controls.takes_more(owner, shift)
        check_agents(pool.agents + shift.pools.aggregate(agents=Sum("agents"))["agents"])
        pool.shift = shift
        pool.save()
        save_shift(shift, "joined", owner)
        if shift.state == State.FINISHED:
            become(shift, State.RUNNING, actor=owner)
    return shift


def check_agents(count: int) -> None:
    if not 1 <= count <= MOST_AGENTS:
        raise Invalid("too_many", f"A shift has from 1 to {MOST_AGENTS} agents, and this would have {count}.")


def _until(text: str, host: Host) -> datetime | None:
    try:
        return at_time(text, host, timezone.now()) if text else None
    except Invalid as refusal:
        raise Invalid(refusal.code, refusal.message.replace("at ", "--until ", 1)) from None


def _with_scope_and_branch(shift: Shift, workstream: str, taken: Collection[str]) -> Shift:
    if not Preferences.of(shift.host.owner).task_tracking:
        raise Refused("tracking_off", "A shift's agents need the task tools: maiterm preferences task_tracking on")
    shift.workstream = workstream_named(shift.project_id, workstream) if workstream else None
    shift.whole_project = shift.workstream is None
    shift.name = shift.workstream.name if shift.workstream else shift.project.name
    first = worktree_names.branch_of(worktree_names.name_for(f"shift-{timezone.localdate()}", shift.name))
    used = {*taken, *Shift.objects.filter(host=shift.host, checkout=shift.checkout).values_list("branch", flat=True)}
    names = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    shift.branch = next(name for name in names if name not in used)
    _note_consent(shift)
    return shift


def _note_consent(shift: Shift) -> None:
    shift.cursor, shift.created_at = cursors([shift.project_id])[shift.project_id], timezone.now()
    shift.newest_task = Task.objects.aggregate(newest=Max("pk"))["newest"] or 0
    theirs = dict(untaken(shift).filter(stored_lane=Lane.TODO, tab__isnull=False).values_list("pk", "tab_id"))
    blocked = untaken(shift).filter(stored_lane=Lane.BLOCKED).values_list("pk", flat=True)
    shift.assigned = {str(task): tab for task, tab in theirs.items() if shift.take_assigned}
    shift.left_out = {str(task): "tab" for task in theirs if not shift.take_assigned}
    shift.left_out |= {str(task): "lane" for task in blocked}
