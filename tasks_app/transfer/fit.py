"""Values past our limits. The detail takes what does not fit elsewhere; what does not fit there is refused."""

from maiterm.common import limits
from maiterm.common.errors import Refused
from maiterm.common.text import one_line, shorten
from tasks_app.transfer.fields import section
from tasks_app.transfer.files import without_colours
from tasks_app.transfer.records import BadFile, Board, NoteRecord, Record, Report

NOTES_KEPT = 20


def fit(board: Board, report: Report) -> None:
    for record in board.records:
        try:
            record.title = _fit_name(record, "title", record.title, report)
            record.workstream = _fit_name(record, "workstream", record.workstream, report)
            _fit_notes(record, report)
            limits.NAME.check("The title", record.title, required=True)
            limits.NAME.check("The source key", record.key)
            limits.DETAIL.check("The detail, with the fields that go into it,", record.detail)
        except Refused as refusal:
            raise BadFile(record.place, refusal.message) from None


def _fit_name(record: Record, field: str, text: str, report: Report) -> str:
    line = one_line(without_colours(limits.storable(f"The {field}", text)))
    if len(line) <= limits.NAME.size:
        return line
    record.add_detail(f"Full {field}: {line}")
    report.move(record.place, f"A {field} over {limits.NAME} was shortened. The detail has all of it.")
    return shorten(line, limits.NAME.size)


def _fit_notes(record: Record, report: Report) -> None:
    notes = [note for note in record.notes if limits.storable("A note", note.text).strip()]
    short = [note for note in notes if len(note.text) <= limits.NOTE.size]
    if len(short) < len(notes):
        report.move(record.place, f"A note over {limits.NOTE} went into the detail.")
    if len(short) > NOTES_KEPT:
        report.move(record.place, f"Notes before the last {NOTES_KEPT} went into the detail.")
    record.notes = short[-NOTES_KEPT:]
    kept = set(map(id, record.notes))
    record.add_detail(section("More notes", "\n\n".join(_signed(note) for note in notes if id(note) not in kept)))


def _signed(note: NoteRecord) -> str:
    about = ", ".join(filter(None, (note.by, f"{note.at:%Y-%m-%d %H:%M} UTC" if note.at else "")))
    return f"{about}: {note.text}" if about else note.text
