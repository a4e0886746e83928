from django.contrib.auth.models import User
from django.db.models import F, QuerySet

from approvals_app.models import HandOff
from maiterm.common.errors import NotFound
from maiterm.core.access import can_operate, owns, visible_projects
from maiterm.core.models import Tab
from tasks_app.lanes import FINISHED, Lane

TITLE = "A task was handed to another tab"


def open_hand_offs() -> QuerySet[HandOff]:
    """A card is up until that tab takes the task up or loses it, and only while Overlord supervises the tab."""
    return (
        HandOff.objects.select_related("task", "tab__project", "tab__host")
        .filter(task__tab=F("tab"), tab__exempt=False, tab__state__in=[Tab.State.OPEN, Tab.State.SUSPENDED])
        .exclude(task__lane__in=FINISHED)
        .exclude(task__lane__in=[Lane.ACTIVE, Lane.REVIEW], task__moved_at__gt=F("created_at"))
        .exclude(tab__host__owner__preferences__overlord=False)
    )


def hand_offs_for(user: User) -> QuerySet[HandOff]:
    return open_hand_offs().filter(tab__project__in=visible_projects(user))


def hand_off_for(user: User, hand_off_id: int) -> HandOff:
    if hand_off := hand_offs_for(user).filter(pk=hand_off_id).first():
        return hand_off
    raise NotFound(f"There is no hand-off {hand_off_id}. It may have been answered elsewhere.")


def hand_off_words(hand_off: HandOff) -> str:
    return f"Tab {hand_off.from_tab_name} handed “{hand_off.task.title}” to tab {hand_off.tab.name}."


def hand_off_controls(user: User, hand_off: HandOff) -> list[str]:
    startable = owns(user, hand_off.tab.host) and not hand_off.task.held
    return ["start"] * startable + ["dismiss"] * can_operate(user)
