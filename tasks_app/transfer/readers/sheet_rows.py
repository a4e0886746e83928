"""The header and the rows of a sheet, however it was laid out."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from maiterm.common.limits import IMPORT_BYTES
from tasks_app.transfer import cells
from tasks_app.transfer.files import at_line
from tasks_app.transfer.readers.columns import KNOWN, TITLES, folded
from tasks_app.transfer.records import BadFile, Report

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",;\t|"
_ROWS_TO_SEARCH = 50
_MOST_MENDED_LINES = 3  # of one row
_STRAY_QUOTE = "A quote that does not enclose a whole cell was kept as text."
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?$', re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Header:
    delimiter: str
    line: int
    names: list[str]

    @property
    def known(self) -> int:
        return len(KNOWN.intersection(map(folded, self.names)))

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))

    @property
    def has_title(self) -> bool:
        return not TITLES.isdisjoint(map(folded, self.names))


def find_header(text: str) -> Header | None:
    """The row and the delimiter that give the most columns we know."""
    hint = _SEPARATOR_HINT.match(text)
    candidates = []
    for delimiter in hint[1] if hint and hint[1] in _DELIMITERS else _DELIMITERS:
        reader = _parse(io.StringIO(text[:100_000]), delimiter, strict=False)
        for row in islice(reader, _ROWS_TO_SEARCH):
            if any(map(str.strip, row)):
                candidates.append(Header(delimiter, reader.line_num, [cell.strip() for cell in row]))
    if not candidates:
        return None
    # A row with one cell may be a caption, such as "Task" above "Title, Owner".
    best = max(candidates, key=lambda row: (row.known, row.width > 1, -row.line))
    # Data may read "Done, Task" too. Then the header is above it, and at least as wide.
    return next(
        row
        for row in candidates
        if row is best or (row.delimiter == best.delimiter and row.known and row.width >= best.width)
    )


def rows_below(header: Header, file: str, text: str, report: Report) -> Iterator[tuple[str, list[str]]]:
    """Each row that holds anything, with its place."""
    lines = io.StringIO(text).readlines()
    for number, line in enumerate(lines[: header.line - 1], 1):
        if line.strip(f' "\n{_DELIMITERS}') and not _SEPARATOR_HINT.match(line):
            report.leave_out(at_line(file, number), "A line above the header.")
    # With one column there is no delimiter, and a comma is part of the title.
    delimiter, width = header.delimiter if len(header.names) > 1 else "\x1f", len(header.names)
    start = header.line
    while start < len(lines):
        place = at_line(file, start + 1)
        written, start = _row_at(start, lines, delimiter, place, report)
        row = [cells.restore(cell).strip() for cell in written]
        if row == header.names:
            report.leave_out(place, "A repeat of the header.")
        elif any(row[width:]):
            counts = f"This row has {len(row)} cells, and the header has {width}."
            report.skip(place, f"{counts} Quote cells that hold the delimiter.")
        elif any(row):
            yield place, row


def _row_at(start: int, lines: list[str], delimiter: str, place: str, report: Report) -> tuple[list[str], int]:
    """A row's cells, and the index of the line after it."""
    mended: set[int] = set()
    while True:
        reader = _parse(map(lines.__getitem__, range(start, len(lines))), delimiter, strict=True)
        try:
            row = next(reader)
        except csv.Error:
            if (last := start + reader.line_num - 1) not in mended and len(mended) < _MOST_MENDED_LINES:
                mended.add(last)
                lines[last] = _with_stray_quotes_escaped(lines[last], delimiter)
                continue
            if delimiter != "\t":
                cause = 'A quoted cell in this row does not end properly. Close it, and write a quote inside it as "".'
                raise BadFile(place, cause) from None
            report.guess(place, _STRAY_QUOTE)
            return lines[start].split(delimiter), start + 1
        if mended:
            report.guess(place, _STRAY_QUOTE)
        return row, start + reader.line_num


def _with_stray_quotes_escaped(line: str, delimiter: str) -> str:
    """For a cell that only begins with a quotation, such as `"Save" button`."""
    ends = re.escape(delimiter) + "\n"
    cell = rf'(?<![^{ends}]) *(?:("(?:[^"]|"")*+") *(?![^{ends}])|("[^"]+"(?!")[^{ends}]*))'
    return re.sub(cell, lambda found: found[1] or '"{}"'.format(found[2].replace('"', '""')), line)


def _parse(lines: Iterable[str], delimiter: str, *, strict: bool) -> "Reader":
    csv.field_size_limit(IMPORT_BYTES)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
