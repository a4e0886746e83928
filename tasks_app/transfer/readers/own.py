"""Our own export, which docs/reference/export-format.md describes."""

from collections.abc import Mapping
from typing import Any

from maiterm.common.errors import Refused
from maiterm.common.text import one_line, parse_id
from tasks_app.inputs import clean_workstream
from tasks_app.models import Note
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
    try:
        workstreams = [clean_workstream(name) or "" for name in fields.texts("workstreams")]
    except Refused as refusal:
        raise BadFile(f"{file}, workstreams", refusal.message) from None
    board = Board("maiterm export", [], workstreams)
    for task in fields.rows("tasks"):
        with report.skipping():
            board.records.append(_record(task, report))
    return board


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
        moved_at=fields.time("moved_at"),
    )
    read_log(record, fields)
    record.work = next(map(_work, fields.rows("work")), None)
    leave_out_derived(fields, report)
    record.add_detail(fields.rest())
    return record


def read_log(record: Record, fields: Fields) -> None:
    """The notes and the open question, which have the same form in our JSON and our CSV."""
    record.notes += map(_note, fields.rows("notes"))
    for question in fields.rows("question"):
        record.question = QuestionRecord(
            kind=question.required("kind"),
            text=question.exact("text"),
            options=tuple(question.texts("options")),
            recommended=question.text("recommended"),
            command=question.exact("command"),
            asked_at=question.time("asked_at"),
        )


def _work(fields: Fields) -> dict[str, Any]:
    commits = [{name: one_line(each.text(name)) for name in ("sha", "subject")} for each in fields.rows("commits")]
    files = [one_line(path) for path in fields.texts("files")]
    least = {"commit_count": len(commits), "file_count": len(files), "uncommitted": 0, "added": 0, "removed": 0}
    return {
        "branch": one_line(fields.text("branch")),
        "commits": commits,
        "files": files,
        "guess": fields.text("guess") == "true",
        **{name: max(parse_id(fields.text(name)) or 0, count) for name, count in least.items()},
    }


def _note(fields: Fields) -> NoteRecord:
    by = fields.text("by").lower()
    known = by if by in Note.By.values else Note.By.IMPORTED.value
    return NoteRecord(fields.text("text"), author=fields.text("author"), at=fields.time("at"), by=known)


def leave_out_derived(fields: Fields, report: Report) -> None:
    fields.discard("shown_lane")
    if fields.take("tab"):
        report.leave_out(fields.place, "The tab that held a task: imported tasks are unclaimed.")
