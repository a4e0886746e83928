"""Backlog.md: a folder with one Markdown file for each task."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from maiterm.common.text import match_key
from tasks_app.transfer import files, words
from tasks_app.transfer.families import Families
from tasks_app.transfer.fields import Fields, section
from tasks_app.transfer.readers import backlog_layout, front_matter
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
_FILE_NAME = re.compile(r"([A-Za-z]+-\d+(?:\.\d+)*)(?:$|[ _-]+(.*))")
_HEADING = re.compile(r"\s*# +(.+)")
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
    order: tuple[float, list[int]]
    archived: bool


def recognises(folder: Path) -> bool:
    has_settings = (folder / "tasks").is_dir() and backlog_layout.settings_of(folder) is not None
    return has_settings or any(_markdown_in(folder / name) for name in _FOLDER_LANES)


def read_folder(folder: Path, report: Report) -> Board:
    paths = [(path, lane) for name, lane in _FOLDER_LANES.items() for path in _markdown_in(folder / name)]
    files.check_size(str(folder), sum(path.stat().st_size for path, _ in paths if path.exists()))
    settings, tasks = _settings(folder, report), []
    for path, lane in paths:
        with report.skipping():
            tasks.append(_task(path, files.read_text(path, report), lane, settings, report))
    read = {path.parent for path, _ in paths} | {folder / name for name in _MILESTONE_FOLDERS}
    for path in sorted(filter(_is_markdown, folder.rglob("*"))):
        if path.relative_to(folder).parts[0] in ("docs", "decisions"):
            report.leave_out(str(path), "Documents and decisions are not tasks.")
        elif path.parent not in read and path.relative_to(folder).parts[0] in (*_FOLDER_LANES, "archive"):
            report.skip(str(path), "Backlog.md does not look in this folder. Move the file up, or import it by name.")
    return _board(tasks, settings, report)


def read_file(path: Path, text: str, report: Report) -> Board:
    lane = _FOLDER_LANES.get("/".join(path.parts[-3:-1])) or _FOLDER_LANES.get(path.parent.name)
    return _board([_task(path, text, lane, _Settings(), report)], _Settings(), report)


def _markdown_in(folder: Path) -> list[Path]:
    return sorted(filter(_is_markdown, folder.iterdir())) if folder.is_dir() else []


def _is_markdown(path: Path) -> bool:
    # Names that start with a dot are editors' and macOS's side files.
    return path.suffix.lower() == ".md" and not path.name.startswith(".") and path.stem.lower() != "readme"


def _settings(folder: Path, report: Report) -> _Settings:
    settings = _Settings()
    if found := backlog_layout.settings_of(folder):
        config = backlog_layout.read_settings(found, report)
        settings.prefix = config.text("task_prefix") or settings.prefix
        settings.last_status = ["", *config.texts("statuses")][-1]
        _skip_hook(config, report)
    for path in (path for name in _MILESTONE_FOLDERS for path in _markdown_in(folder / name)):
        with report.skipping():
            milestone, _ = _fields(path, files.read_text(path, report), report)
            settings.milestones[match_key(milestone.required("id"))] = milestone.required("title")
            report.guess(str(path), "A milestone became the workstream of its tasks, without its description.")
    return settings


def _fields(path: Path, text: str, report: Report) -> tuple[Fields, str]:
    """The front matter and the body. The file's name supplies a missing id or title."""
    file, named = files.name_of(path), _FILE_NAME.fullmatch(path.stem)
    if not named and not front_matter.has_front_matter(text):
        raise BadFile(file, "With no front matter and no id in its name, this is not a task.")
    values, body = front_matter.split(file, text, report) if front_matter.has_front_matter(text) else ({}, text)
    fields = Fields(file, values, report, day_first=True)
    heading = _HEADING.match(body)
    title = heading[1] if heading else named and (named[2] or "").replace("-", " ").strip()
    for name, value in {"id": named and named[1], "title": title}.items():
        if value and not fields.peek(name):
            fields.keep(name, value)
            report.guess(file, f"A missing {name} was taken from the file's name or heading.")
    return fields, body


def _skip_hook(fields: Fields, report: Report) -> None:
    if fields.take("onStatusChange"):
        report.leave_out(fields.place, "onStatusChange is a shell command. It was not run, and is not kept.")


def _task(path: Path, text: str, folder_lane: str | None, settings: _Settings, report: Report) -> _Task:
    fields, body = _fields(path, text, report)
    written_id, title, milestone = fields.required("id"), fields.required("title"), fields.text("milestone")
    source_id = _normal_id(written_id, settings)
    record = Record(
        place=fields.place,
        title=title,
        key=source_key("backlog-md", source_id, title),
        source_id=source_id,
        lane=_lane(fields, folder_lane, settings, report),
        workstream=settings.milestones.get(match_key(milestone), milestone),
        priority=fields.priority(),
        waits_on=[_normal_id(other, settings) for other in fields.texts("dependencies")],
        created_at=fields.time("created_date"),
        updated_at=fields.time("updated_date"),
        parent=_normal_id(fields.text("parent_task_id"), settings),
    )
    ordinal = fields.text("ordinal")
    _skip_hook(fields, report)
    _read_body(record, body, report)
    fields.keep("source_id", f"Backlog.md {written_id}")
    record.add_detail(fields.rest())
    position = float(ordinal) if re.fullmatch(r"-?\d+(\.\d+)?", ordinal) else float("inf")
    order = (position, [int(number) for number in _NUMBER.findall(source_id)])
    return _Task(record, order, archived=folder_lane == "dropped")


def _normal_id(written: str, settings: _Settings) -> str:
    """`TASK-007`, `task-7` and `7` are one task."""
    prefixed = f"{settings.prefix}-{written}" if written[:1].isdigit() else written
    return _NUMBER.sub(lambda number: str(int(number[0])), prefixed).upper()


def _lane(fields: Fields, folder_lane: str | None, settings: _Settings, report: Report) -> str:
    status = fields.text("status")
    named = words.status_named(status)
    if folder_lane:
        if named != folder_lane:
            fields.keep("status", status)
        # Archiving also tidies away finished work, and completed/ takes whatever the last status is called.
        return named if named in ("done", "dropped") and folder_lane != "backlog" else folder_lane
    fields.keep("status", status)
    is_last = status and words.fold(status) == words.fold(settings.last_status)
    if is_last and not words.lane_named(status) and named != "dropped":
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
            report.guess(record.place, f"{name}:BEGIN is never closed, so what follows it was kept as it is.")
            break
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


def _board(tasks: list[_Task], settings: _Settings, report: Report) -> Board:
    tasks = _without_copies(tasks, report)
    _follow_renamed_ids(tasks, settings, report)
    # Of two tasks with one id the later counts as the parent, and the archive was read last.
    for record, parent in Families([task.record for task in reversed(tasks)], report).parents_first():
        if record.parent:
            record.mark_subtask(parent.label if parent else record.parent, report)
        if parent and not record.workstream:
            record.workstream = parent.workstream
    return Board("Backlog.md", [task.record for task in sorted(tasks, key=lambda task: task.order)])


def _without_copies(tasks: list[_Task], report: Report) -> list[_Task]:
    """A task that is in two folders counts in the first that was read, which is the one that Backlog.md shows."""
    folders: dict[str, Path] = {}
    kept = []
    for task in tasks:
        record, folder = task.record, Path(task.record.place).parent
        if folders.setdefault(record.key, folder) == folder:
            kept.append(task)
        else:
            report.leave_out(record.place, f"A copy of {record.label}, which was taken from {folders[record.key]}.")
    return kept


def _follow_renamed_ids(tasks: list[_Task], settings: _Settings, report: Report) -> None:
    """After the prefix has become `back`, old files still say `task-7` for what is now `back-7`."""
    prefixes = {"TASK", settings.prefix.upper()}
    by_number: dict[str, dict[str, bool]] = {}
    for task in tasks:
        prefix, _, number = task.record.source_id.partition("-")
        if prefix != "DRAFT":
            by_number.setdefault(number, {}).setdefault(task.record.source_id, task.archived)

    def current(name: str, record: Record) -> str:
        prefix, _, number = name.partition("-")
        if prefix not in prefixes or not (archived := by_number.get(number)):
            return name
        if (best := min(archived, key=lambda other: (archived[other], other != name))) != name:
            report.guess(record.place, f"An id with the prefix {prefix} was read as {best.partition('-')[0]}.")
        return best

    for record in (task.record for task in tasks):
        record.waits_on = [current(name, record) for name in record.waits_on]
        record.parent = current(record.parent, record)
