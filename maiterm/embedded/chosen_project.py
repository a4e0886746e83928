"""The project that a command means: the one that --project names, or that of the current folder."""

from pathlib import Path

from django.db import transaction

from maiterm.core.actions.hosts import own_host
from maiterm.core.actions.operators import first_operator
from maiterm.core.actions.projects import project_named, project_of_folder
from maiterm.core.models import Project
from maiterm.host import repository


def find_or_create(reference: str) -> Project:
    if reference:
        return project_named(user=first_operator(), reference=reference)
    here = repository.locate(Path.cwd())
    return project_of_folder(
        host=own_host(),
        repository=here["repository"],
        remote=here["remote"],
        identity=here["identity"],
        title=here["title"],
    )


def find(reference: str) -> Project:
    """What `find_or_create` would give, with nothing stored: a project that does not exist yet is unsaved."""
    with transaction.atomic():
        project = find_or_create(reference)
        transaction.set_rollback(True)
    return Project.objects.filter(pk=project.pk, created_at=project.created_at).first() or Project(name=project.name)
