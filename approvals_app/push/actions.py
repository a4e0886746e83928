"""Choosing where notifications go, and queueing them for there."""

from typing import Any

from django.contrib.auth.models import User

from approvals_app.kinds import KINDS
from approvals_app.models import Notification
from approvals_app.push import apprise_urls, web_push
from approvals_app.push.models import Destination, Dispatch
from maiterm.common.errors import Refused
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Token

MOST_URLS = 10


def subscribe(*, token: Token, endpoint: str, keys: dict[str, str]) -> Destination:
    """A device has one subscription, and a browser that is paired anew takes its own along."""
    web_push.check_subscription(endpoint=endpoint, keys=keys)
    actor = Actor.human(token.user)
    with changing(None, actor) as log:
        if not Token.objects.filter(pk=token.pk, revoked_at=None).exists():  # since the request was let in
            raise Refused("revoked", "This device's token has been revoked. Pair it again.")
        subscriptions = Destination.objects.filter(user=token.user, kind=Destination.Kind.WEB_PUSH)
        for earlier in subscriptions.filter(address=endpoint).exclude(token=token):
            remove_destination(actor=actor, destination=earlier)
        destination, added = subscriptions.update_or_create(
            token=token,
            user=token.user,
            kind=Destination.Kind.WEB_PUSH,
            defaults={"name": token.name, "address": endpoint, "keys": keys},
        )
        if added:
            log.record("destination", destination.pk, "added")
    return destination


def add_url(*, user: User, url: str, name: str = "") -> Destination:
    service = apprise_urls.service_name(url)
    with changing(None, Actor.human(user)) as log:
        mine = Destination.objects.filter(user=user, kind=Destination.Kind.APPRISE)
        if mine.filter(address=url).exists():
            raise Refused("already_added", "You already get notifications at that URL.")
        if mine.count() >= MOST_URLS:
            raise Refused("too_many_urls", f"You have {MOST_URLS} URLs, which is the limit. Remove one first.")
        destination = Destination.objects.create(
            user=user, kind=Destination.Kind.APPRISE, address=url, name=f"{name} ({service})" if name else service
        )
        log.record("destination", destination.pk, "added")
    return destination


def remove_destination(*, actor: Actor, destination: Destination) -> None:
    with changing(None, actor) as log:
        if _lock(pk=destination.pk):
            Destination.objects.filter(pk=destination.pk).delete()
            log.record("destination", destination.pk, "removed")


def queue_test(*, actor: Actor, destination: Destination) -> None:
    with changing(None, actor) as log:
        if _lock(pk=destination.pk):
            destination.dispatches.filter(notification=None).delete()
            Dispatch.objects.create(destination=destination)
            Destination.objects.filter(pk=destination.pk).update(failure="")
            log.record("destination", destination.pk, "tested")


def queue_notification(notification: Notification) -> list[int]:
    """Returns the ids of the destinations."""
    if not KINDS[notification.kind].rings_phone:
        return []
    ids = _lock(user=notification.user_id)
    Dispatch.objects.bulk_create(Dispatch(destination_id=each, notification=notification) for each in ids)
    return ids


def on_token_revoked(*, token: Token, actor: Actor, **_: Any) -> None:
    for destination in Destination.objects.filter(token=token):
        remove_destination(actor=actor, destination=destination)


def _lock(**lookups: int) -> list[int]:
    # A removal that crossed with a new dispatch would fail one of the two commits, and that may be an agent's question.
    return list(Destination.objects.select_for_update().filter(**lookups).order_by("pk").values_list("pk", flat=True))
