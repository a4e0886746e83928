"""CSV: our own, another tracker's, or a sheet that somebody keeps by hand."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from maiterm.common.limits import IMPORT_BYTES
from maiterm.common.text import match_key
from tasks_app.transfer import cells, words
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.files import at_line
from tasks_app.transfer.readers import own
from tasks_app.transfer.readers.json_values import json_values
from tasks_app.transfer.records import BadFile, Board, NoteRecord, Record, Report, quoted, source_key

if TYPE_CHECKING:
    from _csv import Reader

# Where a file has several columns that could fill one field, the first name here wins, and the rest is detail.
_COLUMNS = {
    "title": ("title", "summary", "task name", "task title", "task", "subject", "name", "item"),
    "id": ("id", "issue key", "key", "task id", "issue id", "number", "no", "#"),
    "detail": ("detail", "description", "details", "body"),
    "lane": ("lane", "status", "state"),
    "done": ("done", "completed", "complete"),
    "workstream": ("workstream", "epic", "epic name", "milestone", "section"),
    "priority": ("priority", "prio"),
    "depends_on": ("depends on", "blocked by", "block on", "dependencies", "prerequisites", "waits on", "waiting on"),
    "notes": ("notes", "note", "comments", "comment"),
    "created_at": ("created at", "created"),
    "updated_at": ("updated at", "updated"),
    "source_key": ("source key",),
    "notes_json": ("notes json",),
    "question_json": ("question json",),
}
_DELIMITERS = ",;\t|"
_ROWS_TO_SEARCH = 50
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?$', re.IGNORECASE | re.MULTILINE)
_LIST_SEPARATOR = re.compile(r"[,;|\n]")
_TICKED = {"x", "yes", "y", "true", "1", "done", "✓", "✔"}
_UNTICKED = {"no", "n", "false", "0"}
_TITLES = {words.fold(name) for name in _COLUMNS["title"]}
_KNOWN = {words.fold(name) or name for names in _COLUMNS.values() for name in names}


@dataclass(frozen=True)
class _Header:
    delimiter: str
    line: int
    names: list[str]

    @property
    def known(self) -> int:
        return len(_KNOWN.intersection(map(_folded, self.names)))

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))

    @property
    def has_title(self) -> bool:
        return not _TITLES.isdisjoint(map(_folded, self.names))


def recognises(text: str) -> bool:
    header = _find_header(text)
    return header is not None and header.has_title


def read(file: str, text: str, report: Report) -> Board:
    header = _find_header(text)
    if not header or not header.has_title:
        cause = "The header row has no title column. Call one Title, Summary, Task or Name."
        raise BadFile(at_line(file, header.line if header else 1), cause)
    names = _field_names(at_line(file, header.line), header.names, report)
    records = [_record(fields, report) for fields in _rows(file, text, header, names, report)]
    _split_lists(records)
    seen: Counter[str] = Counter()
    for record in records:
        if not record.key:
            identity = source_key("", record.source_id or record.workstream, record.title)
            seen[identity] += 1
            record.key = source_key("csv", identity, "1" if record.source_id else str(seen[identity]))
    return Board("CSV", records)


def _folded(name: str) -> str:
    return words.fold(name) or name


def _parse(text: str, delimiter: str, *, strict: bool) -> "Reader":
    csv.field_size_limit(IMPORT_BYTES)
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(text: str) -> _Header | None:
    """The row and the delimiter that give the most columns we know."""
    hint = _SEPARATOR_HINT.match(text)
    candidates = []
    for delimiter in hint[1] if hint and hint[1] in _DELIMITERS else _DELIMITERS:
        reader = _parse(text[:100_000], delimiter, strict=False)
        for row in islice(reader, _ROWS_TO_SEARCH):
            if any(map(str.strip, row)):
                candidates.append(_Header(delimiter, reader.line_num, [cell.strip() for cell in row]))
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


def _field_names(place: str, header: list[str], report: Report) -> list[str]:
    """For each column, the field that it fills, or the label that it gets in the detail."""
    folded = [_folded(name) for name in header]
    names = [name or f"Column {number}" for number, name in enumerate(header, 1)]
    for field, aliases in _COLUMNS.items():
        chosen = next((alias for alias in map(_folded, aliases) if alias in folded), None)
        columns = [index for index, name in enumerate(folded) if name == chosen]
        if len(columns) > 1 and field not in ("depends_on", "notes"):
            raise BadFile(place, f"Two columns are called {quoted(header[columns[0]])}. Rename one.")
        for index in columns:
            names[index] = field
            if chosen != words.fold(field):
                report.guess(place, f"The column {quoted(header[index])} was read as {field}.")
    spellings = {_folded(name): name for name in reversed(names)}
    return [spellings[_folded(name)] for name in names]


def _rows(file: str, text: str, header: _Header, names: list[str], report: Report) -> Iterator[Fields]:
    *above, body = text.split("\n", header.line) if text.count("\n") >= header.line else [*text.split("\n"), ""]
    for number, line in enumerate(above[:-1], 1):
        if line.strip(f' "{_DELIMITERS}') and not _SEPARATOR_HINT.match(line):
            report.leave_out(at_line(file, number), "A line above the header.")
    # With one column there is no delimiter, and a comma is part of the title.
    reader = _parse(body, header.delimiter if len(names) > 1 else "\x1f", strict=True)
    while True:
        place = at_line(file, header.line + reader.line_num + 1)
        try:
            row = [cells.restore(cell).strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            cause = 'A quoted cell in this row does not end properly. Close it, and write a quote inside it as "".'
            raise BadFile(place, cause) from None
        if row == header.names:
            report.leave_out(place, "A repeat of the header.")
        elif any(row):
            yield Fields(place, _by_name(place, row, names), report)


def _by_name(place: str, row: list[str], names: list[str]) -> dict[str, str]:
    if any(row[len(names) :]):
        cause = f"This row has {len(row)} cells, and the header has {len(names)}. Quote cells that hold the delimiter."
        raise BadFile(place, cause)
    values: dict[str, str] = {}
    for name, cell in zip(names, row, strict=False):
        if cell:  # Jira repeats a column for each label or comment
            values[name] = f"{values[name]}\n{cell}" if name in values else cell
    return values


def _record(fields: Fields, report: Report) -> Record:
    waits_on, note = fields.text("depends_on"), fields.text("notes")
    record = Record(
        place=fields.place,
        title=fields.required("title"),
        key=fields.text("source_key"),
        source_id=words.plain_id(fields.text("id")),
        detail=fields.text("detail"),
        lane=_lane(fields),
        workstream=fields.text("workstream"),
        priority=fields.priority(),
        waits_on=[] if words.means_nothing(waits_on) else [waits_on],
        created_at=fields.time("created_at"),
        updated_at=fields.time("updated_at"),
        moved_at=fields.time("moved_at"),
    )
    for name in ("notes", "question"):
        for _, value in json_values(f"{fields.place}, {name}_json", fields.text(f"{name}_json")):
            own.read_log(record, Fields(fields.place, {name: value}, report))
    if note:
        record.notes.append(NoteRecord(note))
    if record.key:
        own.leave_out_derived(fields, report)
    elif record.source_id:
        fields.keep("source_id", " ".join(filter(None, (record.source_id, fields.text("source_id")))))
    record.add_detail(fields.rest())
    return record


def _lane(fields: Fields) -> str:
    lane, done = fields.lane("lane"), fields.text("done")
    if done.lower() in _TICKED and lane == "todo":
        return "done"
    if done.lower() not in _UNTICKED:
        fields.keep("done", done)
    return lane


def _split_lists(records: list[Record]) -> None:
    """A dependency cell lists ids or titles. A title may hold a comma, so the whole cell is tried first."""
    ids = {match_key(record.source_id) for record in records}
    known = ids | {match_key(record.title) for record in records}

    def split(cell: str) -> list[str]:
        if match_key(cell) not in ids and all(match_key(word).lstrip("#") in ids for word in cell.split()):
            return cell.split()
        if match_key(cell) in known:
            return [cell]
        parts = [part.strip() for part in (cell.split("\n") if "\n" in cell else _LIST_SEPARATOR.split(cell))]
        if len(parts) > 1:
            return [name for part in parts if part for name in split(part)]
        return cell.split() if any(match_key(word).lstrip("#") in ids for word in cell.split()[:1]) else [cell]

    for record in records:
        record.waits_on = [name for cell in record.waits_on for name in split(cell)]
