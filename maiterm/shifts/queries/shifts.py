from django.contrib.auth.models import User
from django.db.models import Max, QuerySet

from followups_app.models import FollowUp
from maiterm.common.errors import NotFound
from maiterm.core.access import visible_projects
from maiterm.core.prepared import prepared
from maiterm.delivery.models import Message
from maiterm.shifts.models import Assignment, Shift
from maiterm.shifts.planning import LIVE, State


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
    return all_shifts().get(pk=shift.pk)


@prepared
def watched_shifts() -> QuerySet[Shift]:
    return all_shifts().filter(watched=True).order_by("pk")


@prepared
def watched_on(host_id: int) -> QuerySet[Shift]:
    return all_shifts().filter(watched=True, host_id=host_id).order_by("pk")


def under_way() -> QuerySet[Assignment]:
    return Assignment.objects.filter(stage__in=LIVE)


@prepared
def under_way_on_tab(tab_id: int) -> QuerySet[Assignment]:
    return under_way().filter(tab_id=tab_id).select_related("shift")


@prepared
def under_way_on_task(task_id: int) -> QuerySet[Assignment]:
    return under_way().filter(task_id=task_id).select_related("shift")


def paused_among(tab_ids: list[int]) -> set[int]:
    paused = Assignment.objects.filter(tab__in=tab_ids, shift__state=State.PAUSED)
    return set(paused.values_list("tab_id", flat=True))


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
