"""Taking the host's word on a job. A report may come twice, or after the rows have moved on."""

from django.utils import timezone

from maiterm.common.wire import JobResult
from maiterm.core.actions.lifecycle import close_tab
from maiterm.core.actions.recipes import start_agent
from maiterm.core.actors import SYSTEM, Actor
from maiterm.shifts import messages
from maiterm.shifts.actions.moving import advance, count_outcome, fail
from maiterm.shifts.actions.records import become, enter, locked, mark_task, save_assignment, save_shift, tell
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import BOUNCES_ALLOWED, Stage, State
from maiterm.shifts.queries.shifts import current, under_way_on_task
from maiterm.shifts.queries.tasks import has_consent
from tasks_app.actions import steps
from tasks_app.actions.batch import editing
from tasks_app.actions.work import announce_review, note_commit
from tasks_app.lanes import Lane
from tasks_app.models import Task


def report_begun(*, shift: Shift, result: JobResult) -> None:
    with locked(shift) as shift:
        if shift.begun or shift.state not in (State.RUNNING, State.PAUSED):
            return
        save_shift(shift, "begun", begun=result.outcome == "ok", base=result.sha, output=result.output)
        if not shift.begun:
            become(shift, State.FINISHED, f"It started nobody. {result.detail}")
        advance(shift, now=timezone.now())


def report_job(*, shift: Shift, assignment_id: int, step: int, result: JobResult) -> None:
    with locked(shift) as shift:
        advance(shift, now=timezone.now())  # the human's edits come first
        if (assignment := shift.assignments.filter(pk=assignment_id).first()) is None:
            return
        shift = current(shift)
        if assignment.step != step:
            if result.outcome == "merged" and assignment.sha != result.sha:
                save_assignment(shift, assignment, sha=result.sha)
                mark_task(shift, assignment, f"Its work had just been merged into {shift.branch}, and stays there.")
        elif result.outcome == "waiting":
            save_assignment(shift, assignment, detail=result.detail)
        else:
            _take(shift, assignment, result)
            advance(shift, now=timezone.now())


def _take(shift: Shift, assignment: Assignment, result: JobResult) -> None:
    if result.outcome == "error":
        fail(shift, assignment, result.detail, output=result.output)
        count_outcome(shift, assignment, failed=True)
    elif assignment.stage == Stage.PREPARING:
        _start(shift, assignment)
    elif assignment.stage == Stage.COMMITTING:
        _line_up(shift, assignment, result)
    elif result.outcome == "merged":
        _finish(shift, assignment, result)
    else:
        _send_back(shift, assignment, result)


def _start(shift: Shift, assignment: Assignment) -> None:
    assert assignment.task
    if shift.state != State.RUNNING or not has_consent(shift, assignment.task):  # since it was taken
        enter(shift, assignment, Stage.LEFT, detail="It was put back before its agent started.", superseded=True)
        return
    recipe, name = assignment.pool.recipe(shift), assignment.worktree
    tab = start_agent(actor=SYSTEM, recipe=recipe, name=name.partition("-")[2], worktree=name)
    enter(shift, assignment, Stage.WORKING, tab=tab, title=assignment.task.title)
    with editing(shift.project_id, SYSTEM) as batch:
        task = batch.row(assignment.number)
        steps.assign(batch, task, tab)
        steps.move(batch, task, Lane.ACTIVE)
        task.mirrored, task.message = False, tell(assignment, messages.first_prompt(shift, assignment, task))


def _line_up(shift: Shift, assignment: Assignment, result: JobResult) -> None:
    assert assignment.task
    unchanged = result.outcome == "unchanged"
    counts = {"commits": result.commits, "turns": result.turns, "tokens": result.tokens}
    stage = Stage.REVIEWING if shift.review or unchanged else Stage.QUEUED
    enter(shift, assignment, stage, sha=result.sha, detail="It changed nothing." * unchanged, **counts)
    note_commit(task=assignment.task, sha=result.sha)
    announce_review(task=assignment.task)


def _finish(shift: Shift, assignment: Assignment, result: JobResult) -> None:
    detail = result.detail if assignment.commits else "It changed nothing, and was accepted so."
    enter(shift, assignment, Stage.DONE, sha=result.sha, detail=detail, output="")
    mark_task(shift, assignment, detail, Lane.DONE)
    if tab := assignment.tab:
        with editing(shift.project_id, SYSTEM) as batch:  # any that its agent claimed beside its own
            for task in batch.take(Task.objects.filter(tab=tab, stored_lane=Lane.ACTIVE)):
                steps.move(batch, task, Lane.TODO)
        close_tab(actor=SYSTEM, tab=tab)


def _send_back(shift: Shift, assignment: Assignment, result: JobResult) -> None:
    save_assignment(shift, assignment, bounces=assignment.bounces + 1)
    if assignment.bounces >= BOUNCES_ALLOWED:
        fail(shift, assignment, f"It did not land in {BOUNCES_ALLOWED} tries. {result.detail}", output=result.output)
        return
    enter(shift, assignment, Stage.WORKING, detail=result.detail, output=result.output)
    mark_task(shift, assignment, result.detail, Lane.ACTIVE)
    tell(assignment, messages.bounce(assignment), result.output)


def accept(*, actor: Actor, task: Task) -> bool:
    """True if the task is a shift's. It then joins the merge queue, and is Done once it is through."""
    for assignment in under_way_on_task(task.pk):
        with locked(assignment.shift, actor) as shift:
            if assignment.stage == Stage.REVIEWING:
                enter(shift, assignment, Stage.QUEUED, detail="")
                advance(shift, now=timezone.now())
        return True
    return False
