"""Backlog.md: a folder with one Markdown file for each task."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from maiterm.common.text import match_key
from tasks_app.transfer import files, words
from tasks_app.transfer.fields import Fields, section
from tasks_app.transfer.readers import front_matter
from tasks_app.transfer.records import BadFile, Board, NoteRecord, Record, Report, quoted, source_key

# Outside tasks/, the folder says more than the status does: an archived task keeps the status it had.
_FOLDER_LANES = {
    "tasks": None,
    "drafts": "backlog",
    "completed": "done",
    "archive/tasks": "dropped",
    "archive/drafts": "dropped",
}
_MILESTONE_FOLDERS = ("archive/milestones", "milestones")
_BEGIN = re.compile(r"(?:^## (?P<heading>.+)\n\s*)?<!-- (?P<name>[A-Z_:]+):BEGIN -->", re.MULTILINE)
_CHECKLIST_NUMBER = re.compile(r"^(- \[[ xX]\]) #\d+", re.MULTILINE)
_COMMENT = re.compile(r"\s*((?:\w+: .*\n)*)---[ \t]*\n((?s:.*?))\n---[ \t]*(?=\s*\Z|\s*\n(?:\w+: .*\n)+---)")
_NUMBER = re.compile(r"\d{1,18}")


@dataclass
class _Settings:
    prefix: str = "task"
    last_status: str = ""
    milestones: dict[str, str] = field(default_factory=dict)


@dataclass
class _Task:
    record: Record
    parent: str
    order: tuple[float, list[int]]


def recognises(folder: Path) -> bool:
    has_settings = (folder / "config.yml").is_file() and (folder / "tasks").is_dir()
    return has_settings or any(_markdown_in(folder / name) for name in _FOLDER_LANES)


def read_folder(folder: Path, report: Report) -> Board:
    paths = [(path, lane) for name, lane in _FOLDER_LANES.items() for path in _markdown_in(folder / name)]
    files.check_size(str(folder), sum(path.stat().st_size for path, _ in paths))
    settings = _settings(folder, report)
    tasks = [_task(str(path), files.read_text(path, report), lane, settings, report) for path, lane in paths]
    for name in ("docs", "decisions"):
        for path in _markdown_in(folder / name):
            report.leave_out(str(path), "Documents and decisions are not tasks.")
    return _board(tasks, report)


def read_file(path: Path, text: str, report: Report) -> Board:
    lane = _FOLDER_LANES.get("/".join(path.parts[-3:-1])) or _FOLDER_LANES.get(path.parent.name)
    return _board([_task(files.name_of(path), text, lane, _Settings(), report)], report)


def _markdown_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    # Names that start with a dot are editors' and macOS's side files.
    paths = (path for path in folder.iterdir() if path.suffix.lower() == ".md" and not path.name.startswith("."))
    return sorted(path for path in paths if path.stem.lower() != "readme")


def _settings(folder: Path, report: Report) -> _Settings:
    settings, path = _Settings(), folder / "config.yml"
    if path.is_file():
        config = Fields(str(path), front_matter.load(str(path), files.read_text(path, report)), report)
        settings.prefix = config.text("task_prefix") or settings.prefix
        settings.last_status = ["", *config.texts("statuses")][-1]
        _skip_hook(config, report)
    for name in _MILESTONE_FOLDERS:
        for path in _markdown_in(folder / name):
            milestone = Fields(str(path), front_matter.split(str(path), files.read_text(path, report))[0], report)
            settings.milestones[match_key(milestone.required("id"))] = milestone.required("title")
            report.guess(str(path), "A milestone became the workstream of its tasks, without its description.")
    return settings


def _skip_hook(fields: Fields, report: Report) -> None:
    if fields.take("onStatusChange"):
        report.leave_out(fields.place, "onStatusChange is a shell command. It was not run, and is not kept.")


def _task(file: str, text: str, folder_lane: str | None, settings: _Settings, report: Report) -> _Task:
    values, body = front_matter.split(file, text)
    fields = Fields(file, values, report)
    written_id, title, milestone = fields.required("id"), fields.required("title"), fields.text("milestone")
    source_id = _normal_id(written_id, settings)
    record = Record(
        place=file,
        title=title,
        key=source_key("backlog-md", source_id, title),
        source_id=source_id,
        lane=_lane(fields, folder_lane, settings, report),
        workstream=settings.milestones.get(match_key(milestone), milestone),
        priority=fields.priority(),
        waits_on=[_normal_id(other, settings) for other in fields.texts("dependencies")],
        created_at=fields.time("created_date"),
        updated_at=fields.time("updated_date"),
    )
    parent, ordinal = _normal_id(fields.text("parent_task_id"), settings), fields.text("ordinal")
    _skip_hook(fields, report)
    _read_body(record, body, report)
    fields.keep("source_id", f"Backlog.md {written_id}")
    record.add_detail(fields.rest())
    position = float(ordinal) if re.fullmatch(r"-?\d+(\.\d+)?", ordinal) else float("inf")
    return _Task(record, parent, order=(position, [int(number) for number in _NUMBER.findall(source_id)]))


def _normal_id(written: str, settings: _Settings) -> str:
    """`TASK-007`, `task-7` and `7` are one task."""
    prefixed = f"{settings.prefix}-{written}" if written[:1].isdigit() else written
    return _NUMBER.sub(lambda number: str(int(number[0])), prefixed).upper()


def _lane(fields: Fields, folder_lane: str | None, settings: _Settings, report: Report) -> str:
    status = fields.text("status")
    named = words.lane_named(status)
    if folder_lane:
        if named != folder_lane:
            fields.keep("status", status)
        # Archiving also tidies away finished work, and completed/ takes whatever the last status is called.
        return named if named in ("done", "dropped") and folder_lane != "backlog" else folder_lane
    fields.keep("status", status)
    if status and not named and words.fold(status) == words.fold(settings.last_status):
        report.guess(fields.place, f"Status {quoted(status)} is the last in config.yml: Done.")
        return "done"
    return fields.lane("status")


def _read_body(record: Record, body: str, report: Report) -> None:
    """Split on the markers, not on headings, since a description may hold headings of its own."""
    position = 0
    while begin := _BEGIN.search(body, position):
        name, end_marker = begin["name"], f"<!-- {begin['name']}:END -->"
        end = body.find(end_marker, begin.end())
        if end < 0:
            raise BadFile(record.place, f"{name}:BEGIN is never closed. Add {end_marker} after the section.")
        record.add_detail(body[position : begin.start()].strip())
        content, position = body[begin.end() : end].strip(), end + len(end_marker)
        if name == "COMMENTS":
            content = _read_comments(record, content, report)
        elif name in ("AC", "DOD"):
            content = _CHECKLIST_NUMBER.sub(r"\1", content)
        heading = (begin["heading"] or name.removeprefix("SECTION:").replace("_", " ").capitalize()).strip()
        record.add_detail(content if name == "SECTION:DESCRIPTION" else section(heading, content))
    record.add_detail(body[position:].strip())


def _read_comments(record: Record, content: str, report: Report) -> str:
    """Turn comments into notes. Returns the text that is not in the form of one."""
    position = 0
    while comment := _COMMENT.match(content, position):
        about = Fields(record.place, dict(line.split(": ", 1) for line in comment[1].split("\n") if line), report)
        record.notes.append(NoteRecord(comment[2].strip(), author=about.text("author"), at=about.time("created")))
        position = comment.end()
    return content[position:].strip()


def _board(tasks: list[_Task], report: Report) -> Board:
    by_id = {task.record.source_id: task.record for task in reversed(tasks)}
    for task in tasks:
        parent = by_id.get(task.parent)
        if task.parent:
            task.record.mark_subtask(parent.label if parent else task.parent, report)
        if parent and not task.record.workstream:
            task.record.workstream = parent.workstream
    return Board("Backlog.md", [task.record for task in sorted(tasks, key=lambda task: task.order)])
