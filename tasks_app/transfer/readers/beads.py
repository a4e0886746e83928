"""Beads: the output of `bd export`, one issue a line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from django.utils import timezone

from tasks_app.transfer import words
from tasks_app.transfer.families import Families
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.records import Board, NoteRecord, Record, Report, quoted, source_key

_ABANDONED = re.compile(
    r"(?:closed as |an? )?(?:won['’]?t[ _-]?(?:do|fix)|will not (?:do|fix)|not (?:planned|needed|doing)"
    r"|no longer (?:needed|relevant)|cancell?ed|abandoned|dropped|rejected|obsolete|superseded|out of scope"
    r"|duplicate(?= of\b|\W*$|\s*[:(])|invalid(?=\W*$|\s*[:(]))\b",
    re.IGNORECASE,
)
_WAITS_IN_ITS_OWN_WAY = {"conditionalblocks", "waitsfor"}
_NEVER_READY = {"mergerequest", "gate", "molecule", "message", "agent", "role", "rig"}


@dataclass
class _Issue:
    record: Record
    is_epic: bool
    is_put_off: bool  # until a date that has not come
    links: list[tuple[str, str]]  # (kind, id)


def read(rows: Iterable[tuple[str, object]], report: Report) -> Board:
    issues = {}
    for place, row in rows:
        with report.skipping():
            if issue := _issue(Fields(place, row, report), report):
                issues[id(issue.record)] = issue
    records = [issue.record for issue in issues.values()]
    families = Families(records, report)
    for record, parent in families.parents_first():
        _relate(issues[id(record)], issues[id(parent)] if parent else None, families, report)
    return Board("Beads", records)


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
        notes=[_comment(comment) for comment in fields.rows("comments", bare="text")],
        created_at=fields.time("created_at"),
        updated_at=fields.time("updated_at"),
    )
    issue_type, reason = fields.text("issue_type"), fields.text("close_reason")
    until = fields.moment(written) if (written := fields.peek("defer_until")) else None
    issue = _Issue(record, words.fold(issue_type) == "epic", bool(until and until > timezone.now()), links=[])
    for dependency in fields.rows("dependencies", bare="depends_on_id"):
        with report.skipping():
            _add_dependency(issue, dependency, report)
    record.parent = record.parent or fields.text("parent")
    if record.lane == "done" and _ABANDONED.match(reason):
        record.lane = "dropped"
        report.guess(record.place, f"{record.label} was closed as {quoted(reason)}: Dropped, not Done.")
    if words.plain_id(fields.text("comment_count")) not in ("", "0") and not record.notes:
        report.leave_out(record.place, "Comments that Beads counted but did not export.")
    fields.discard("dependency_count", "dependent_count", "content_hash")
    fields.keep("type", issue_type)
    fields.keep("close_reason", reason)
    fields.keep("source_id", f"Beads {source_id}")
    if issue.is_put_off or fields.peek("pinned") in ("true", "1") or words.fold(issue_type) in _NEVER_READY:
        record.hold_back("backlog", "Beads does not offer it, for its date, its pin or its type.", report)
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
    text = comment.text("text") or comment.text("body") or comment.text("content")
    return NoteRecord(text, author=comment.text("author"), at=comment.time("created_at"))


def _add_dependency(issue: _Issue, dependency: Fields, report: Report) -> None:
    if kind := dependency.text("dependency_type"):  # `bd show --json` lists the issues themselves
        other = dependency.required("id")
    else:
        other, kind = dependency.required("depends_on_id"), dependency.text("type") or "blocks"
    if words.fold(kind) == "parentchild" and not issue.record.parent:
        issue.record.parent = other
    elif words.fold(kind) == "blocks":
        issue.record.waits_on.append(other)
    else:
        issue.links.append((kind, other))
        if words.fold(kind) in _WAITS_IN_ITS_OWN_WAY:
            issue.record.waits_on.append(other)
            report.guess(issue.record.place, f"A {quoted(kind)} link became a plain dependency.")


def _relate(issue: _Issue, parent: _Issue | None, families: Families, report: Report) -> None:
    """As `bd ready` has it: a parent's prerequisites and its date hold up its children, and its status does not."""

    def name(source_id: str) -> str:
        other = families.find(source_id)
        return f"{other.label} ({source_id})" if other else source_id

    record = issue.record
    if parent:
        record.workstream = parent.record.workstream
        families.pass_down_prerequisites(parent.record, record)
        if parent.is_put_off:
            record.hold_back("backlog", "Its parent is deferred until a later date.", report)
    if issue.is_epic:
        record.workstream = record.title
        report.guess(record.place, "An epic became a workstream, and a task in it.")
    if record.parent and (issue.is_epic or not (parent and parent.is_epic)):
        record.mark_subtask(name(record.parent), report)
    for kind, other in issue.links:
        record.notes.append(NoteRecord(f"Linked in Beads, {kind}: {name(other)}"))
        report.guess(record.place, f"A {quoted(kind)} link became a note.")
