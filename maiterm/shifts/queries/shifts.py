from django.contrib.auth.models import User
from django.db.models import F, Max, QuerySet

from followups_app.models import FollowUp
from maiterm.common.errors import NotFound
from maiterm.core.access import visible_projects
from maiterm.core.prepared import prepared
from maiterm.delivery.models import Message
from maiterm.shifts.models import Assignment, Pool, Shift
from maiterm.shifts.planning import LIVE, Stage, State
from tasks_app.lanes import Lane

IN_HAND = (Lane.ACTIVE, Lane.BLOCKED, Lane.REVIEW)


def all_shifts() -> QuerySet[Shift]:
    return Shift.objects.select_related("project", "host__owner__preferences")


def shifts_for(user: User) -> QuerySet[Shift]:
    return all_shifts().filter(project__in=visible_projects(user))


def shift_for(user: User, shift_id: int) -> Shift:
    if shift := shifts_for(user).filter(pk=shift_id).first():
        return shift
    raise NotFound(f"There is no shift {shift_id}.")


def current(shift: Shift) -> Shift:
    """Call this after taking the project's lock."""
    return with_id(shift.pk)[0]


@prepared
def with_id(shift_id: int) -> QuerySet[Shift]:
    return all_shifts().filter(pk=shift_id)


@prepared
def pools_of(shift_id: int) -> QuerySet[Pool]:
    return Pool.objects.filter(shift_id=shift_id).order_by("pk")


@prepared
def watched_shifts() -> QuerySet[Shift]:
    return all_shifts().filter(watched=True).order_by("pk")


@prepared
def watched_on(host_id: int) -> QuerySet[Shift]:
    return Shift.objects.filter(watched=True, host_id=host_id).order_by("pk")


@prepared
def with_the_host(shift_id: int) -> QuerySet[Assignment]:
    stages = (Stage.PREPARING, Stage.COMMITTING, Stage.MERGING)
    return Assignment.objects.filter(shift_id=shift_id, stage__in=stages).order_by("pk")


def under_way() -> QuerySet[Assignment]:
    return Assignment.objects.filter(stage__in=LIVE)


@prepared
def under_way_on_tab(tab_id: int) -> QuerySet[Assignment]:
    return under_way().filter(tab_id=tab_id).select_related("task").defer("task__detail")


@prepared
def under_way_on_task(task_id: int) -> QuerySet[Assignment]:
    return under_way().filter(task_id=task_id).select_related("shift")


def with_their_agents() -> QuerySet[Assignment]:
    """Those that failed, in a shift that can still merge them, and whose tab still has the task."""
    failed = Assignment.objects.filter(stage=Stage.FAILED, superseded=False, shift__watched=True)
    return failed.filter(task__tab=F("tab"), task__stored_lane__in=IN_HAND, task__archived=False)


@prepared
def revivable(shift_id: int) -> QuerySet[Assignment]:
    return with_their_agents().filter(shift_id=shift_id).select_related("task")


@prepared
def bounced_in(shift_id: int) -> QuerySet[Assignment, int]:
    """By any try, since a later one takes over the worktree."""
    return Assignment.objects.filter(shift_id=shift_id, bounces__gt=0).values_list("number", flat=True)


def paused_among(tab_ids: list[int]) -> set[int]:
    return set(tab_ids) & {tab for tab, _ in _paused_tabs()}


def paused_at_work_among(tab_ids: list[int]) -> set[int]:
    """A tab whose task has landed, or was taken from the shift, is its owner's to work with."""
    return set(tab_ids) & {tab for tab, stage in _paused_tabs() if stage not in (Stage.DONE, Stage.LEFT)}


@prepared
def _paused_tabs() -> QuerySet[Assignment, tuple[int, str]]:
    return Assignment.objects.filter(shift__watched=True, shift__state=State.PAUSED).values_list("tab_id", "stage")


def recoveries_of(assignment: Assignment) -> int:
    delivered = FollowUp.objects.filter(tab_id=assignment.tab_id or 0, message__state=Message.State.DELIVERED)
    return delivered.exclude(recovers="").count()


def assignments_for(user: User) -> QuerySet[Assignment]:
    found = Assignment.objects.filter(shift__project__in=visible_projects(user))
    return found.select_related("shift__project", "shift__host__owner", "tab", "task")


def assignment_for(user: User, assignment_id: int) -> Assignment:
    if assignment := assignments_for(user).filter(pk=assignment_id).first():
        return assignment
    raise NotFound(f"There is no assignment {assignment_id}.")


def latest_own(user: User) -> dict[int, Shift]:
    """By project: the one whose settings the Board offers again."""
    newest = shifts_for(user).filter(host__owner=user).values("project").annotate(newest=Max("pk")).values("newest")
    return {shift.project_id: shift for shift in all_shifts().filter(pk__in=newest).prefetch_related("pools")}
