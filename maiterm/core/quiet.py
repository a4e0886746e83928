"""Sparing a sweep whose outcome follows from rows that have not changed."""

from django.core.cache import cache
from django.db.models import QuerySet

from maiterm.core.models import Counter
from maiterm.core.prepared import prepared


def is_quiet(sweep: str, *facts: object, seconds: int) -> bool:
    """True if nothing was logged, and `facts` are the same, since this last said False within those seconds."""
    key, mark = f"quiet:{sweep}", (sum(_cursors()), facts)
    if cache.get(key) == mark:
        return True
    cache.set(key, mark, seconds)
    return False


@prepared
def _cursors() -> QuerySet[Counter, int]:
    return Counter.objects.values_list("cursor", flat=True)
