from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from approvals_app.push.models import Destination, Dispatch
from maiterm.common.errors import NotFound
from maiterm.common.text import brief_duration


def destinations_for(user: User) -> QuerySet[Destination]:
    """A user's own alone, for a superuser too."""
    pending = Dispatch.objects.filter(destination=OuterRef("pk"), due_at__isnull=False)
    return Destination.objects.filter(user=user).annotate(pending=Exists(pending)).order_by("pk")


def destination_for(user: User, destination_id: int) -> Destination:
    if destination := destinations_for(user).filter(pk=destination_id).first():
        return destination
    raise NotFound(f"There is no destination {destination_id}.")


def status_words(destination: Destination) -> str:
    """Takes a row of `destinations_for`. A service's acceptance is all that we ever learn, so it claims no more."""
    pending = vars(destination)["pending"]
    if destination.failure:
        return f"{destination.failure} It will be tried again." if pending else destination.failure
    if pending:
        return "Sending…"
    if destination.sent_at is None:
        return "Nothing has been sent yet."
    seconds = (timezone.now() - destination.sent_at).total_seconds()
    return f"The service accepted the last one {'just now' if seconds < 60 else f'{brief_duration(seconds)} ago'}."


def ready_to_send(now: datetime) -> set[int]:
    """The destinations that have something due and no worker."""
    due = Dispatch.objects.filter(due_at__lte=now, destination__leased_until__lte=now)
    return set(due.values_list("destination_id", flat=True))
