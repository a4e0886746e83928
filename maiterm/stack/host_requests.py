"""What a host is told about its services, and what it reports."""

from typing import Any

from django.db.models import QuerySet

from maiterm.common import wire
from maiterm.common.errors import NotFound
from maiterm.common.text import shorten
from maiterm.core.access import can_change, visible_projects
from maiterm.core.actions import projects
from maiterm.core.models import Host, Project
from maiterm.core.names import by_name_or_id
from maiterm.core.prepared import prepared
from maiterm.core.queries.projects import project_of
from maiterm.delivery import link
from maiterm.stack import queries
from maiterm.stack.actions import lookups, running
from maiterm.stack.models import Lookup, Service

State = Service.State


@link.section(wire.SERVICES)
def service_rows(host: Host) -> list[wire.ServiceRow]:
    """A host stops what it runs for a project that its owner has left: nobody could stop that for it any more."""
    rows = _services_on(host.pk)
    left = {project for project in {row["project"] for row in rows} if not can_change(host.owner, project)}
    for row in rows:
        if row.pop("project") in left and row["command"] and row["state"] in (State.STARTING, State.READY):
            row["state"] = State.STOPPING.value
    return rows


@prepared
def _services_on(host_id: int) -> QuerySet[Service, Any]:
    services = Service.objects.filter(host_id=host_id).order_by("pk")
    return services.values("id", "project", "run", "state", "command", "folder", "port", "url", "pattern")


@link.section(wire.LOOKUPS)
def lookup_rows(host: Host) -> list[wire.LookupRow]:
    return _unanswered_on(host.pk)


@prepared
def _unanswered_on(host_id: int) -> QuerySet[Lookup, Any]:
    return Lookup.objects.filter(host_id=host_id, answer="").order_by("pk").values("id", "kind", "arguments")


@link.handles(wire.service_ready)
def ready(host: Host, id: int, run: str) -> None:
    running.report_ready(service=queries.service_on(host, id), run=run)


@link.handles(wire.service_ended)
def ended(
    host: Host, id: int, run: str, crashed: bool, exit_code: int | None, detail: str, cut_off: bool = False
) -> None:
    service = queries.service_on(host, id)
    running.report_ended(
        service=service, run=run, crashed=crashed, exit_code=exit_code, detail=shorten(detail, 500), cut_off=cut_off
    )


@link.handles(wire.service_place)
def place(
    host: Host, repository: str, remote: str, project: str, create: bool, identity: str = "", title: str = "", **_: str
) -> wire.Placed:
    """The project and the host that a `maiterm services` command on that host means."""
    if not create:
        found = _known_project(
            host, project, project_of(host=host, repository=repository, remote=remote, identity=identity)
        )
    elif project:
        found = projects.project_named(user=host.owner, reference=project)
    else:
        found = projects.project_of_folder(
            host=host, repository=repository, remote=remote, identity=identity, title=title
        )
    return {"project": found.pk, "host": host.pk}


@link.handles(wire.lookup_answer)
def answer(host: Host, id: int, answer: dict[str, Any]) -> None:
    lookups.answer_lookup(host=host, lookup_id=id, answer=answer)


def _known_project(host: Host, reference: str, here: Project | None) -> Project:
    if found := by_name_or_id(reference, visible_projects(host.owner)) if reference else here:
        return found
    if reference:
        raise NotFound(f"There is no project “{shorten(reference, 60)}”.")
    raise NotFound("This folder has no project yet. Add a service with `maiterm services add`, or give --project.")
