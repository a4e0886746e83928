"""Task Master: `.taskmaster/tasks/tasks.json`, with or without tags."""

from collections.abc import Iterator, Mapping

from maiterm.common.text import shorten
from tasks_app.lanes import LABELS
from tasks_app.transfer import words
from tasks_app.transfer.families import Families
from tasks_app.transfer.fields import Fields
from tasks_app.transfer.records import Board, Record, Report, quoted, source_key

_DEFAULT_TAG = "master"


def recognises(document: Mapping[str, object]) -> bool:
    return _has_tasks(document) or any(map(_has_tasks, document.values()))


def read(file: str, document: Mapping[str, object], report: Report) -> Board:
    board = Board("Task Master", [])
    tags = {tag: content for tag, content in document.items() if _has_tasks(content)}
    rest = {name: content for name, content in document.items() if name not in tags}
    if _has_tasks(rest):  # written before tags existed, or by something that did not know of them
        board.records += _tag(Fields(file, rest, report), _DEFAULT_TAG, "", report)
    else:
        for name in rest:
            report.leave_out(file, f"{quoted(name)} holds no list of tasks.")
    for tag, content in tags.items():
        place = f"{file}, tag {quoted(tag)}"
        report.guess(place, "A tag became a workstream.")
        board.records += _tag(Fields(place, content, report), tag, tag, report)
    families = Families(board.records, report, met=["done"])
    for record, parent in families.parents_first():
        if parent:
            record.waits_on = [_sibling_or_task(name, record, families, report) for name in record.waits_on]
            _follow_parent(record, parent, families, report)
    return board


def _sibling_or_task(name: str, subtask: Record, families: Families, report: Report) -> str:
    """Models write a bare number for a task too, where Task Master means a sibling by it."""
    number = name.removeprefix(f"{subtask.parent}.")
    task = f"{subtask.parent.rpartition('/')[0]}/{number}"
    if number == name or task == subtask.parent or families.find(name) or not families.find(task):
        return name
    report.guess(subtask.place, f"{subtask.label} has no sibling {number}, so it waits on task {number}.")
    return task


def _follow_parent(subtask: Record, parent: Record, families: Families, report: Report) -> None:
    """Task Master offers subtasks once their parent is in progress. Taking a pending parent puts it there."""
    if parent.lane == "todo":
        families.pass_down_prerequisites(parent, subtask)
    elif parent.lane != "active":
        reason = f"Task Master does not offer a subtask of a task in {LABELS[parent.lane]}."
        subtask.hold_back("dropped" if parent.lane == "dropped" else "backlog", reason, report)


def _has_tasks(value: object) -> bool:
    return isinstance(value, Mapping) and any(
        words.fold(name) == "tasks" and isinstance(item, list) for name, item in value.items()
    )


def _tag(content: Fields, tag: str, workstream: str, report: Report) -> Iterator[Record]:
    yield from _each(content.rows("tasks"), tag, workstream, None, report)
    if content.rest():
        report.leave_out(content.place, "A tag's own description and dates.")


def _each(rows: list[Fields], tag: str, workstream: str, parent: Record | None, report: Report) -> Iterator[Record]:
    for number, fields in enumerate(rows, 1):
        stand_ins = {"id": (str(number), "its position"), "title": (fields.peek("description"), "its description")}
        for name, (value, source) in stand_ins.items():
            if value and not fields.peek(name):
                fields.keep(name, shorten(value, 100))
                report.guess(fields.place, f"A task's missing {name} was taken from {source}.")
        with report.skipping():
            yield from _family(fields, tag, workstream, parent, report)


def _family(fields: Fields, tag: str, workstream: str, parent: Record | None, report: Report) -> Iterator[Record]:
    """A task, then its subtasks. An id is unique only under its tag and parent, so a source id holds all three."""

    def source_id(written: str) -> str:
        number = words.plain_id(written)
        # Among subtasks, a bare number means a sibling.
        return f"{parent.source_id}.{number}" if parent and "." not in number else f"{tag}/{number}"

    own_id, title = source_id(fields.required("id")), fields.required("title")
    subtasks = fields.rows("subtasks", bare="title")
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
        parent=parent.source_id if parent else "",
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
    yield from _each(subtasks, tag, workstream, record, report)
