"""Desktop notifications, which each of a user's hosts shows on its own machine."""

from approvals_app.actions.notifications import mark_shown
from approvals_app.queries.notifications import notices_for
from maiterm.common import wire
from maiterm.core.models import Host
from maiterm.delivery import link

link.section(wire.NOTIFICATIONS)(notices_for)


@link.handles(wire.notification_shown)
def shown(host: Host, id: int) -> None:
    mark_shown(host=host, notification_id=id)
