from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from approvals_app.models import DecisionKind, Notification
from approvals_app.queries.hand_offs import open_hand_offs
from approvals_app.queries.scripts import asking
from maiterm.core.models import Host
from maiterm.core.web.addresses import console_url
from maiterm.delivery.models import Message
from tasks_app.models import Question

DECISIONS_PAGE = "/admin/decisions/"
WORTH_SHOWING_FOR = timedelta(days=1)


def still_matters(notification: Notification) -> bool:
    """Whether its item is still in Decisions."""
    subject = notification.subject_id
    match notification.kind:
        case DecisionKind.QUESTION:
            return Question.objects.filter(pk=subject, state=Question.State.OPEN).exists()
        case DecisionKind.SCRIPT:
            return bool(asking(approval=subject))
        case DecisionKind.HAND_OFF:
            return open_hand_offs().filter(pk=subject).exists()
    return Message.objects.filter(pk=subject, alert_at__isnull=False).exists()


def unshown_on(host: Host) -> QuerySet[Notification]:
    recent = Notification.objects.filter(user=host.owner_id, created_at__gt=timezone.now() - WORTH_SHOWING_FOR)
    return recent.exclude(shown_on=host)


def notices_for(host: Host) -> list[dict[str, Any]]:
    """What the host has yet to show: for each key, the newest that still matters."""
    newest: dict[str, Notification] = {}
    for notification in sorted(unshown_on(host), key=lambda each: -each.pk):
        if notification.key not in newest and still_matters(notification):
            newest[notification.key] = notification
    return [
        {"id": each.pk, "key": each.key, "title": each.title, "body": each.body, "url": console_url(DECISIONS_PAGE)}
        for each in reversed(newest.values())
    ]
