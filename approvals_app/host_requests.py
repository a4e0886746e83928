"""Desktop notifications, which each of a user's hosts shows on its own machine."""

from approvals_app.actions.notifications import mark_shown
from approvals_app.queries.notifications import notices_for
from maiterm.core.models import Host
from maiterm.delivery import link

link.section("notifications")(notices_for)


@link.handles("notification.shown")
def shown(host: Host, id: int) -> None:
    mark_shown(host=host, notification_id=id)
