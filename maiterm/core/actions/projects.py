from collections.abc import Collection
from pathlib import PurePosixPath

from django.contrib.auth.models import Group, User

from maiterm.common import limits
from maiterm.common.errors import Forbidden, Refused
from maiterm.common.text import match_key, shorten
from maiterm.core import wakeups
from maiterm.core.access import is_member, visible_projects
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Host, Location, Project
from maiterm.core.names import by_name_or_id, clean_name, free_name
from maiterm.core.queries.projects import location_keys, places_of, project_of


def create_project(*, user: User, name: str) -> Project:
    name = clean_name(name, "project")
    with changing(None, Actor.human(user)) as log:
        _check_name_is_free(name)
        project = Project.objects.create(name=name, name_key=match_key(name))
        project.members.add(user)
        log.record("project", project.pk, "created")
        wakeups.wake(wakeups.ACCESS)
    return project


def rename_project(*, actor: Actor, project: Project, name: str) -> None:
    name = clean_name(name)
    with changing(None, actor), changing(project.pk, actor) as log:
        _check_name_is_free(name, but_for=project.pk)
        log.record("project", project.pk, "renamed", name=name, was=Project.objects.get(pk=project.pk).name)
        project.name, project.name_key = name, match_key(name)
        project.save(update_fields=["name", "name_key"])


def set_members(*, user: User, project: Project, members: Collection[User], groups: Collection[Group]) -> None:
    if not user.is_superuser:
        raise Forbidden("not_superuser", "Only a superuser can change who belongs to a project.")
    with changing(project.pk, Actor.human(user)) as log:
        project.members.set(members)
        project.groups.set(groups)
        log.record("project", project.pk, "members_set", members=[str(each) for each in (*members, *groups)])
        wakeups.wake(wakeups.ACCESS)


def project_named(*, user: User, reference: str) -> Project:
    """The project with this name or id, created if there is none."""
    with changing(None, Actor.human(user)):
        found = by_name_or_id(reference, Project.objects.all())
        return _checked(user, found) if found else create_project(user=user, name=reference)


def project_of_folder(*, host: Host, repository: str, remote: str = "", identity: str = "", title: str = "") -> Project:
    """The project that a repository stands for, created on first sight."""
    keys = location_keys(host=host, repository=repository, remote=remote)
    name = shorten(title or PurePosixPath(repository).name, limits.NAME.size) or "root"
    with changing(None, Actor.human(host.owner)):
        # A project that was made by name, such as by an import, belongs to the first folder of that name.
        unplaced = visible_projects(host.owner).filter(name_key=match_key(name), locations=None, tabs=None)
        project = project_of(host=host, repository=repository, remote=remote, identity=identity) or unplaced.first()
        project = project or create_project(user=host.owner, name=free_name(name, Project.objects.all()))
        if identity:
            _move_in(host, project, path=keys[0], identity=identity)
        Location.objects.bulk_create([Location(key=key, project=project) for key in keys], ignore_conflicts=True)
        return _checked(host.owner, project)


def _move_in(host: Host, project: Project, *, path: str, identity: str) -> None:
    # The one that was here may turn up under another name.
    for former in Location.objects.filter(key=path).exclude(identity__in=["", identity]):
        former.key = f"{path} (formerly, as {former.identity})"
        former.save(update_fields=["key"])
    places_of(host=host, identity=identity).exclude(key=path).delete()
    Location.objects.update_or_create(key=path, defaults={"project": project, "identity": identity})


def _checked(user: User, project: Project) -> Project:
    if not is_member(user, project.pk):
        raise Forbidden("not_a_member", "You are not a member of that project. Ask to be added, or use --project.")
    return project


def _check_name_is_free(name: str, but_for: int = 0) -> None:
    if Project.objects.filter(name_key=match_key(name)).exclude(pk=but_for).exists():
        raise Refused("name_taken", f"There is already a project named “{name}”. Choose another name.")
