"""Task Master: `.taskmaster/tasks/tasks.json`, with or without tags."""

from collections.abc import Iterator, Mapping

from tasks_app.transfer import words
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.records import Board, Record, Report, quoted, source_key

_DEFAULT_TAG = "master"


def recognises(document: Mapping[str, object]) -> bool:
    return _has_tasks(document) or any(map(_has_tasks, document.values()))


def read(file: str, document: Mapping[str, object], report: Report) -> Board:
    if _has_tasks(document):  # written before tags existed
        return Board("Task Master", list(_tag(Fields(file, document, report), _DEFAULT_TAG, "", report)))
    board = Board("Task Master", [])
    for tag, content in document.items():
        if not _has_tasks(content):
            report.leave_out(file, f"{quoted(tag)} holds no list of tasks.")
            continue
        place = f"{file}, tag {quoted(tag)}"
        report.guess(place, "A tag became a workstream.")
        board.records += _tag(Fields(place, content, report), tag, tag, report)
    return board


def _has_tasks(value: object) -> bool:
    return isinstance(value, Mapping) and any(
        words.fold(name) == "tasks" and isinstance(item, list) for name, item in value.items()
    )


def _tag(content: Fields, tag: str, workstream: str, report: Report) -> Iterator[Record]:
    for task in content.rows("tasks"):
        yield from _family(task, tag, workstream, None, report)
    if content.take("metadata"):
        report.leave_out(content.place, "A tag's own description and dates.")


def _family(fields: Fields, tag: str, workstream: str, parent: Record | None, report: Report) -> Iterator[Record]:
    """A task, then its subtasks. An id is unique only under its tag and parent, so a source id holds all three."""

    def source_id(written: str) -> str:
        number = words.plain_id(written)
        # Among subtasks, a bare number means a sibling.
        return f"{parent.source_id}.{number}" if parent and "." not in number else f"{tag}/{number}"

    own_id, title, subtasks = source_id(fields.required("id")), fields.required("title"), fields.rows("subtasks")
    record = Record(
        place=fields.place,
        title=title,
        key=source_key("task-master", own_id, title),
        source_id=own_id,
        detail=fields.text("description"),
        lane=fields.lane("status"),
        workstream=workstream,
        priority=fields.priority(),
        waits_on=[source_id(number) for number in fields.texts("dependencies")],
        created_at=fields.time("createdAt"),
        updated_at=fields.time("updatedAt"),
    )
    fields.discard("parentTaskId", "parentId")  # can be the string "undefined"; the nesting is what counts
    fields.keep("source_id", f"Task Master {own_id}")
    record.add_detail(
        fields.section("details", "Details"), fields.section("testStrategy", "Test strategy"), fields.rest()
    )
    if parent:
        record.mark_subtask(parent.label, report)
        if record.priority is None:
            record.priority = parent.priority
    yield record
    for subtask in subtasks:
        yield from _family(subtask, tag, workstream, record, report)
