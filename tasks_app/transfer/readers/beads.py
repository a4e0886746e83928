"""Beads: the output of `bd export`, one issue a line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from maiterm.common.text import match_key
from tasks_app.transfer import words
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.records import Board, NoteRecord, Record, Report, quoted, source_key

_ABANDONED = re.compile(
    r"(?:closed as |an? )?(?:won['’]?t[ _-]?(?:do|fix)|will not (?:do|fix)|not (?:planned|needed|doing)"
    r"|no longer (?:needed|relevant)|cancell?ed|abandoned|dropped|rejected|obsolete|superseded|out of scope"
    r"|duplicate(?= of\b|\W*$|\s*[:(])|invalid(?=\W*$|\s*[:(]))\b",
    re.IGNORECASE,
)
_WAITS_IN_ITS_OWN_WAY = {"conditionalblocks", "waitsfor"}


@dataclass
class _Issue:
    record: Record
    is_epic: bool
    parent: str
    links: list[tuple[str, str]]  # (kind, id)


def read(rows: Iterable[tuple[str, object]], report: Report) -> Board:
    every_row = (Fields(place, row, report) for place, row in rows)
    issues = [issue for fields in every_row if (issue := _issue(fields, report))]
    by_id = {match_key(issue.record.source_id): issue for issue in issues}
    for issue in issues:
        _relate(issue, by_id, report)
    return Board("Beads", [issue.record for issue in issues])


def _issue(fields: Fields, report: Report) -> _Issue | None:
    if kind := _kind_that_is_no_task(fields):
        report.leave_out(fields.place, f"Beads entries of the kind {quoted(kind)} are not tasks.")
        return None
    source_id = fields.required("id")
    record = Record(
        place=fields.place,
        title=fields.required("title"),
        key=source_key("beads", source_id),
        source_id=source_id,
        detail=fields.text("description"),
        lane=fields.lane("status"),
        priority=fields.priority(),
        notes=[_comment(comment) for comment in fields.rows("comments")],
        created_at=fields.time("created_at"),
        updated_at=fields.time("updated_at"),
    )
    issue_type, reason = fields.text("issue_type"), fields.text("close_reason")
    issue = _Issue(record, is_epic=words.fold(issue_type) == "epic", parent="", links=[])
    for dependency in fields.rows("dependencies"):
        _add_dependency(issue, dependency, report)
    if record.lane == "done" and _ABANDONED.match(reason):
        record.lane = "dropped"
        report.guess(record.place, f"{record.label} was closed as {quoted(reason)}: Dropped, not Done.")
    if words.plain_id(fields.text("comment_count")) not in ("", "0") and not record.notes:
        report.leave_out(record.place, "Comments that Beads counted but did not export.")
    fields.discard("dependency_count", "dependent_count", "content_hash")
    fields.keep("type", issue_type)
    fields.keep("close_reason", reason)
    fields.keep("source_id", f"Beads {source_id}")
    record.add_detail(
        fields.section("design", "Design"),
        fields.section("acceptance_criteria", "Acceptance criteria"),
        fields.section("notes", "Notes"),
        fields.rest(),
    )
    return issue


def _kind_that_is_no_task(fields: Fields) -> str:
    kind, status = fields.text("_type"), fields.text("status")
    fields.keep("status", status)
    if words.fold(kind) not in ("", "issue"):
        return kind
    if words.fold(status) == "tombstone":
        return "tombstone"
    flags = {"template": fields.text("is_template"), "ephemeral": fields.text("ephemeral")}
    return next((name for name, flag in flags.items() if flag.lower() in ("true", "1")), "")


def _comment(comment: Fields) -> NoteRecord:
    return NoteRecord(comment.text("text"), author=comment.text("author"), at=comment.time("created_at"))


def _add_dependency(issue: _Issue, dependency: Fields, report: Report) -> None:
    other, kind = dependency.required("depends_on_id"), dependency.text("type") or "blocks"
    if words.fold(kind) == "parentchild" and not issue.parent:
        issue.parent = other
    elif words.fold(kind) == "blocks":
        issue.record.waits_on.append(other)
    else:
        issue.links.append((kind, other))
        if words.fold(kind) in _WAITS_IN_ITS_OWN_WAY:
            issue.record.waits_on.append(other)
            report.guess(issue.record.place, f"A {quoted(kind)} link became a plain dependency.")


def _relate(issue: _Issue, by_id: dict[str, _Issue], report: Report) -> None:
    def name(source_id: str) -> str:
        other = by_id.get(match_key(source_id))
        return f"{other.record.label} ({source_id})" if other else source_id

    record, epic = issue.record, _nearest_epic(issue, by_id)
    if epic:
        record.workstream = epic.record.title
    if epic is issue:
        report.guess(record.place, "An epic became a workstream, and a task in it.")
    if issue.parent and (epic is None or by_id.get(match_key(issue.parent)) is not epic):
        record.mark_subtask(name(issue.parent), report)
    for kind, other in issue.links:
        record.notes.append(NoteRecord(f"Linked in Beads, {kind}: {name(other)}"))
        report.guess(record.place, f"A {quoted(kind)} link became a note.")


def _nearest_epic(issue: _Issue, by_id: dict[str, _Issue]) -> _Issue | None:
    seen: set[str] = set()
    current: _Issue | None = issue
    while current and not current.is_epic:
        if current.parent in seen:
            return None
        seen.add(current.parent)
        current = by_id.get(match_key(current.parent))
    return current
