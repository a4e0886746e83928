"""Workstreams as a page's filter names them."""

from collections.abc import Sequence

from maiterm.core.models import Change, Project
from tasks_app.models import Workstream, key_of


def names_in(projects: Sequence[Project]) -> list[str]:
    return sorted(set(Workstream.objects.filter(project__in=projects).values_list("name", flat=True)))


def name_now(projects: Sequence[Project], name: str) -> str:
    """An open page, or a bookmark, may name a workstream that has since been renamed."""
    workstreams = Workstream.objects.filter(project__in=projects)
    if name in ("", Workstream.NONE) or workstreams.filter(name_key=key_of(name)).exists():
        return name
    renamings = Change.objects.filter(kind="workstream", object_id__in=workstreams.values("pk"), data__was=name)
    renamed = workstreams.filter(pk__in=renamings.order_by("-pk").values("object_id")[:1]).first()
    return renamed.name if renamed else name
