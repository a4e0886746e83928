"""The sweep: it compares a shift's rows with what should be, and makes the difference."""

from datetime import datetime
from typing import Any

from maiterm.common import worktree_names
from maiterm.core.actions.lifecycle import close_tab
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.models import Tab
from maiterm.delivery.actions.outbox import cancel_message, finish_message
from maiterm.delivery.models import Message
from maiterm.delivery.queries import due_messages
from maiterm.shifts import messages, planning
from maiterm.shifts.actions.records import (
    become,
    enter,
    locked,
    mark_task,
    save_assignment,
    save_shift,
    take_back_messages,
    tell,
)
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import Activity, Stage, Standing, State
from maiterm.shifts.queries.shifts import revivable, under_way_on_tab
from maiterm.shifts.queries.standing import assignments_of, cut_short, standing_of
from tasks_app.lanes import Lane
from tasks_app.queries.history import history_of
from tasks_app.queries.rows import task_in


def advance(shift: Shift, *, now: datetime) -> None:
    """Safe to run twice at once, and to cut short: all of it is one transaction under the project's lock."""
    with locked(shift) as shift:
        for failed in revivable(shift.pk):
            if failed.task and failed.task.stored_lane != Lane.BLOCKED:  # somebody has helped its agent
                enter(shift, failed, Stage.WORKING, detail="", unread=False)
        for message in cut_short(shift.pk):
            finish_message(message=message)
        while True:
            assignments = {each.pk: each for each in assignments_of(shift)}
            standing = standing_of(shift, list(assignments.values()), now)
            if _take_note(shift, standing, assignments, now):
                continue
            if not (moves := planning.next_moves(standing)):
                break
            for move in moves:
                _make(shift, move, assignments)
        could_go_on = assignments or (shift.begun and shift.until and standing.starts_left)
        if shift.state == State.FINISHED and shift.watched and not (could_go_on or revivable(shift.pk)):
            save_shift(shift, "put_away", watched=False)


def on_message_resending(*, message: Message, **_: Any) -> None:
    """A reminder that waits behind it would follow the turn that it starts, and be untrue by then."""
    for assignment in under_way_on_tab(message.tab_id):
        for reminder in due_messages().filter(
            tab=message.tab, kind=messages.SHIFT.name, text=messages.nudge(assignment)
        ):
            cancel_message(actor=SYSTEM, message=reminder, outcome="An earlier message was sent again.")
            save_assignment(assignment.shift, assignment, nudged=False)


def fail(shift: Shift, assignment: Assignment, why: str, *, output: str = "") -> None:
    """It goes to the human, with its tab and worktree as they are."""
    enter(shift, assignment, Stage.FAILED, detail=why, output=output, unread=True)
    take_back_messages(assignment, "Its task has gone to the user.")
    mark_task(shift, assignment, why, Lane.BLOCKED if assignment.tab_id else "")


def count_outcome(shift: Shift, assignment: Assignment, *, failed: bool) -> None:
    """Once for each assignment: whether it failed before its first reply."""
    if not assignment.counted:
        save_assignment(shift, assignment, counted=True)
        if failed or shift.early_failures:
            save_shift(shift, "counted", early_failures=(shift.early_failures + 1) * failed)


def _take_note(shift: Shift, standing: Standing, assignments: dict[int, Assignment], now: datetime) -> bool:
    """Keeps the timeline and the count of early failures. True if the count has changed."""
    for worker in standing.workers:
        assignment = assignments[worker.id]
        if [activity for activity, _ in assignment.timeline[-1:]] != [worker.activity]:
            timeline = [*assignment.timeline, [worker.activity.value, now.timestamp()]]
            save_assignment(shift, assignment, timeline=timeline)
        if worker.stage == Stage.WORKING and not assignment.counted:
            replied = worker.lane != Lane.ACTIVE or worker.nudged or worker.activity == Activity.WAITING
            if replied or worker.stuck or worker.unstarted:
                count_outcome(shift, assignment, failed=worker.broken and not replied)
    return shift.early_failures != standing.early_failures


def _make(shift: Shift, move: planning.Move, assignments: dict[int, Assignment]) -> None:
    match move:
        case planning.Take(task_id, pool):
            task = task_in(shift.project_id, task_id)
            name = worktree_names.name_for(f"{worktree_names.shift_prefix(shift.pk)}-{task_id}", task.title)
            earlier = shift.assignments.filter(number=task_id).values_list("worktree", flat=True).first()
            taken = shift.assignments.create(
                pool_id=pool, task=task, number=task_id, title=task.title, worktree=earlier or name
            )
            enter(shift, taken, Stage.PREPARING)
        case planning.Nudge(worker):
            save_assignment(shift, assignments[worker], nudged=True)
            tell(assignments[worker], messages.nudge(assignments[worker]))
        case planning.Advance(worker, Stage.LEFT, why):
            _leave(shift, assignments[worker], why)
        case planning.Advance(worker, Stage.FAILED, why):
            fail(shift, assignments[worker], why)
        case planning.Advance(worker, stage):
            enter(shift, assignments[worker], stage, detail="")
        case planning.Become(state, why):
            become(shift, state, why)


def _leave(shift: Shift, assignment: Assignment, why: str) -> None:
    enter(shift, assignment, Stage.LEFT, detail=why)
    take_back_messages(assignment, "Its task left the shift first.")
    if (tab := assignment.tab) is None or tab.state not in Tab.PRESENT:
        return
    if not tab.messages.filter(kind=messages.SHIFT.name).exclude(state=Message.State.CANCELLED).exists():
        close_tab(actor=SYSTEM, tab=tab)  # its agent never heard of the task
        return
    mark_task(shift, assignment, f"{why} Its work stays on {worktree_names.branch_of(assignment.worktree)}.")
    # A deletion has a notice of its own.
    if assignment.task and history_of(assignment.task).values_list("by", flat=True).first() != str(Actor.agent(tab)):
        tell(assignment, messages.leaving(assignment))
