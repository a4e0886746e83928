"""Adding, rotating and removing webhooks, and taking what is sent to one."""

import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import unquote_plus

from django.utils import timezone

from followups_app import signatures
from followups_app.actions.firing import fire
from followups_app.models import Webhook, WebhookDelivery
from followups_app.queries import named
from followups_app.queries.follow_ups import waiting_where
from maiterm.common import limits
from maiterm.common.errors import TooLarge
from maiterm.common.text import match_key, printable
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Project
from maiterm.core.web.throttle import Throttled
from maiterm.delivery.actions import pruning

BODY_BYTES = limits.MB
MOST_A_MINUTE = 60
# Longer than senders go on retrying, since a delivery's row is what makes its repeat harmless.
DELIVERIES_KEPT_FOR = timedelta(days=7)


def add_webhook(*, actor: Actor, project: Project, name: str) -> Webhook:
    with changing(project.pk, actor) as log:
        webhook = Webhook(project=project, name=name, name_key=match_key(name), key=secrets.token_hex(12))
        named.check_name(webhook, project.webhooks.all())
        webhook.secret = signatures.new_secret()
        webhook.save()
        log.record("webhook", webhook.pk, "added", name=name)
    return webhook


def rotate_webhook(*, actor: Actor, webhook: Webhook) -> Webhook:
    """The address and the waits stay. The old secret stops working at once."""
    with changing(webhook.project_id, actor) as log:
        webhook = named.current(webhook)
        webhook.secret = signatures.new_secret()
        webhook.save(update_fields=["secret"])
        log.record("webhook", webhook.pk, "rotated", name=webhook.name)
    return webhook


def remove_webhook(*, actor: Actor, webhook: Webhook) -> None:
    with changing(webhook.project_id, actor) as log:
        webhook = named.current(webhook)
        for follow_up in waiting_where(webhook=webhook):
            fire(follow_up, actor=SYSTEM, outcome="The webhook was removed before that happened.")
        log.record("webhook", webhook.pk, "removed", name=webhook.name)
        webhook.delete()


def receive(*, key: str, headers: Mapping[str, str], body: bytes) -> WebhookDelivery:
    """Until the secret is proved, an unknown `key` goes the same way as a known one, and nothing is written."""
    if len(body) > BODY_BYTES:
        raise TooLarge(f"A webhook's body may be {BODY_BYTES // limits.MB} MB at most. Send less.")
    found = Webhook.objects.filter(key=key).first() or Webhook(secret=signatures.new_secret())
    proof = signatures.prove(found.secret, headers, body)
    with changing(found.project_id, SYSTEM) as log:
        if (webhook := Webhook.objects.filter(pk=found.pk, secret=found.secret).first()) is None:
            raise signatures.no_match()  # it was rotated or removed meanwhile
        now = timezone.now()
        if webhook.deliveries.filter(received_at__range=(now - timedelta(minutes=1), now)).count() >= MOST_A_MINUTE:
            raise Throttled("throttled", f"A webhook takes {MOST_A_MINUTE} requests a minute. Send this one later.")
        taken = webhook.deliveries.filter(delivery_id=proof.delivery_id, repeated=False).exclude(delivery_id="")
        repeated = taken.exists()
        woke = [] if repeated else _wake(webhook, _text_of(body))
        log.record("webhook", webhook.pk, "called", name=webhook.name, woke=len(woke), repeated=repeated)
        return webhook.deliveries.create(
            scheme=proof.scheme, delivery_id=proof.delivery_id, repeated=repeated, size=len(body), woke=woke
        )


def prune_deliveries(*, now: datetime) -> None:
    pruning.delete_some(WebhookDelivery.objects.filter(received_at__lt=now - DELIVERIES_KEPT_FOR))


def _text_of(body: bytes) -> str:
    text = body.decode(errors="replace")
    # Unless told otherwise, GitHub sends its JSON as the one field of a form.
    return unquote_plus(text.removeprefix("payload=")) if text.startswith("payload=%7B") else text


def _wake(webhook: Webhook, text: str) -> list[dict[str, Any]]:
    woken = [follow_up for follow_up in waiting_where(webhook=webhook) if follow_up.value in text]
    kept = printable(text)[: limits.SCRIPT_OUTPUT_BYTES + 1]  # one over, so that the frame says that it was shortened
    for follow_up in woken:
        fire(follow_up, actor=SYSTEM, outcome="The webhook was called.", output=kept)
    return [{"follow_up": each.pk, "tab": each.tab_id, "tab_name": each.tab.name} for each in woken]
