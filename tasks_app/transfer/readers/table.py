"""CSV: our own, another tracker's, or a sheet that somebody keeps by hand."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from maiterm.common.text import match_key
from tasks_app import lanes
from tasks_app.transfer import dates, words
from tasks_app.transfer.families import Families
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.files import at_line
from tasks_app.transfer.readers import own
from tasks_app.transfer.readers.columns import LISTS, Columns, understand
from tasks_app.transfer.readers.json_values import json_values
from tasks_app.transfer.readers.sheet_rows import find_header, rows_below
from tasks_app.transfer.records import BadFile, Board, NoteRecord, Record, Report, quoted, source_key

_LIST_SEPARATOR = re.compile(r"[,;|\n]")
_TICKED = {"x", "yes", "y", "true", "1", "done", "✓", "✔"}
_UNTICKED = {"no", "n", "false", "0"}
_NO_SECTION = {"untitledsection", "nosection"}
_JIRA_COMMENT = re.compile(r"([^;\n]{6,40}\d:\d\d[^;\n]{0,12});([^;\n]{0,200});(.*)", re.DOTALL)
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")
_LONGEST_DATE = 40


@dataclass(slots=True)
class _Row:
    record: Record
    blocks: list[str]
    told: dict[str, str]  # by the meanings of `Columns.telling`


def recognises(text: str) -> bool:
    header = find_header(text)
    return header is not None and header.has_title


def read(file: str, text: str, report: Report) -> Board:
    header = find_header(text)
    if not header or not header.has_title:
        cause = "The header row has no title column. Call one Title, Summary, Task or Name."
        raise BadFile(at_line(file, header.line if header else 1), cause)
    columns = understand(at_line(file, header.line), header.names, report)
    sheet = [(place, _by_name(cells, columns)) for place, cells in rows_below(header, file, text, report)]
    _report_unknown(at_line(file, header.line), columns, {name for _, values in sheet for name in values}, report)
    texts = (cell for _, values in sheet for name, cell in values.items() if name not in ("title", "id", "detail"))
    day_first = dates.day_comes_first(cell for cell in texts if isinstance(cell, str) and len(cell) <= _LONGEST_DATE)
    rows = []
    if any(dates.lacks_zone(str(values.get(name, ""))) for _, values in sheet for name in ("created_at", "updated_at")):
        report.guess(file, "Times with no zone were read as UTC.")
    sheet.reverse()
    while sheet:  # emptied as it is read, so that no row is held twice
        with report.skipping():
            rows.append(_row(Fields(*sheet.pop(), report, day_first=day_first), columns, report))
    records = [row.record for row in rows]
    _give_keys(records)
    _relate(rows, report)
    return Board("CSV", records)


def _by_name(cells: list[str], columns: Columns) -> dict[str, str | list[str]]:
    """Jira repeats a column for each label, link or comment."""
    values: dict[str, list[str]] = {}
    for name, cell in zip(columns.names, cells, strict=False):
        if cell:
            values.setdefault(name, []).append(cell)
    return {name: found if name in LISTS else "\n".join(found) for name, found in values.items()}


def _report_unknown(place: str, columns: Columns, filled: set[str], report: Report) -> None:
    for has_values, tell, what in ((True, report.move, "Columns"), (False, report.leave_out, "Empty columns")):
        if names := [quoted(name) for label, name in columns.unknown.items() if (label in filled) == has_values]:
            tell(place, f"{what} that were not understood: {', '.join(names)}.")


def _row(fields: Fields, columns: Columns, report: Report) -> _Row:
    told = {
        meaning: value
        for meaning, labels in columns.telling.items()
        for value in map(fields.peek, reversed(labels))
        if not words.means_nothing(value)
    }
    record = Record(
        place=fields.place,
        title=fields.required("title"),
        key=fields.text("source_key"),
        source_id=words.plain_id(fields.text("id")),
        detail=fields.text("detail"),
        workstream=fields.text("workstream"),
        priority=fields.priority(),
        waits_on=_names(fields, "depends_on"),
        created_at=fields.time("created_at"),
        updated_at=fields.time("updated_at"),
        moved_at=fields.time("moved_at"),
    )
    _set_lane(record, fields, told, report)
    for name in ("notes", "question"):
        for _, value in json_values(f"{fields.place}, {name}_json", fields.text(f"{name}_json"), report):
            own.read_log(record, Fields(fields.place, {name: value}, report))
    record.notes += [_note(text, fields) for text in fields.texts("notes")]
    if record.key:
        own.leave_out_derived(fields, report)
    elif record.source_id:
        fields.keep("source_id", " ".join(filter(None, (record.source_id, fields.text("source_id")))))
    row = _Row(record, _names(fields, "blocks"), told)
    record.add_detail(fields.rest())
    return row


def _names(fields: Fields, name: str) -> list[str]:
    return [cell for cell in fields.texts(name) if not words.means_nothing(cell)]


def _note(text: str, fields: Fields) -> NoteRecord:
    """Jira writes a comment as its time, its author and its text."""
    if (parts := _JIRA_COMMENT.fullmatch(text)) and dates.read(parts[1]):
        return NoteRecord(parts[3].strip(), author=parts[2], at=fields.moment(parts[1]))
    return NoteRecord(text)


def _set_lane(record: Record, fields: Fields, told: dict[str, str], report: Report) -> None:
    status, done = fields.peek("lane"), fields.text("done")
    if done.lower() not in _UNTICKED and not words.means_nothing(done):
        told["completion"] = done
    named, completion = words.status_named(status), told.get("completion", "")
    completed_at = dates.read(completion) and fields.moment(completion)
    is_complete = completion.lower() in _TICKED or completed_at
    lane = (
        (None if is_complete and named == "todo" else named)
        or ("dropped" if _is_set(told.get("cancellation", "")) else None)
        or ("done" if is_complete else None)
        or words.lane_named(told.get("category", ""))
        or words.lane_named(told.get("list", ""))
    )
    resolution = words.status_named(told.get("resolution", ""))
    if resolution in lanes.FINISHED and lane in (None, "done"):
        lane = resolution
    if lane != "done" and _is_set(told.get("archived", "")):
        lane = "dropped"
        report.guess(record.place, "A task that was archived unfinished: Dropped.")
    if lane and lane != named and not words.means_nothing(status):
        fields.keep("status", fields.text("lane"))
        report.guess(record.place, f"Status {quoted(status)} went to {lanes.LABELS[lane]}, by the row's other columns.")
    own_lane = fields.lane("lane")
    record.lane = lane or own_lane
    if done.lower() not in _UNTICKED and not (record.lane == "done" and done.lower() in _TICKED):
        fields.keep("done", done)
    if record.lane == "done":
        record.moved_at = record.moved_at or completed_at


def _is_set(cell: str) -> bool:
    return cell.lower() in _TICKED or dates.read(cell) is not None


def _give_keys(records: list[Record]) -> None:
    """From the plain columns alone, so that a task keeps its key when it moves to another list or parent."""
    seen: Counter[str] = Counter()
    for record in records:
        if not record.key:
            identity = source_key("", record.source_id or record.workstream, record.title)
            seen[identity] += 1
            if _ROUNDED_ID.fullmatch(record.source_id):  # by a spreadsheet, so it is many tasks' id
                record.source_id = ""
            record.key = source_key("csv", identity, "1" if record.source_id else str(seen[identity]))


def _relate(rows: list[_Row], report: Report) -> None:
    records = [row.record for row in rows]
    split, families = _splitter(records), Families(records, report)
    # Jira names a parent, and sometimes a link, by its number instead of its key.
    ids = {words.plain_id(row.told["other_id"]): row.record.source_id for row in rows if "other_id" in row.told}

    def by_key(name: str) -> str:
        return name if families.find(name) else ids.get(words.plain_id(name)) or words.plain_id(name)

    for row in rows:
        row.record.waits_on = [ids.get(name, name) for cell in row.record.waits_on for name in split(cell)]
        row.record.parent = by_key(row.told.get("parent") or row.told.get("epic_link", ""))
    for record, name in ((row.record, name) for row in rows for cell in row.blocks for name in split(cell)):
        if dependent := families.find(by_key(name).removeprefix("#")):
            dependent.waits_on.append(record.source_id or record.title)
        else:
            report.leave_out(record.place, f"{record.label} blocks {quoted(name)}, which is not in the file.")
            record.add_detail(f"Blocked a task that was not imported: {name}")
    told = {id(row.record): row.told for row in rows}
    for record, parent in families.parents_first():
        record.workstream = record.workstream or _workstream(record, parent, told[id(record)])
        if parent and not _is_epic(told[id(parent)]):
            record.mark_subtask(parent.label, report)
        elif record.parent and not parent:
            report.leave_out(record.place, f"The parent {quoted(record.parent)}, which is not in the file.")


def _is_epic(told: dict[str, str]) -> bool:
    return words.fold(told.get("type", "")) == "epic"


def _workstream(record: Record, parent: Record | None, told: dict[str, str]) -> str:
    if _is_epic(told):
        return record.title
    listed = told.get("list", "")
    section = "" if words.lane_named(listed) or words.fold(listed) in _NO_SECTION else listed
    if parent:
        return section or parent.workstream or told.get("project", "")
    # Above anything but a subtask, Jira's parent is an epic, though the export may have left it out.
    epic = "" if words.fold(told.get("type", "")) == "subtask" else told.get("parent_title") or told.get("epic_link")
    return epic or section or told.get("project", "")


def _splitter(records: list[Record]) -> Callable[[str], list[str]]:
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

    return split
