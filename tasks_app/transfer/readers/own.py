"""Our own export, which docs/reference/export-format.md describes."""

from collections.abc import Mapping

from tasks_app.transfer import words
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.records import BadFile, Board, NoteRecord, QuestionRecord, Record, Report, quoted, source_key

FORMAT = "maiterm-tasks"
VERSION = 1


def recognises(document: Mapping[str, object]) -> bool:
    return any(
        words.fold(name) == "format" and str(value).strip().lower() == FORMAT for name, value in document.items()
    )


def read(file: str, document: Mapping[str, object], report: Report) -> Board:
    fields = Fields(file, document, report)
    version = fields.required("version")
    if words.plain_id(version) != str(VERSION):
        cause = f"This export is of version {quoted(version)}, and this maiterm reads {VERSION}. Upgrade maiterm."
        raise BadFile(file, cause)
    return Board(
        "maiterm export", [_record(task, report) for task in fields.rows("tasks")], fields.texts("workstreams")
    )


def _record(fields: Fields, report: Report) -> Record:
    source_id, title = fields.text("id"), fields.required("title")
    record = Record(
        place=fields.place,
        title=title,
        key=fields.text("source_key") or source_key("maiterm", source_id, title),
        source_id=source_id,
        detail=fields.exact("detail"),
        lane=fields.lane("lane"),
        workstream=fields.text("workstream"),
        priority=fields.priority(),
        waits_on=fields.texts("depends_on"),
        created_at=fields.time("created_at"),
        updated_at=fields.time("updated_at"),
    )
    read_log(record, fields)
    leave_out_derived(fields, report)
    record.add_detail(fields.rest())
    return record


def read_log(record: Record, fields: Fields) -> None:
    """The notes and the open question, which have the same form in our JSON and our CSV."""
    record.notes += [NoteRecord(note.exact("text"), note.text("by"), note.time("at")) for note in fields.rows("notes")]
    for question in fields.rows("question"):
        record.question = QuestionRecord(
            kind=question.required("kind"),
            text=question.exact("text"),
            options=tuple(question.texts("options")),
            recommended=question.text("recommended"),
            command=question.exact("command"),
            at=question.time("at"),
        )


def leave_out_derived(fields: Fields, report: Report) -> None:
    fields.discard("shown_lane")
    if fields.take("tab"):
        report.leave_out(fields.place, "The tab that held a task: imported tasks are unclaimed.")
