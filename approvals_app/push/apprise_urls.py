"""ntfy, Slack and the like, through Apprise. It is imported on first use, since it loads a plugin for each service."""

from typing import TYPE_CHECKING

from django.conf import settings

from approvals_app.push.models import Destination
from approvals_app.push.notices import TIMEOUT_SECONDS, Notice, NotSent
from maiterm.common.errors import Invalid

if TYPE_CHECKING:
    from apprise import NotifyBase


def service_name(url: str) -> str:
    """No part of the URL is safe to show: for ntfy the topic is the secret, and for a webhook the path."""
    if service := _service(url):
        return str(service.service_name)
    raise Invalid("invalid", "Apprise cannot use that URL. Give one such as ntfys://HOST/TOPIC or slack://A/B/C.")


def send(destination: Destination, notice: Notice) -> None:
    import apprise

    if (service := _service(destination.address)) is None:
        raise NotSent("Apprise no longer accepts this URL. Remove it, and add it again.")
    body = f"{notice.body}\n{settings.PUBLIC_URL}/phone/" if settings.PUBLIC_URL else notice.body
    sender = apprise.Apprise(service)
    if not sender.notify(body or notice.title, notice.title, body_format="text", timeout=TIMEOUT_SECONDS):
        raise NotSent("The service refused it, or did not answer.")


def _service(url: str) -> "NotifyBase | None":
    import apprise

    asset = apprise.AppriseAsset(app_id="maiterm", app_desc="maiterm", image_url_mask="", image_url_logo="")
    try:
        service = apprise.Apprise.instantiate(url, asset=asset)
    except (ValueError, TypeError):  # some plugins raise while they parse
        return None
    if service and any(isinstance(part, apprise.AppriseAttachment) and part for part in vars(service).values()):
        raise Invalid("invalid", "That URL names a file, which would be read from the server's disk. Leave that out.")
    return service
