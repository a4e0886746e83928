"""Sending what is queued. Attempts are counted in rows, so a lost broker or worker loses only time."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from approvals_app.push import apprise_urls, web_push
from approvals_app.push.actions import remove_destination
from approvals_app.push.models import Destination, Dispatch
from approvals_app.push.notices import TEST, Gone, Notice, NotSent
from approvals_app.queries.answerers import answerable
from approvals_app.queries.decisions import decisions_for
from approvals_app.queries.notifications import still_matters
from maiterm.core.actors import SYSTEM
from maiterm.core.changes import changing

logger = logging.getLogger(__name__)

SENDERS: dict[str, Callable[[Destination, Notice], None]] = {
    Destination.Kind.WEB_PUSH: web_push.send,
    Destination.Kind.APPRISE: apprise_urls.send,
}
LEASE = timedelta(seconds=90)
RETRY_SECONDS = (10, 30, 120, 600, 1800, 3600, 7200, 14400)


def send_due(destination_id: int) -> None:
    """Only the holder of the lease sends, so a service that hangs takes up one thread however much waits for it."""
    destination = Destination.objects.filter(pk=destination_id)
    due = Dispatch.objects.filter(destination=destination_id).select_related("destination__user", "notification")
    while due.filter(due_at__lte=(now := timezone.now())).exists():
        if not destination.filter(leased_until__lte=now).update(leased_until=now + LEASE):
            return
        try:
            # Newest first, since the newest of those that share a notice stands for the rest.
            dispatch = due.filter(due_at__lte=now).order_by("-pk").first()
            if dispatch and not _attempt(dispatch):
                return  # the sweep brings the rest, after others have had this thread
        finally:
            destination.filter(leased_until=now + LEASE).update(leased_until=now)


def _attempt(dispatch: Dispatch) -> bool:
    destination, row = dispatch.destination, Dispatch.objects.filter(pk=dispatch.pk)
    if not _is_wanted(dispatch):
        row.update(due_at=None)
        return True
    try:
        SENDERS[destination.kind](destination, _notice(dispatch))
    except Gone:
        # By address too: the device may have subscribed anew while we waited.
        for dead in Destination.objects.filter(pk=destination.pk, address=destination.address):
            remove_destination(actor=SYSTEM, destination=dead)
        return False
    except NotSent as error:
        _fail(dispatch, error)
        return False
    except Exception:  # it must count as an attempt, or every sweep would repeat it
        logger.exception("Sending to destination %s failed", destination.pk)
        _fail(dispatch, NotSent("Sending failed. The server's log says why."))
        return False
    with changing(None, SYSTEM) as log:
        Destination.objects.filter(pk=destination.pk).update(sent_at=timezone.now(), failure="")
        row.update(due_at=None, sent=True)
        log.record("destination", destination.pk, "sent")
    return True


def _fail(dispatch: Dispatch, error: NotSent) -> None:
    due_at = None
    if dispatch.notification and dispatch.attempts < len(RETRY_SECONDS):  # a test is tried once
        due_at = timezone.now() + timedelta(seconds=max(RETRY_SECONDS[dispatch.attempts], error.retry_after))
    with changing(None, SYSTEM) as log:
        Destination.objects.filter(pk=dispatch.destination_id).update(failure=str(error))
        Dispatch.objects.filter(pk=dispatch.pk).update(due_at=due_at, attempts=dispatch.attempts + 1)
        log.record("destination", dispatch.destination_id, "failed")


def _is_wanted(dispatch: Dispatch) -> bool:
    destination, notification = dispatch.destination, dispatch.notification
    if notification is None:
        return True
    if not (destination.user.is_active and destination.user.is_staff and still_matters(notification)):
        return False
    if destination.token and destination.token.answers_only:
        questions = [(each.kind, each.id) for each in answerable(decisions_for(destination.user))]
        if (notification.kind, notification.subject_id) not in questions:
            return False
    sent = destination.dispatches.filter(sent=True, notification__key=notification.key).select_related("notification")
    others = [each.notification for each in sent if each.notification]
    if any(other.pk > notification.pk for other in others):
        return False
    # A phone replaces a notice by its tag. A chat cannot, so it hears no more while an earlier script still waits.
    return destination.kind == Destination.Kind.WEB_PUSH or not any(
        other.subject_id != notification.subject_id and still_matters(other) for other in others
    )


def _notice(dispatch: Dispatch) -> Notice:
    if (notification := dispatch.notification) is None:
        return TEST
    return Notice(notification.title, notification.body, notification.key, notification.kind, notification.subject_id)
