from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from maiterm.core.models import Change, Counter
from maiterm.core.prepared import prepared

PAGE = 500


def cursors(counter_ids: Iterable[int]) -> dict[int, int]:
    """The newest cursor of each log."""
    known = dict.fromkeys(counter_ids, 0)
    return known | dict(Counter.objects.filter(pk__in=known).values_list("pk", "cursor"))


def changes_since(counter_id: int, cursor: int) -> list[dict[str, Any]]:
    """The next page of a log, or one `reset` if the log cannot be followed from `cursor`."""
    page = _page_after(counter_id, cursor)
    # Cursors have no gaps, so a page that starts with the next one is whole, whatever was pruned meanwhile.
    if page and page[0].cursor == cursor + 1:
        return [as_event(change) for change in page]
    counter = Counter.objects.filter(pk=counter_id).first() or Counter(pk=counter_id)
    if page or not counter.pruned_to <= cursor <= counter.cursor:
        return [reset_event(counter_id, counter.cursor)]
    return []


@prepared
def _page_after(counter_id: int, cursor: int) -> QuerySet[Change]:
    return Change.objects.filter(counter_id=counter_id, cursor__gt=cursor).order_by("cursor")[:PAGE]


def as_event(change: Change) -> dict[str, Any]:
    return {
        **change.data,
        "cursor": change.cursor,
        "kind": change.kind,
        "id": change.object_id,
        "project": change.counter_id or None,
        "action": change.action,
        "by": change.by,
        "at": change.at.isoformat(),
    }


def reset_event(counter_id: int, cursor: int) -> dict[str, Any]:
    return {"cursor": cursor, "kind": "reset", "id": None, "project": counter_id or None}
