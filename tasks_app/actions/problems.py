from collections.abc import Iterator
from contextlib import contextmanager

from maiterm.common import limits
from maiterm.common.errors import Invalid, Refused, TooLarge

_BYTES_NAMED = limits.REPLY_BYTES - 2000


class Problems:
    """Gathers the refusals of a batch, so that one reply names them all."""

    def __init__(self) -> None:
        self._found: list[tuple[str, Refused]] = []

    def add(self, refusal: Refused, place: str = "") -> None:
        self._found.append((place, refusal))

    @contextmanager
    def noted(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self.add(refusal, place)

    def raise_if_any(self) -> None:
        if not self._found:
            return
        first = self._found[0][1]
        lines, room = ["Nothing was changed."], _BYTES_NAMED
        for index, (place, refusal) in enumerate(self._found):
            code = f"{refusal.code}: " if refusal.code != first.code else ""
            line = f"{place}: {code}{refusal.message}" if place else code + refusal.message
            if (room := room - len(line.encode()) - 1) < 0:
                lines.append(f"And {len(self._found) - index:,} more.")
                break
            lines.append(line)
        combined = Refused(first.code, (" " if len(lines) == 2 else "\n").join(lines))
        combined.http_status = first.http_status
        raise combined


def check_size(field: str, size: int, *, required: bool = False) -> None:
    if size > limits.BATCH_ROWS:
        raise TooLarge(f"{field} has {size:,} entries, over the limit of {limits.BATCH_ROWS}. Split the call.")
    if required and not size:
        raise Invalid("invalid", f"{field} is empty. Give at least one.")
