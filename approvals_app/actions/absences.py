"""Timing a host's absence. Time counts only while sweeps run, so a server that slept or was down adds none."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from approvals_app.models import Absence
from approvals_app.queries.stalls import patience
from maiterm.common.protocol import PING_SECONDS
from maiterm.core.models import Host
from maiterm.core.prepared import prepared

SWEEP_SECONDS = 3
_LONGEST_STEP = timedelta(seconds=3 * SWEEP_SECONDS)
# A host that slept beside the server learns only from its next ping that it has to connect again.
_AFTER_A_SLEEP = -2 * PING_SECONDS


def count_absences(*, now: datetime) -> list[int]:
    """Returns the ids of the hosts that have been away for their owner's `stall_minutes`."""
    absences = {absence.host_id: absence for absence in _absences()}
    long = [host.pk for host in _offline(now - Host.AWAY_AFTER) if _count(host, absences.pop(host.pk, None), now)]
    if absences:
        Absence.objects.filter(pk__in=absences).delete()
    return long


def _count(host: Host, absence: Absence | None, now: datetime) -> bool:
    assert host.seen_at
    enough = patience(host).total_seconds()
    if absence is None or absence.counted_at < host.seen_at:
        gone = now - host.seen_at
        seconds = gone.total_seconds() if gone < Host.AWAY_AFTER + _LONGEST_STEP else _AFTER_A_SLEEP
    elif absence.seconds >= enough:
        return True
    else:
        step = now - absence.counted_at
        seconds = absence.seconds + step.total_seconds() * (timedelta() < step <= _LONGEST_STEP)
    Absence.objects.update_or_create(host=host, defaults={"seconds": seconds, "counted_at": now})
    return seconds >= enough


@prepared
def _absences() -> QuerySet[Absence]:
    return Absence.objects.all()


@prepared
def _offline(seen_before: datetime) -> QuerySet[Host]:
    hosts = Host.objects.select_related("owner__preferences")
    return hosts.filter(Q(connection="") | Q(seen_at__lte=seen_before), seen_at__isnull=False)
