import re

from django.contrib.auth.models import User
from django.db.models import QuerySet

from maiterm.common.errors import NotFound
from maiterm.core.access import visible_projects
from maiterm.core.models import Host, Location, Project

_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^@/]+@)?(?P<server>[^:/]+)(?::\d+(?=/))?[:/]+(?P<path>.+?)(?:\.git)?/*", re.I)


def project_for(user: User, project_id: int) -> Project:
    if project := visible_projects(user).filter(pk=project_id).first():
        return project
    raise NotFound(f"There is no project {project_id}.")


def location_keys(*, host: Host, repository: str, remote: str) -> list[str]:
    """The repository on its host, then its remote, spelled alike for SSH and HTTPS clones."""
    keys = [f"host {host.pk}: {repository}"]
    if not remote.startswith(("/", ".", "file:")) and (found := _REMOTE.fullmatch(remote)):
        keys.append(f"{found['server']}/{found['path']}".lower())
    elif remote.startswith(("/", "file:")):
        keys.append(remote.removeprefix("file://").rstrip("/").removesuffix(".git"))
    return keys


def project_at(keys: list[str]) -> Project | None:
    found = {location.key: location for location in Location.objects.filter(key__in=keys).select_related("project")}
    return next((found[key].project for key in keys if key in found), None)


def project_of(*, host: Host, repository: str, remote: str, identity: str) -> Project | None:
    """A repository takes its project along when it moves, and leaves none to another that comes to its old path."""
    path, *remotes = location_keys(host=host, repository=repository, remote=remote)
    if not identity:
        return project_at([path, *remotes])
    if known := places_of(host=host, identity=identity).select_related("project").first():
        return known.project
    return project_at([*Location.objects.filter(key=path, identity="").values_list("key", flat=True), *remotes])


def places_of(*, host: Host, identity: str) -> QuerySet[Location]:
    return Location.objects.filter(key__startswith=f"host {host.pk}: ", identity=identity)
