"""Hand-off cards. One agent may assign a task to another; only a human tells that agent to start."""

from typing import Any

from approvals_app.actions.notifications import notify
from approvals_app.controls import DISMISS_HAND_OFF, START_HAND_OFF
from approvals_app.models import DecisionKind, HandOff
from approvals_app.queries.hand_offs import TITLE, hand_off_words, hand_offs_of
from maiterm.common.errors import Refused
from maiterm.core.access import owner_left
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from tasks_app.actions.human import start_task
from tasks_app.messages import Told
from tasks_app.models import Task


def raise_card(actor: Actor, task: Task, target: Tab) -> bool:
    if task.finished or owner_left(target):
        return False
    with changing(task.project_id, actor) as log:
        on_tasks_settled(tasks=[task], actor=actor)
        hand_off = HandOff.objects.create(task=task, tab=target, from_tab_name=actor.name)
        log.record("hand_off", hand_off.pk, "raised", tab=target.pk, task=task.pk)
        body = hand_off_words(hand_off)
        notify(user=target.host.owner, kind=DecisionKind.HAND_OFF, subject_id=hand_off.pk, title=TITLE, body=body)
    return True


def start_hand_off(*, actor: Actor, hand_off: HandOff) -> Told:
    """Do it, from the card."""
    with changing(hand_off.tab.project_id, actor):
        START_HAND_OFF.check(actor, hand_off)
        _close(actor, hand_off, "started")
        return start_task(actor=actor, task=hand_off.task)


def dismiss_hand_off(*, actor: Actor, hand_off: HandOff) -> None:
    DISMISS_HAND_OFF.check(actor, hand_off)
    _close(actor, hand_off, "dismissed")


def on_tasks_settled(*, tasks: list[Task], actor: Actor, **_: Any) -> None:
    """They have been taken up, ended or changed hands, so their cards have nothing left to ask."""
    for hand_off in hand_offs_of([task.pk for task in tasks]):
        _close(actor, hand_off, "cleared")


def _close(actor: Actor, hand_off: HandOff, action: str) -> None:
    with changing(hand_off.tab.project_id, actor) as log:
        if not HandOff.objects.filter(pk=hand_off.pk).delete()[0]:
            raise Refused("already_answered", "That hand-off was already answered.")
        log.record("hand_off", hand_off.pk, action, tab=hand_off.tab_id, task=hand_off.task_id)
