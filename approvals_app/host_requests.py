"""How a host's agents have stopped, and the desktop notifications that it shows on its own machine."""

from datetime import UTC, datetime, timedelta

from django.utils import timezone

from approvals_app.actions.notifications import mark_shown
from approvals_app.actions.stalls import note_halt
from approvals_app.queries.notifications import notices_for
from approvals_app.queries.stalls import patience_for
from maiterm.common import wire
from maiterm.common.stalls import Cause
from maiterm.common.text import printable
from maiterm.core.actions.agents import mark_read
from maiterm.core.actors import Actor
from maiterm.core.models import Host
from maiterm.core.queries.tabs import tab_on
from maiterm.delivery import link

_DETAIL_CHARACTERS = 8000
_FURTHEST = timedelta(days=40)  # no plan's limit lasts longer

link.section(wire.NOTIFICATIONS)(notices_for)
link.section(wire.PATIENCE)(patience_for)


@link.handles(wire.notification_shown)
def shown(host: Host, id: int) -> None:
    mark_shown(host=host, notification_id=id)


@link.handles(wire.tab_halt)
def halt(
    host: Host,
    tab: int,
    cause: Cause | None = None,
    key: str = "",
    since: float = 0,
    detail: str = "",
    digest: str = "",
    in_turn: bool = False,
    attended: bool = False,
    again: bool = False,
    needs_human: bool = False,
    resets_at: float | None = None,
    resumes: bool = False,
) -> None:
    now = timezone.now()
    note_halt(
        tab=tab_on(host, tab),
        cause=cause or "",
        key=key[:40],
        again=again,
        since=min(_moment(since) or now, now),
        detail=printable(detail)[-_DETAIL_CHARACTERS:],
        digest=digest[:64],
        in_turn=in_turn,
        attended=attended,
        needs_human=needs_human,
        resets_at=_moment(resets_at),
        resumes=resumes,
    )


@link.handles(wire.tab_read)
def read(host: Host, tab: int) -> None:
    mark_read(actor=Actor.host(host), tab=tab_on(host, tab))


def _moment(timestamp: float | None) -> datetime | None:
    """None for one that cannot be meant."""
    if timestamp and abs(timestamp - timezone.now().timestamp()) < _FURTHEST.total_seconds():
        return datetime.fromtimestamp(timestamp, UTC)
    return None
