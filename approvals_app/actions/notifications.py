"""One notification for each new item in Decisions."""

from datetime import datetime
from typing import Any

from django.contrib.auth.models import User

from approvals_app import signals
from approvals_app.kinds import KINDS
from approvals_app.models import DecisionKind, Notification
from approvals_app.queries.decisions import SNAG, SNAG_TITLE
from approvals_app.queries.notifications import WORTH_SHOWING_FOR, unshown_on
from maiterm.common.text import shorten
from maiterm.core import wakeups
from maiterm.core.access import owner_left
from maiterm.core.models import Host
from maiterm.delivery.models import Message, Snag
from tasks_app.models import Question
from tasks_app.queries.titles import with_titles


def notify(*, user: User, kind: str, subject_id: int, title: str, body: str) -> None:
    notification = Notification.objects.create(
        user=user,
        kind=kind,
        subject_id=subject_id,
        key=KINDS[kind].shared_key or f"{kind}-{subject_id}",
        title=shorten(title, 120),
        body=shorten(body, 400),
    )
    signals.notification_made.send(Notification, notification=notification)
    for host_id in user.hosts.values_list("pk", flat=True):
        wakeups.wake_host(host_id)


def mark_shown(*, host: Host, notification_id: int) -> None:
    """It stood for the earlier ones with its key as well."""
    if shown := Notification.objects.filter(user=host.owner_id, pk=notification_id).first():
        for notification in unshown_on(host):
            if notification.key == shown.key and notification.pk <= shown.pk:
                notification.shown_on.add(host)


def prune_notifications(*, now: datetime) -> None:
    Notification.objects.filter(created_at__lt=now - WORTH_SHOWING_FOR).delete()


def on_question_asked(*, question: Question, **_: Any) -> None:
    if (tab := question.tab) and not owner_left(tab):
        title = f"{question.get_kind_display()}: {tab.name}"
        body = f"{question.task.title}: {with_titles(tab.project_id, question.text)}"
        notify(user=tab.host.owner, kind=DecisionKind.QUESTION, subject_id=question.pk, title=title, body=body)


def on_alert_raised(*, message: Message, **_: Any) -> None:
    if owner_left(tab := message.tab):
        return
    title = f"{message.get_alert_display()}: {tab.name}"
    notify(user=tab.host.owner, kind=DecisionKind.ALERT, subject_id=message.pk, title=title, body=message.alert_detail)


def on_snag_raised(*, snag: Snag, **_: Any) -> None:
    if not owner_left(tab := snag.tab):
        notify(user=tab.host.owner, kind=SNAG.name, subject_id=snag.pk, title=SNAG_TITLE, body=snag.detail)
