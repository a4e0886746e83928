"""Which tabs are stalled, and which should be."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet

from approvals_app.models import Absence, Halt, Stall
from maiterm.common import wire
from maiterm.common.errors import NotFound
from maiterm.common.protocol import AgentState
from maiterm.common.stalls import Cause
from maiterm.core.access import owner_left, visible_projects
from maiterm.core.models import Host, Launch, Preferences, Tab
from maiterm.core.prepared import prepared
from maiterm.delivery.models import Message
from tasks_app.lanes import Lane
from tasks_app.models import Question, Task
from tasks_app.signals import WILL_WAKE

IN_A_TURN = (AgentState.BUSY, AgentState.DIALOG)


@dataclass(frozen=True)
class Finding:
    """The fields of a stall that follow from the tab's state."""

    cause: str
    key: str
    since: datetime
    task_id: int | None
    detail: str = ""
    digest: str = ""


def all_stalls() -> QuerySet[Stall]:
    return Stall.objects.select_related("task", "tab__project", "tab__host__owner__preferences").order_by("pk")


def stalls_on(tab_ids: Iterable[int]) -> dict[int, Stall]:
    """By tab id, dismissed ones included."""
    return {stall.tab_id: stall for stall in all_stalls().filter(tab__in=tab_ids)}


def stall_on(tab_id: int) -> Stall | None:
    return next(iter(_on(tab_id)), None)


def standing() -> list[Stall]:
    return _standing()


def any_unrung() -> bool:
    return bool(_unrung())


def stalls_for(user: User) -> QuerySet[Stall]:
    return all_stalls().filter(tab__project__in=visible_projects(user))


def stall_for(user: User, stall_id: int) -> Stall:
    if stall := stalls_for(user).filter(pk=stall_id).first():
        return stall
    raise NotFound(f"There is no stall {stall_id}. Its agent may have moved.")


def halt_of(tab: Tab) -> Halt | None:
    return next(iter(_halt(tab.pk)), None)


def patience(host: Host) -> timedelta:
    return timedelta(minutes=Preferences.of(host.owner).stall_minutes)


def patience_for(host: Host) -> list[wire.PatienceRow]:
    """The host does the timing, on a clock that stops while its machine sleeps."""
    return [{"seconds": patience(host).total_seconds(), "active": sorted(_holding_tasks(host.pk))}]


def active_tasks() -> QuerySet[Task]:
    return Task.objects.filter(lane=Lane.ACTIVE, archived=False)


def active_task(tab: Tab) -> Task | None:
    """The one that it took up last. With task tracking off, its agent knows of none."""
    return next(iter(_newest_active(tab.pk)), None) if tab.preferences.task_tracking else None


def tabs_with_work() -> QuerySet[Tab]:
    return Tab.objects.filter(_holds_a_task() | Q(agent__in=IN_A_TURN), state=Tab.State.OPEN).exclude(runtime="")


def finding(tab: Tab) -> Finding | None:
    """The stall that the tab should have now."""
    if tab.state != Tab.State.OPEN or not tab.has_terminal or owner_left(tab):
        return None
    task, halt = active_task(tab), halt_of(tab)
    task_id = task.pk if task else None
    if (task or tab.agent in IN_A_TURN) and _long_away(tab) and not (halt is None and tab.agent == AgentState.EXITED):
        return Finding(Cause.HOST_AWAY, "away", tab.host.seen_at or tab.agent_since, task_id)
    if halt is None or not (task or halt.in_turn):
        return None
    if halt.cause == Cause.IDLE and (tab.agent != AgentState.IDLE or will_be_woken([tab.pk])):
        return None
    detail = f"{halt.detail} {_restart_trouble(halt)}".strip() if halt.cause == Cause.EXITED else halt.detail
    return Finding(halt.cause, halt.key, halt.since, task_id, detail, halt.digest)


def will_be_woken(tab_ids: list[int]) -> set[int]:
    if not tab_ids:
        return set()
    asking = Question.objects.filter(tab__in=tab_ids, state=Question.State.OPEN)
    written_to = Message.objects.filter(tab__in=tab_ids, state__in=(Message.State.DUE, Message.State.SENDING))
    scheduled = {tab_id for provider in WILL_WAKE for tab_id in provider(tab_ids)}
    return scheduled.union(*(rows.values_list("tab_id", flat=True) for rows in (asking, written_to)))


def covers(message: Message, alert: str) -> bool:
    """Whether its tab's stall is the same trouble as this alert."""
    if alert not in (Message.Alert.STALLED, Message.Alert.TROUBLE, Message.Alert.RESTART_FAILED):
        return False
    stall = stall_on(message.tab_id)
    return stall is not None and stall.cause not in (Cause.IDLE, Cause.SILENT)


def _holds_a_task() -> Exists:
    return Exists(active_tasks().filter(tab=OuterRef("pk")))


def _long_away(tab: Tab) -> bool:
    long = Absence.objects.filter(host=tab.host_id, seconds__gte=patience(tab.host).total_seconds())
    return not tab.host.online and long.exists()


def _restart_trouble(halt: Halt) -> str:
    launch = Launch.objects.filter(tab=halt.tab_id, created_at__gte=halt.since).order_by("pk").last()
    if launch and launch.state == Launch.State.FAILED:
        return f"It could not be restarted. {launch.detail}"
    held = launch.detail if launch and launch.state == Launch.State.PENDING else ""
    return held and f"Its restart is held. {held}"


@prepared
def _on(tab_id: int) -> QuerySet[Stall]:
    return all_stalls().filter(tab_id=tab_id)


@prepared
def _standing() -> QuerySet[Stall]:
    return all_stalls()


@prepared
def _unrung() -> QuerySet[Stall, int]:
    return Stall.objects.filter(rung_at=None, dismissed=False).values_list("pk", flat=True)[:1]


@prepared
def _halt(tab_id: int) -> QuerySet[Halt]:
    return Halt.objects.filter(tab_id=tab_id).exclude(cause="")


@prepared
def _newest_active(tab_id: int) -> QuerySet[Task]:
    return active_tasks().filter(tab_id=tab_id).order_by("mirrored", "-moved_at", "-pk")[:1]


@prepared
def _holding_tasks(host_id: int) -> QuerySet[Tab, int]:
    return Tab.objects.filter(_holds_a_task(), host_id=host_id, state=Tab.State.OPEN).values_list("pk", flat=True)
