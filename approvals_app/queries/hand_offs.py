from django.contrib.auth.models import User
from django.db.models import QuerySet

from approvals_app.controls import HAND_OFF_CONTROLS
from approvals_app.models import HandOff
from maiterm.common.errors import NotFound
from maiterm.core.access import visible_projects
from maiterm.core.actors import Actor
from maiterm.core.controls import allowed
from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from tasks_app.models import Task

TITLE = "A task was handed to another tab"


@prepared
def hand_offs_of(task_ids: list[int]) -> QuerySet[HandOff]:
    return HandOff.objects.filter(task__in=Task.objects.filter(pk__in=task_ids))


def open_hand_offs() -> QuerySet[HandOff]:
    """A card is up only while Overlord supervises its tab."""
    return (
        HandOff.objects.select_related("task", "tab__project", "tab__host__owner")
        .filter(tab__exempt=False, tab__state__in=Tab.PRESENT)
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
    return allowed(HAND_OFF_CONTROLS, Actor.human(user), hand_off)
