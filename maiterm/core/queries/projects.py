import re

from django.contrib.auth.models import User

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
