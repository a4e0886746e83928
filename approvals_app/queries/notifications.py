from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from approvals_app.kinds import KINDS
from approvals_app.models import Notification
from maiterm.common import wire
from maiterm.core.models import Host
from maiterm.core.prepared import prepared
from maiterm.core.web.addresses import console_url

DECISIONS_PAGE = "/admin/decisions/"
WORTH_SHOWING_FOR = timedelta(days=1)


def still_matters(notification: Notification) -> bool:
    """Whether its item is still in Decisions."""
    return bool(_still_open(notification.kind, [notification.subject_id]))


def unshown_on(host: Host) -> list[Notification]:
    return _unshown(host.owner_id, host.pk, timezone.now() - WORTH_SHOWING_FOR)


@prepared
def _unshown(user_id: int, host_id: int, since: datetime) -> QuerySet[Notification]:
    shown = Notification.shown_on.through.objects.filter(notification=OuterRef("pk"), host_id=host_id)
    return Notification.objects.filter(~Exists(shown), user_id=user_id, created_at__gt=since)


def notices_for(host: Host) -> list[wire.NotificationRow]:
    """What the host has yet to show: for each key, the newest that still matters."""
    unshown = sorted(unshown_on(host), key=lambda each: each.pk)
    kinds = {each.kind for each in unshown}
    still_open = {kind: _still_open(kind, [each.subject_id for each in unshown if each.kind == kind]) for kind in kinds}
    newest = {each.key: each for each in unshown if each.subject_id in still_open[each.kind]}
    return [
        {"id": each.pk, "key": each.key, "title": each.title, "body": each.body, "url": console_url(DECISIONS_PAGE)}
        for each in newest.values()
    ]


def _still_open(kind: str, ids: list[int]) -> set[int]:
    return set(KINDS[kind].still_open(ids)) if kind in KINDS else set()
