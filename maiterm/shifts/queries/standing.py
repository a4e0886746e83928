"""A shift's rows, as the scheduler sees them."""

from datetime import datetime, timedelta
from itertools import islice

from django.db.models import QuerySet

from approvals_app.queries.stalls import standing
from followups_app.queries.follow_ups import awaits_approval, pending
from maiterm.common.protocol import HOST_STOPPED, AgentState, Hold
from maiterm.common.stalls import Cause
from maiterm.core.access import can_change
from maiterm.core.models import Launch, Tab
from maiterm.core.prepared import prepared
from maiterm.delivery.models import Message
from maiterm.delivery.queries import HOST_LOST, all_messages
from maiterm.shifts.messages import SHIFT
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import Stage, Standing, State, Worker
from maiterm.shifts.queries.shifts import IN_HAND, pools_of, under_way
from maiterm.shifts.queries.tasks import ready_tasks
from tasks_app import lanes
from tasks_app.lanes import Lane

# An error or a usage limit ends a turn too, and takes up to ten seconds to be known as one.
RESTING_AFTER = timedelta(seconds=15)
NO_CAP = 10**9
_BETWEEN_TURNS = (AgentState.IDLE, AgentState.EXITED)
_HOLDS_FOR_A_HUMAN = (Hold.DRAFT, Hold.LEFT_OVER, Hold.NO_SUBMIT_KEY, Hold.TMUX_FAILED)


def assignments_of(shift: Shift) -> list[Assignment]:
    return _assignments(shift.pk)


def standing_of(shift: Shift, assignments: list[Assignment], now: datetime) -> Standing:
    pools = {pool.pk: pool.agents for pool in pools_of(shift.pk)}
    workers, starts_left = workers_of(shift, assignments, now), starts_left_of(shift, now)
    free = sum(pools.values()) - sum(worker.holds_a_place for worker in workers)
    wanted = min(free, starts_left) if shift.begun and shift.state in (State.RUNNING, State.FINISHED) else 0
    return Standing(
        state=State(shift.state),
        begun=shift.begun,
        pools=pools,
        workers=workers,
        ready=[task.pk for task in islice(ready_tasks(shift), wanted)] if wanted > 0 else [],
        starts_left=starts_left,
        early_failures=shift.early_failures,
    )


def starts_left_of(shift: Shift, now: datetime) -> int:
    if (shift.until and now >= shift.until) or not can_change(shift.host.owner, shift.project_id):
        return 0
    if shift.max_tasks is None:
        return NO_CAP
    return max(0, shift.max_tasks - shift.assignments.filter(superseded=False).count())


def workers_of(shift: Shift, assignments: list[Assignment], now: datetime) -> list[Worker]:
    if not (tabs := {each.tab.pk: each.tab for each in assignments if each.tab}):
        unsent, unstarted, stalls = [], {}, {}
    else:
        unsent, unstarted = _unsent(shift.pk, now), dict(_unstarted(shift.pk))
        stalls = {stall.tab_id: stall for stall in standing() if stall.tab_id in tabs}
    written_to = {tab_id for tab_id, _, _ in unsent}
    held_up = {
        tab_id for tab_id, alert, hold in unsent if alert == Message.Alert.STALLED and hold in _HOLDS_FOR_A_HUMAN
    }
    quiet = [tab.pk for tab in tabs.values() if tab.agent in _BETWEEN_TURNS]
    follow_ups = list(pending().filter(tab__in=quiet, paused=False)) if quiet else []
    scheduled = {each.tab_id for each in follow_ups if not awaits_approval(each)}
    unapproved = {each.tab_id for each in follow_ups} - scheduled
    limited = {
        each.pool.runtime for each in assignments if (stall := stalls.get(each.tab_id or 0)) and stall.is_usage_limit
    }

    def worker(each: Assignment) -> Worker:
        task, tab, stall = each.task, each.tab, stalls.get(each.tab_id or 0)
        running = tab is not None and tab.state == Tab.State.OPEN and tab.agent != AgentState.EXITED
        idle = tab is not None and tab.agent == AgentState.IDLE
        resting = bool(tab and now - max(tab.agent_since, each.stage_at) >= RESTING_AFTER)
        if stall and stall.cause == Cause.IDLE and not each.nudged:
            stall = None  # the shift has yet to remind it
        recovering = bool(stall and (stall.recovering or stall.cause == Cause.HOST_AWAY))
        at_a_dialog = resting and tab is not None and tab.agent == AgentState.DIALOG
        asking = bool(task and (task.asking or task.held)) or each.tab_id in unapproved
        return Worker(
            id=each.pk,
            pool=each.pool_id,
            stage=Stage(each.stage),
            lane=task.stored_lane if task else "",
            gone=why_gone(shift, each),
            unstarted=unstarted.get(each.tab_id or 0, ""),
            blocked=asking or bool(tab and tab.state != Tab.State.OPEN),
            busy=running and (not idle or each.tab_id in written_to),
            scheduled=each.tab_id in scheduled,
            resting=resting,
            nudged=each.nudged,
            recovering=recovering,
            stuck=not recovering and (stall is not None or at_a_dialog or (idle and each.tab_id in held_up)),
            broken=each.tab_id in written_to or bool(stall and stall.cause in (Cause.ERROR, Cause.EXITED)),
            limited=each.pool.runtime in limited,
        )

    return [worker(each) for each in assignments]


def why_gone(shift: Shift, assignment: Assignment) -> str:
    """The edit that took its task out of the shift, or ""."""
    if (task := assignment.task) is None:
        return "It was deleted."
    if task.archived:
        return "Its tab was archived."
    if assignment.stage == Stage.PREPARING:
        untouched = task.lane == Lane.TODO and task.tab_id in (None, shift.assigned.get(str(task.pk)))
        return "" if untouched else "It was moved or claimed before its agent started."
    if assignment.tab is None or assignment.tab.state == Tab.State.CLOSED:
        return "Its tab was closed."
    if task.tab_id != assignment.tab_id:
        return "It was reassigned."
    return "" if task.stored_lane in IN_HAND else f"It was moved to {lanes.LABELS[task.stored_lane]}."


@prepared
def _assignments(shift_id: int) -> QuerySet[Assignment]:
    found = under_way().filter(shift_id=shift_id).select_related("task", "tab", "pool")
    return found.defer("task__detail").order_by("stage_at", "pk")


def _tabs(shift_id: int) -> QuerySet[Assignment, int]:
    return under_way().filter(shift_id=shift_id).values_list("tab", flat=True)


@prepared
def _unsent(shift_id: int, now: datetime) -> QuerySet[Message, tuple[int, str, str]]:
    unsent = Message.objects.filter(state__in=[Message.State.DUE, Message.State.SENDING], due_at__lte=now)
    return unsent.filter(tab__in=_tabs(shift_id)).values_list("tab_id", "alert", "hold")


@prepared
def cut_short(shift_id: int) -> QuerySet[Message]:
    """Its own messages that a dying host left in an input box, and that the next host has seen there."""
    left = all_messages().filter(state=Message.State.UNCONFIRMED, in_box=True, kind=SHIFT.name)
    return left.filter(outcome__in=[HOST_STOPPED, HOST_LOST], tab__in=_tabs(shift_id), tab__state=Tab.State.OPEN)


@prepared
def _unstarted(shift_id: int) -> QuerySet[Launch, tuple[int, str]]:
    failed = Launch.objects.filter(reason=Launch.Reason.START, state=Launch.State.FAILED)
    return failed.filter(tab__in=_tabs(shift_id)).values_list("tab_id", "detail")
