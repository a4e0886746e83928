"""A service's output, in a bounded amount of disk.

It is kept in segments, each named after the position of its first byte in all that the service has printed, so a
reader can go on from where it stopped.
"""

from contextlib import suppress
from pathlib import Path

from maiterm.common.limits import MB
from maiterm.host.scripts.output import plain_text

SEGMENT_BYTES = 1 * MB


class LogWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._start = max(_segments(folder), default=0)

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # a full disk costs the log, not the service
            with (self._folder / f"log.{self._start}").open("ab") as segment:
                segment.write(data)
                size = segment.tell()
            if size >= SEGMENT_BYTES:
                for start, older in _segments(self._folder).items():
                    if start < self._start:
                        older.unlink()
                self._start += size


def read_log(folder: Path, *, size: int, after: int | None = None) -> tuple[str, int, bool]:
    """The last `size` bytes past `after`, the position of their end, and whether anything before them was left out."""
    data, end = b"", 0
    for start, segment in sorted(_segments(folder).items()):
        with suppress(FileNotFoundError), segment.open("rb") as file:  # the writer may have moved on
            file.seek(max(0, segment.stat().st_size - size))
            chunk = file.read()
            data = (data if start + file.tell() - len(chunk) == end else b"") + chunk
            end = start + file.tell()
    wanted = max(0, end - (after or 0))
    data = data[max(0, len(data) - min(size, wanted)) :]
    if cut := len(data) < wanted:
        data = data.partition(b"\n")[2] or data
    return plain_text(data), end, cut


def _segments(folder: Path) -> dict[int, Path]:
    return {int(path.suffix[1:]): path for path in folder.glob("log.*") if path.suffix[1:].isdecimal()}
