from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone

from approvals_app.models import ScriptApproval
from approvals_app.queries.scripts import Use, may_run
from followups_app.models import FollowUp
from maiterm.common.errors import NotFound
from maiterm.core.access import visible_projects, why_cut_off
from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from maiterm.delivery import controls as message_controls
from maiterm.delivery.models import Message
from tasks_app.lanes import Lane
from tasks_app.messages import tracking_off

Stage = FollowUp.Stage

STATES = [Stage.WAITING.value, *Message.State.values]
PENDING = (Stage.WAITING, Message.State.DUE, Message.State.SENDING)
# These stay on the list until someone removes them, so that none is lost unseen.
LAPSED = message_controls.LAPSED

# Each is given tab ids, and returns those in a paused shift. Nothing is typed or restarted to recover these.
RECOVERY_WITHHELD: list[Callable[[list[int]], set[int]]] = []


def all_follow_ups() -> QuerySet[FollowUp]:
    """With all that their words need."""
    related = ("tab__project", "tab__host__owner__preferences", "message", "approval", "restart", "condition")
    return FollowUp.objects.select_related(*related).order_by("pk")


def matching(**lookups: Any) -> list[FollowUp]:
    """For sweeps and receivers, which ask often and seldom find any: the first look skips the joins."""
    ids = list(FollowUp.objects.filter(**lookups).values_list("pk", flat=True))
    return _with_ids(ids) if ids else []


def waiting_where(**lookups: Any) -> list[FollowUp]:
    return matching(stage=Stage.WAITING, **lookups)


@prepared
def carried_by(message_id: int) -> QuerySet[FollowUp]:
    return FollowUp.objects.filter(message_id=message_id)


def in_states(*states: str) -> QuerySet[FollowUp]:
    found = Q(stage__in=states) | Q(message__state__in=states)
    if (Stage.WAITING in states) != (Message.State.DUE in states):
        early = Q(message__state=Message.State.DUE, message__due_at__gt=timezone.now())
        found = found | early if Stage.WAITING in states else found & ~early
    return all_follow_ups().filter(found)


def waiting() -> QuerySet[FollowUp]:
    return all_follow_ups().filter(stage=Stage.WAITING)


def pending() -> QuerySet[FollowUp]:
    return in_states(*PENDING)


def pending_on(tabs: list[Tab]) -> dict[int, list[FollowUp]]:
    """By tab id. Each shares the tab that was passed, which spares loading it ten times."""
    by_id, found = {tab.pk: tab for tab in tabs}, defaultdict(list)
    for follow_up in (
        pending().filter(tab__in=tabs).select_related(None).select_related("message", "approval", "restart")
    ):
        follow_up.tab = by_id[follow_up.tab_id]
        found[follow_up.tab_id].append(follow_up)
    return found


def listed(tab: Tab) -> QuerySet[FollowUp]:
    return in_states(*PENDING, *LAPSED).filter(tab=tab)


def follow_ups_for(user: User) -> QuerySet[FollowUp]:
    return all_follow_ups().filter(tab__project__in=visible_projects(user))


def follow_up_for(user: User, follow_up_id: int) -> FollowUp:
    return _one(list(follow_ups_for(user).filter(pk=follow_up_id)), follow_up_id)


def follow_up_of(tab: Tab, follow_up_id: int) -> FollowUp:
    if follow_up := all_follow_ups().filter(tab=tab, pk=follow_up_id).first():
        return follow_up
    raise NotFound(f"This tab has no follow-up #{follow_up_id}. listFollowUps shows the ones that it has.")


def current(follow_up: FollowUp) -> FollowUp:
    """The follow-up as it is now. Call this after taking the project's lock."""
    return _one(_with_ids([follow_up.pk]), follow_up.pk)


def message_of(follow_up: FollowUp) -> Message | None:
    """With its tab at hand, so that the outbox's words for it cost no query."""
    if follow_up.message:
        follow_up.message.tab = follow_up.tab
    return follow_up.message


def approval_of(follow_up: FollowUp) -> ScriptApproval:
    assert follow_up.approval, "only a script follow-up has one"
    return follow_up.approval


def awaits_approval(follow_up: FollowUp) -> bool:
    approval = follow_up.approval
    return follow_up.stage == Stage.WAITING and approval is not None and not may_run(approval, follow_up.tab)


def switched_off(tab: Tab) -> str:
    if not tab.preferences.follow_ups:
        return "follow-ups are off"
    return "" if tab.preferences.overlord else "Overlord is off"


def untracked(follow_up: FollowUp) -> str:
    """One that waits on a task is kept from its agent while that agent is to hear nothing of tasks."""
    return tracking_off(follow_up.tab) if follow_up.trigger in FollowUp.TASK_TRIGGERS else ""


def recovery_withheld(follow_up: FollowUp) -> str:
    withheld = follow_up.recovers and any(provider([follow_up.tab_id]) for provider in RECOVERY_WITHHELD)
    return "its shift is paused" if withheld else ""


def task_moved_on(recovery: FollowUp) -> str:
    task = recovery.task
    still_its = task is not None and (task.lane, task.tab_id) == (Lane.ACTIVE, recovery.tab_id)
    return tracking_off(recovery.tab) if still_its else "its task is no longer Active on this tab"


def unsent_recoveries(tab_id: int | None = None) -> list[FollowUp]:
    ids = [row_id for row_id, of_tab in _unsent_recoveries() if tab_id in (None, of_tab)]
    return _with_ids(ids) if ids else []


def paused(follow_up: FollowUp) -> str:
    """Why nothing is run or restarted for it, or ""."""
    tab = follow_up.tab
    if tab.state != Tab.State.OPEN:
        return f"the tab is {tab.state}"
    return why_cut_off(tab) or switched_off(tab) or untracked(follow_up) or recovery_withheld(follow_up)


def has_pending(tab: Tab) -> bool:
    return bool(_first_pending(tab.pk))


def tabs_with_pending(tab_ids: Iterable[int]) -> set[int]:
    return set(pending().filter(tab__in=tab_ids, paused=False).values_list("tab_id", flat=True))


def script_uses(**lookups: Any) -> list[Use]:
    return [
        Use(
            approval=approval_of(each),
            tab=each.tab,
            name=each.subject,
            every_seconds=each.every_seconds or 0,
            timeout_seconds=each.timeout_seconds or 0,
            prompt=each.prompt,
            since=each.created_at,
        )
        for each in waiting_where(trigger=FollowUp.Trigger.SCRIPT, **lookups)
    ]


@prepared
def _with_ids(ids: list[int]) -> QuerySet[FollowUp]:
    return all_follow_ups().filter(pk__in=ids)


@prepared
def _first_pending(tab_id: int) -> QuerySet[FollowUp, int]:
    return pending().filter(tab_id=tab_id).values_list("pk", flat=True)[:1]


@prepared
def _unsent_recoveries() -> QuerySet[FollowUp, tuple[int, int]]:
    unsent = Q(stage=Stage.WAITING) | Q(message__state=Message.State.DUE)
    return FollowUp.objects.filter(unsent, recovers__gt="").values_list("pk", "tab_id")


def _one(found: list[FollowUp], follow_up_id: int) -> FollowUp:
    if found:
        return found[0]
    raise NotFound(f"There is no follow-up {follow_up_id}.")
