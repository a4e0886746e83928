"""Conditions and webhooks: the two things that a human sets up, and an agent waits on by name."""

import re
from typing import TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from followups_app.models import Condition, Webhook
from maiterm.common.errors import Invalid, NotFound, Refused
from maiterm.common.text import match_key, shorten
from maiterm.core.access import visible_projects
from maiterm.core.models import Tab

Named = TypeVar("Named", Condition, Webhook)

MOST = 30  # of each, in a project: every briefing lists them
_NAME = re.compile(r"\w[\w.-]{0,59}")


def conditions_for(user: User) -> QuerySet[Condition]:
    return Condition.objects.select_related("project", "host__owner").filter(project__in=visible_projects(user))


def webhooks_for(user: User) -> QuerySet[Webhook]:
    return Webhook.objects.select_related("project").filter(project__in=visible_projects(user))


def conditions_of(tab: Tab) -> QuerySet[Condition]:
    return Condition.objects.filter(project_id=tab.project_id, host_id=tab.host_id).order_by("name_key")


def webhooks_of(tab: Tab) -> QuerySet[Webhook]:
    return Webhook.objects.filter(project_id=tab.project_id).order_by("name_key")


def on_offer(tab: Tab) -> tuple[bool, bool]:
    """Whether it has any condition, and any webhook."""
    known = vars(tab)  # each form of the tool asks, and a tab is loaded anew for every request
    if "named_waits" not in known:
        known["named_waits"] = conditions_of(tab).exists(), webhooks_of(tab).exists()
    return known["named_waits"][0], known["named_waits"][1]


def address_of(webhook: Webhook, request: HttpRequest) -> str:
    # Only browsers are sure to resolve the console's own name.
    local = f"http://{request.get_host().replace(settings.CONSOLE_HOST, '127.0.0.1')}"
    return f"{settings.PUBLIC_URL or local}{reverse('webhook', args=[webhook.key])}"


def with_id(among: QuerySet[Named], row_id: int) -> Named:
    if found := among.filter(pk=row_id).first():
        return found
    raise NotFound(f"There is no {among.model._meta.verbose_name} {row_id}.")


def current(row: Named) -> Named:
    return with_id(type(row).objects.all(), row.pk)


def with_name(among: QuerySet[Named], name: str) -> Named:
    if found := among.filter(name_key=match_key(name)).first():
        return found
    names = ", ".join(among.values_list("name", flat=True)) or "none"
    raise NotFound(f"This tab has no {among.model._meta.verbose_name} “{shorten(name, 60)}”. It has: {names}.")


def check_name(row: Named, among: QuerySet[Named]) -> None:
    noun, others = row._meta.verbose_name, among.exclude(pk=row.pk)
    if not _NAME.fullmatch(row.name):
        rule = "Use 1 to 60 letters, digits and _ . -, with no space, and no . or - at the start."
        raise Invalid("bad_name", f"“{shorten(row.name, 70)}” cannot name a {noun}. {rule}")
    if others.filter(name_key=match_key(row.name)).exists():
        raise Refused("name_taken", f"This project already has a {noun} “{row.name}”. Choose another name.")
    if others.count() >= MOST:
        raise Refused("too_many", f"A project can have {MOST} {noun}s. Remove one first.")
