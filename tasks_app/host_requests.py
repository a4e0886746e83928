from django.db.models import QuerySet

from maiterm.common import wire
from maiterm.core.models import Host
from maiterm.core.prepared import prepared
from maiterm.delivery import link
from tasks_app.actions.work import note_reading, trail_of
from tasks_app.models import Work


@link.section(wire.WORKS)
def work_rows(host: Host) -> list[wire.WorkRow]:
    return [
        {"task": work.pk, "step": work.step, "tab": work.tab_id, "trail": trail_of(work)}
        for work in _with_tabs(host.pk)
    ]


@prepared
def _with_tabs(host_id: int) -> QuerySet[Work]:
    return Work.objects.filter(host_id=host_id, following=True).select_related("tab").order_by("pk")


@link.handles(wire.work_read)
def work_read(host: Host, task: int, step: int, reading: wire.WorkReading | None = None, problem: str = "") -> None:
    if work := Work.objects.filter(host=host, pk=task, following=True).select_related("task").first():
        note_reading(work=work, step=step, reading=reading, problem=problem)
