"""Firing on what happens to services and tasks, in the transaction in which it happens.

It is recorded whatever the tab's state and preferences. Those hold only the delivery.
"""

from collections.abc import Callable
from typing import Any

from followups_app.actions.firing import fire
from followups_app.models import FollowUp
from followups_app.queries.follow_ups import matching, waiting_where
from maiterm.core.actors import SYSTEM
from maiterm.stack.models import Service
from maiterm.stack.queries import ending
from tasks_app.lanes import Lane
from tasks_app.models import Task
from tasks_app.words import quoted

Trigger = FollowUp.Trigger


def on_service_ready(*, service: Service, **_: Any) -> None:
    _fire_for_service(service, f"Service {service.name} is ready.", trigger=Trigger.SERVICE_READY)


def on_service_stopped(*, service: Service, **_: Any) -> None:
    log = " listStack has its log." * bool(service.command)
    _fire_for_service(service, f"Service {service.name} {ending(service)}.{log}", trigger=Trigger.SERVICE_STOPPED)


def on_service_removed(*, service: Service, **_: Any) -> None:
    _fire_for_service(service, f"Service {service.name} was removed before that happened.")


def on_tasks_ended(*, tasks: list[Task], **_: Any) -> None:
    """Also ends a wait for the task to be ready, which it now never will be."""
    _fire_for_tasks(tasks, lambda task: "is done" if task.lane == Lane.DONE else "was dropped, not done")


def on_tasks_deleting(*, tasks: list[Task], **_: Any) -> None:
    _fire_for_tasks(tasks, lambda task: "was deleted before that happened")


def on_tasks_unblocked(*, tasks: list[Task], **_: Any) -> None:
    _fire_for_tasks(tasks, lambda task: "is ready: it waits on no other task now", trigger=Trigger.TASK_READY)


def on_tasks_stranded(*, tasks: list[Task], prerequisite: Task, **_: Any) -> None:
    news = f"is not ready, and will not clear itself: its prerequisite #{prerequisite.pk} was dropped"
    _fire_for_tasks(tasks, lambda task: news, trigger=Trigger.TASK_READY)


def _fire_for_service(service: Service, outcome: str, **lookups: Any) -> None:
    for follow_up in waiting_where(service=service, **lookups):
        fire(follow_up, actor=SYSTEM, outcome=outcome)


def _fire_for_tasks(tasks: list[Task], news: Callable[[Task], str], **lookups: Any) -> None:
    by_id: dict[int | None, Task] = {task.pk: task for task in tasks}
    # The stage is compared here, or SQLite's planner would scan every waiting follow-up by it.
    for follow_up in matching(task__in=tasks, **lookups):
        if follow_up.stage == FollowUp.Stage.WAITING:
            task = by_id[follow_up.task_id]
            # By the title that the agent knew. A peer can rewrite the present one, and must not have that typed.
            fire(follow_up, actor=SYSTEM, outcome=f"Task #{task.pk} {quoted(follow_up.subject)} {news(task)}.")
