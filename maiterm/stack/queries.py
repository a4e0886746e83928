"""Every read of services, with the words and the controls that each surface shows."""

import re

from django.contrib.auth.models import User
from django.db.models import QuerySet

from maiterm.common.errors import Invalid, NotFound
from maiterm.common.text import match_key, parse_id, shorten
from maiterm.core.access import owns, visible_projects
from maiterm.core.models import Host, Tab
from maiterm.stack.models import Service

State = Service.State


def all_services() -> QuerySet[Service]:
    return Service.objects.select_related("project", "host__owner")


def services_of(project_id: int) -> QuerySet[Service]:
    return all_services().filter(project_id=project_id).order_by("pk")


def services_for(user: User) -> QuerySet[Service]:
    return all_services().filter(project__in=visible_projects(user))


def service_for(user: User, service_id: int) -> Service:
    return _one(services_for(user), service_id)


def service_on(host: Host, service_id: int) -> Service:
    return _one(all_services().filter(host=host), service_id)


def current(service: Service) -> Service:
    """The service as it is now. Call this after taking the project's lock."""
    return _one(all_services(), service.pk)


def service_named(project_id: int, reference: str | int) -> Service:
    """By name, or failing that by id."""
    services = services_of(project_id)
    found = services.filter(name_key=match_key(str(reference))).first()
    if found := found or services.filter(pk=parse_id(reference) or 0).first():
        return found
    names = ", ".join(shorten(service.name, 40) for service in services[:20])
    known = f"Its services: {names}." if names else "It has none; the user adds them with `maiterm services add`."
    raise NotFound(f"This project has no service “{shorten(str(reference), 60)}”. {known}")


def host_to_run_on(user: User, project_id: int, host_id: int | None) -> Host:
    """The host named, or else the user's only one, or else their only one with tabs in the project."""
    if host_id is not None:
        if named := Host.objects.filter(pk=host_id).first():
            return named
        raise NotFound(f"There is no host {host_id}.")
    own = Host.objects.filter(owner=user)
    for candidates in (own, own.filter(tabs__project_id=project_id).distinct()):
        if len(candidates) == 1:
            return candidates[0]
    names = ", ".join(f"{host.pk} ({host.name})" for host in own) or "none"
    raise Invalid("invalid", f"Say which host it runs on. Yours: {names}.")


def usual_folder(project_id: int, host: Host) -> str:
    tabs = Tab.objects.filter(project_id=project_id, host=host)
    folder = tabs.order_by("-pk").values_list("folder", flat=True).first() or ""
    return re.sub(r"/\.\w+/worktrees/[^/]+", "", folder, count=1)  # ours, or an agent CLI's own, goes with its tab


def check_words(service: Service) -> str:
    if service.port:
        return f"port {service.port}"
    return service.url or (service.pattern and f"output matching {service.pattern}")


def ending(service: Service) -> str:
    """How a service that is not running came to that, to follow its name: `crashed: it exited with code 3`."""
    return f"{service.state}: it {service.detail}" if service.detail else service.state


def status_words(service: Service) -> str:
    if service.state == State.STARTING and (check := check_words(service)):
        words = f"starting, waiting for {check}"
    elif service.state == State.STOPPING and service.restarting:
        words = "restarting"
    else:
        words = "not checked yet" if service.state == State.UNCHECKED else ending(service)
    may_have_changed = service.is_running or not service.command
    return f"{words} (last known: {service.host} is away)" if may_have_changed and not service.host.online else words


def possible_verbs(service: Service) -> list[str]:
    if not service.command:
        return ["edit", "remove"]
    if service.state == State.STOPPING:
        return ["stop"] * service.restarting + ["log", "remove"]
    return ["stop", "restart", "log", "remove"] if service.is_running else ["start", "edit", "log", "remove"]


def service_controls(user: User, service: Service) -> list[str]:
    return possible_verbs(service) if owns(user, service.host) else []


def _one(services: QuerySet[Service], service_id: int) -> Service:
    if service := services.filter(pk=service_id).first():
        return service
    raise NotFound(f"There is no service {service_id}.")
