from typing import Any

from celery import shared_task
from django.utils import timezone

from approvals_app.models import Notification
from approvals_app.push import actions, queries, sending
from maiterm.core.periodic import enqueue_on_commit, periodic


# A job that waited too long for a thread is dropped, since the sweep asks again.
@shared_task(expires=60)
def send_due(destination_id: int) -> None:
    sending.send_due(destination_id)


@periodic(seconds=10)
def sweep_dispatches() -> None:
    for destination_id in queries.ready_to_send(timezone.now()):
        enqueue_on_commit(send_due, destination_id)


def on_notification_made(*, notification: Notification, **_: Any) -> None:
    for destination_id in actions.queue_notification(notification):
        enqueue_on_commit(send_due, destination_id)
