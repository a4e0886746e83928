from django.utils import timezone

from approvals_app.actions import notifications, scripts
from maiterm.core.periodic import periodic


@periodic(seconds=900)
def prune_notifications() -> None:
    notifications.prune_notifications(now=timezone.now())


@periodic(seconds=900)
def prune_approvals() -> None:
    scripts.prune_approvals(now=timezone.now())
