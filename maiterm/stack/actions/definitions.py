"""Adding, editing and removing services. Only the owner of a service's host may."""

import re
import uuid
from typing import Any
from urllib.parse import urlsplit

from maiterm.common import limits
from maiterm.common.errors import Invalid, Refused
from maiterm.common.text import match_key, printable
from maiterm.core import wakeups
from maiterm.core.access import check_may_act_on
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Host, Project
from maiterm.core.names import clean_name
from maiterm.stack import queries, signals
from maiterm.stack.models import Service

FIELDS = ("name", "command", "folder", "port", "url", "pattern")
MOST_SERVICES = 100


def add_service(*, actor: Actor, project: Project, host: Host, **definition: Any) -> Service:
    """`definition` holds any of FIELDS. It is not started."""
    with changing(project.pk, actor) as log:
        check_may_act_on(actor, host)
        if queries.services_of(project.pk).count() >= MOST_SERVICES:
            raise Refused("too_many_services", f"A project can have {MOST_SERVICES} services. Remove one first.")
        service = Service(project=project, host=host)
        _define(service, definition)
        if not service.command:
            service.state = Service.State.UNCHECKED
        service.save()
        log.record("service", service.pk, "added", name=service.name, command=service.command)
        wakeups.wake_host(host.pk)
    return service


def edit_service(*, actor: Actor, service: Service, **changes: Any) -> Service:
    with changing(service.project_id, actor) as log:
        service = queries.current(service)
        check_may_act_on(actor, service.host)
        if "edit" not in queries.possible_verbs(service):
            raise Refused("service_running", f"Service {service} is {service.state}. Stop it, then change it.")
        was_run = bool(service.command)
        _define(service, changes)
        if was_run != bool(service.command):
            raise Refused("other_kind", "A service cannot change between being run and being watched. Add another.")
        service.save()
        log.record("service", service.pk, "edited", name=service.name, command=service.command)
        wakeups.wake_host(service.host_id)
    return service


def remove_service(*, actor: Actor, service: Service) -> None:
    """Its host stops it, and deletes its log."""
    with changing(service.project_id, actor) as log:
        service = queries.current(service)
        check_may_act_on(actor, service.host)
        signals.service_removed.send(Service, service=service, actor=actor)
        log.record("service", service.pk, "removed", name=service.name)
        wakeups.wake_host(service.host_id)
        service.delete()


def _define(service: Service, values: dict[str, Any]) -> None:
    for field in values.keys() & FIELDS:
        setattr(service, field, values[field])
    service.name = clean_name(service.name)
    service.name_key = match_key(service.name)
    if queries.services_of(service.project_id).filter(name_key=service.name_key).exclude(pk=service.pk).exists():
        raise Refused("name_taken", f"This project already has a service “{service}”. Edit it, or choose another name.")
    service.command = _shown_truly("command", service.command.replace("\r\n", "\n").strip())
    service.url = _shown_truly("url", service.url.strip())
    service.pattern = _shown_truly("pattern", service.pattern)
    service.folder = _folder(service) if service.command else ""
    _check_the_check(service)
    service.run = uuid.uuid4().hex  # what the host still has to say about the old definition no longer counts


def _shown_truly(field: str, text: str) -> str:
    if printable(limits.PROMPT.check(field, text)) != text:
        raise Invalid("invalid", f"{field} holds a control character. Remove it.")
    return text


def _folder(service: Service) -> str:
    folder = _shown_truly("folder", service.folder or queries.usual_folder(service.project_id, service.host))
    if not folder.startswith("/"):
        raise Invalid("invalid", f"Give the folder on {service.host} that the command runs in, as an absolute path.")
    return folder


def _check_the_check(service: Service) -> None:
    if (service.port is not None) + bool(service.url) + bool(service.pattern) > 1:
        raise Invalid("invalid", "Give one readiness check: a port, a URL or an output pattern.")
    if service.port is not None and not 0 < service.port < 65536:
        raise Invalid("invalid", "port must be from 1 to 65535.")
    if not (service.command or service.port or service.url):
        raise Invalid("invalid", "Give a command to run, or a port or a URL to watch.")
    if service.url and not _is_web_address(service.url):
        raise Invalid("invalid", "url must be like http://localhost:8000/health, in ASCII and with no password.")
    try:
        re.compile(service.pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise Invalid("invalid", f"pattern is not a regular expression: {error}.") from None


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(
            re.fullmatch("https?://[!-~]+", url) and parts.hostname and parts.port != 0 and "@" not in parts.netloc
        )
    except ValueError:
        return False
