import socket
from collections import Counter

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import ProtectedError
from django.utils import timezone

from maiterm.common.errors import Forbidden, Refused
from maiterm.common.text import plural
from maiterm.common.zones import is_zone
from maiterm.core import wakeups
from maiterm.core.actions.operators import first_operator
from maiterm.core.actions.tokens import issue_host_token, revoke_token
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Host
from maiterm.core.names import clean_name
from maiterm.core.queries.tabs import project_ids_with_tabs
from maiterm.core.queries.tokens import digest
from maiterm.host.records import Record


def add_host(*, owner: User, name: str) -> tuple[Host, str]:
    """A new host and its token."""
    actor = Actor.human(owner)
    with changing(None, actor) as log:
        host = Host.objects.create(owner=owner, name=clean_name(name))
        log.record("host", host.pk, "added")
        return host, issue_host_token(actor=actor, host=host)


def remove_host(*, user: User, host: Host) -> None:
    """Only a spare one. Tasks and the log name a host's tabs, even once those are closed."""
    if not user.is_superuser and user.pk != host.owner_id:
        raise Forbidden("not_your_host", "Only its owner or a superuser can remove a host.")
    if host.online:
        raise Refused("host_in_use", f"{host} is connected. Stop maiterm on that machine first.")
    with changing(None, Actor.human(user)) as log:
        for token in host.tokens.all():
            revoke_token(actor=log.actor, token=token)
        try:
            Host.objects.filter(pk=host.pk).delete()
        except ProtectedError as error:
            kinds = Counter(str(row._meta.verbose_name) for row in error.protected_objects)
            named = " and ".join(plural(count, noun) for noun, count in sorted(kinds.items()))
            raise Refused("host_in_use", f"{host} has {named} on record. To cut it off, revoke its token.") from None
        log.record("host", host.pk, "removed", name=host.name)


def own_host() -> Host:
    """The host of this data folder's machine, made on first use."""
    saved = settings.HOME.connection()
    # A token that was revoked still says whose it was, and a laptop's name changes with its network.
    issued = Host.objects.filter(tokens__digest=digest(saved.host_token)).first() if saved else None
    issued = issued or _host_of_recorded_tabs()
    operator, name = first_operator(), socket.gethostname()
    with changing(None, SYSTEM):
        named = operator.hosts.filter(name=name).order_by("pk").first()
        return issued or named or Host.objects.create(owner=operator, name=name)


def _host_of_recorded_tabs() -> Host | None:
    """A new host would find none of them listed, and stop their agents."""
    records = filter(None, map(Record.load, settings.HOME.path.glob("host/tabs/*/")))
    return Host.objects.filter(tabs__tokens__digest__in=[digest(record.token) for record in records]).first()


def host_connected(*, host: Host, connection: str, version: str, time_zone: str) -> None:
    host.connection, host.seen_at = connection, timezone.now()
    host.version, host.time_zone_unknown = version[:100], not is_zone(time_zone)
    host.time_zone = "UTC" if host.time_zone_unknown else time_zone
    host.save(update_fields=["connection", "seen_at", "version", "time_zone", "time_zone_unknown"])
    _announce(host, "connected")
    wakeups.wake_host(host.pk)  # an older socket of this host finds that it was replaced


def host_seen(*, host: Host) -> None:
    was_away = not host.online
    host.seen_at = timezone.now()
    host.save(update_fields=["seen_at"])
    if was_away:
        _announce(host, "connected")


def host_disconnected(*, host: Host, connection: str) -> None:
    if Host.objects.filter(pk=host.pk, connection=connection).update(connection="", seen_at=timezone.now()):
        _announce(host, "disconnected")


def _announce(host: Host, action: str) -> None:
    for project_id in [None, *project_ids_with_tabs(host=host)]:
        with changing(project_id, Actor.host(host)) as log:
            log.record("host", host.pk, action)
