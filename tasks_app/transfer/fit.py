"""Values past our limits. The detail takes what does not fit elsewhere; what does not fit there is cut."""

from dataclasses import replace

from maiterm.common import limits
from maiterm.common.errors import Refused
from maiterm.common.text import one_line, shorten
from tasks_app import inputs
from tasks_app.lanes import Lane
from tasks_app.models import Note
from tasks_app.transfer.fields import section
from tasks_app.transfer.files import without_colours
from tasks_app.transfer.records import BadFile, NoteRecord, Record, Report, quoted

_CUT = "\n\n[The rest did not fit. It is in the imported file.]"


def fit(record: Record, report: Report) -> None:
    try:
        record.title = inputs.clean_line("title", _fit_name(record, "title", record.title, report))
        if record.workstream:
            record.workstream = (
                inputs.clean_workstream(_fit_name(record, "workstream", record.workstream, report)) or ""
            )
        if record.notes:
            _fit_notes(record, report)
        _fit_question(record, report)
        limits.NAME.check("source_key", record.key)
        fit_detail(record, report)
    except Refused as refusal:
        raise BadFile(record.place, refusal.message) from None


def fit_detail(record: Record, report: Report) -> None:
    if len(encoded := limits.storable("detail", record.detail).encode()) > limits.DETAIL.size:
        record.detail = encoded[: limits.DETAIL.size - len(_CUT)].decode(errors="ignore") + _CUT
        report.leave_out(record.place, f"The end of the detail of {record.label}, which is over {limits.DETAIL}.")


def _fit_name(record: Record, field: str, text: str, report: Report) -> str:
    text = without_colours(limits.storable(field, text))
    if len(text) <= limits.NAME.size or len(one_line(text)) <= limits.NAME.size:
        return text
    record.add_detail(f"Full {field}: {text}")
    report.move(record.place, f"The {field} {quoted(text)} is over {limits.NAME}, and was shortened.")
    return shorten(text, limits.NAME.size)


def _fit_notes(record: Record, report: Report) -> None:
    notes = [note for note in record.notes if one_line(limits.storable("note", note.text))]
    short = [note for note in notes if len(note.text) <= limits.NOTE.size]
    kept = short[-Note.KEPT :]
    if len(short) < len(notes):
        report.move(record.place, f"{record.label} has a note over {limits.NOTE}.")
    if len(kept) < len(short):
        report.move(record.place, f"{record.label} has notes before its last {Note.KEPT}.")
    if any("\n" in note.text for note in kept):
        report.leave_out(record.place, "The line breaks in a comment, since a note is one line.")
    kept_ids = set(map(id, kept))
    record.add_detail(section("More notes", "\n\n".join(_signed(note) for note in notes if id(note) not in kept_ids)))
    record.notes = [
        replace(note, text=inputs.clean_note(note.text), author=shorten(note.author, limits.NAME.size)) for note in kept
    ]


def _signed(note: NoteRecord) -> str:
    about = ", ".join(filter(None, (note.author, f"{note.at:%Y-%m-%d %H:%M} UTC" if note.at else "")))
    return f"{about}: {note.text}" if about else note.text


def _fit_question(record: Record, report: Report) -> None:
    if record.question and record.lane != Lane.BLOCKED:
        record.add_detail(section("Question", record.question.text))
        record.question = None
        report.move(record.place, f"{record.label} has a question, but is not Blocked.")
    if record.question:
        record.question.draft()  # so that a bad one is refused with its place, and by a dry run too
