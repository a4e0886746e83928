"""Changing a workstream itself. It is made, and deleted, along with its tasks."""

from django.db.models import F

from maiterm.common.errors import Invalid, Refused
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from tasks_app import inputs
from tasks_app.models import Workstream, key_of
from tasks_app.queries.rows import workstream_among


def rename_workstream(*, actor: Actor, workstream: Workstream, name: str) -> Workstream:
    if (new_name := inputs.clean_workstream(name)) is None:
        raise Invalid("invalid", f"name cannot be empty or “{Workstream.NONE}”. Choose another.")
    with changing(workstream.project_id, actor) as log:
        siblings = Workstream.objects.filter(project_id=workstream.project_id)
        workstream = workstream_among(siblings, workstream.pk)
        if other := siblings.filter(name_key=key_of(new_name)).exclude(pk=workstream.pk).first():
            raise Refused("name_taken", f"This project already has a workstream “{other}”. Choose another name.")
        if new_name != workstream.name:
            log.record("workstream", workstream.pk, "renamed", name=new_name, was=workstream.name)
            workstream.name, workstream.name_key = new_name, key_of(new_name)
            workstream.save(update_fields=["name", "name_key"])
            # A task carries the name, so an edit that was based on the old one would bring that back.
            workstream.tasks.update(version=F("version") + 1)
            log.record("reset", None, "renamed")  # an entry for each task could flood subscribers and the log
    return workstream
