"""Changing or deleting thousands of tasks in a few statements. On SQLite, every other project's writes wait meanwhile.

A row that anything else depends on still goes through the batch, with its signals and its entry in the log. The rest
need none of that, and subscribers get one `reset` for them all.
"""

from typing import Any

from django.db.models import BigIntegerField, Case, F, ForeignObjectRel, Q, QuerySet, When

from tasks_app.actions.batch import Batch
from tasks_app.models import Dependency, Note, Question, Task, Work

MANY = 500
_OWN_PARTS = (Dependency, Note, Question, Work)
_DECIDES_READINESS = ("stored_lane", "waiting", "asking", "archived", "tab_id")


def change(batch: Batch, tasks: QuerySet[Task], **columns: Any) -> tuple[list[Task], int]:
    """Set `tab_id` or `archived`. Returns the rows that are left for the caller to change, and how many were not."""
    if (plain := _plain(batch, tasks)) is None:
        return batch.take(tasks), 0
    left = batch.take(tasks.exclude(pk__in=plain))
    states = plain.values(*_DECIDES_READINESS).distinct()
    cases = [When(Q(**state), then=_ready_for(state | columns)) for state in states]
    ready_for = Case(*cases, default=F("ready_for"), output_field=BigIntegerField())
    return left, plain.update(**columns, ready_for=ready_for, version=F("version") + 1, updated_at=batch.now)


def delete(batch: Batch, tasks: QuerySet[Task]) -> list[Task]:
    """Returns the rows that are left for the caller to remove."""
    waited_on = Dependency.objects.filter(prerequisite__in=tasks).exclude(task__in=tasks)
    if (plain := _plain(batch, tasks, waited_on.values_list("prerequisite_id", flat=True))) is not None:
        Dependency.objects.filter(prerequisite__in=plain).delete()
        for model in _OWN_PARTS:
            model._default_manager.filter(task__in=plain).delete()
        plain._raw_delete(plain.db)  # `delete` would load each row, to look for what has just been dealt with
    return batch.take(tasks.order_by("pk"))


def _plain(batch: Batch, tasks: QuerySet[Task], *needed: QuerySet[Any, Any]) -> QuerySet[Task] | None:
    """Those that nothing depends on; or None if there are too few tasks to gain by it."""
    if not tasks[MANY:].exists():
        return None
    in_hand = tasks.filter(Q(asking=True) | Q(message__isnull=False) | Q(work__following=True))
    referred_to = [
        link.field.model._default_manager.filter(**{f"{link.field.name}__in": tasks}).values_list(
            link.field.name, flat=True
        )
        for link in Task._meta.get_fields(include_hidden=True)
        if isinstance(link, ForeignObjectRel) and link.field.model not in _OWN_PARTS
    ]
    batch.log.record("reset", None, "changed")
    return tasks.exclude(
        pk__in={pk for ids in (in_hand.values_list("pk", flat=True), *referred_to, *needed) for pk in ids}
    )


def _ready_for(state: dict[str, Any]) -> int | None:
    (probe := Task(**state)).derive()
    return probe.ready_for
