"""The kinds of decision. One that is registered is listed, notified and answered everywhere, with no other change."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.contrib.auth.models import User

if TYPE_CHECKING:
    from approvals_app.queries.decisions import Decision
    from maiterm.core.api.base import Serializer


@dataclass(frozen=True)
class Kind:
    name: str
    # Those that a user can see; with a tab's id, that tab's. Each one's reference begins with the kind's own letter.
    rows: "Callable[[User, int | None], list[Decision]]"
    # Of some ids, those that still wait. A notification of any other is not shown.
    still_open: Callable[[list[int]], Collection[int]]
    # The shape of its rows' `body`, which clients get in a field with the kind's name.
    body: "type[Serializer] | None" = None
    # Its notifications replace each other under this key, where a batch would bury the desktop.
    shared_key: str = ""
    rings_phone: bool = True


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> Kind:
    KINDS[kind.name] = kind
    return kind
