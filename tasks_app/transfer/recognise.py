"""Which format a path holds, judged by its content first and its name second."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from tasks_app.transfer import files
from tasks_app.transfer.readers import (
    backlog_layout,
    backlog_md,
    beads,
    checklist,
    front_matter,
    own,
    table,
    task_master,
)
from tasks_app.transfer.readers.json_values import json_values
from tasks_app.transfer.records import BadFile, Board, Report
from tasks_app.transfer.settle import settle

FORMATS = "Beads, Backlog.md, Task Master, a Markdown checklist, CSV with a title column, or a maiterm export"

_FILES_IN_A_FOLDER = (
    ".beads/issues.jsonl",
    "issues.jsonl",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "tasks.json",
)
_OLDER_BEADS = ".beads/beads.jsonl"
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*\{)')
_BACKLOG_ID = re.compile(r"^id: *['\"]?[a-z]+-\d", re.IGNORECASE | re.MULTILINE)


def read_board(path: Path, report: Report) -> Board:
    """Everything at `path`, checked and ready to store. Raises `Refused` for a file that is broken as a whole."""
    if path.name in (backlog_layout.ROOT_SETTINGS, *backlog_layout.SETTINGS) and path.is_file():
        path = path.parent
    try:
        board = _read_folder(path, report) if path.is_dir() else _read_file(path, report)
    except OSError as error:
        raise BadFile(str(error.filename or path), f"{error.strerror}. Check the path.") from error
    except RecursionError:
        raise BadFile(files.name_of(path), "Its values are nested too deeply to read. Flatten them.") from None
    settle(board, report)
    return board


def _read_folder(folder: Path, report: Report) -> Board:
    found = [folder / name for name in _FILES_IN_A_FOLDER if (folder / name).is_file()]
    found += filter(backlog_md.recognises, backlog_layout.folders_in(folder))
    if not found and (folder / _OLDER_BEADS).is_file():
        found = [folder / _OLDER_BEADS]
    if not found and backlog_md.recognises(folder):
        found = [folder]
    if not found:
        raise BadFile(str(folder), "This folder holds no Beads, Backlog.md or Task Master board. Name a file instead.")
    if len(found) > 1:
        raise BadFile(str(folder), f"This folder holds several boards. Name one: {', '.join(map(str, found))}.")
    return backlog_md.read_folder(found[0], report) if found[0].is_dir() else _read_file(found[0], report)


def _read_file(path: Path, report: Report) -> Board:
    file, text, suffix = files.name_of(path), files.read_text(path, report), path.suffix.lower()
    if not text.strip():
        raise BadFile(file, "The file is empty.")
    if _JSON_START.match(text) or suffix in (".json", ".jsonl", ".ndjson"):
        files.refuse_merge_conflict(file, text)
        return _read_json(file, text, report)
    if suffix in (".csv", ".tsv"):
        return table.read(file, text, report)
    if front_matter.has_front_matter(text) and _BACKLOG_ID.search(text):
        return backlog_md.read_file(path, text, report)
    if suffix not in (".md", ".markdown") and table.recognises(text):
        return table.read(file, text, report)
    if checklist.recognises(text):
        files.refuse_merge_conflict(file, text)
        return checklist.read(file, text, report)
    raise _unknown(file)


def _read_json(file: str, text: str, report: Report) -> Board:
    values = json_values(file, text, report)
    place, first = next(values)
    if isinstance(first, Mapping) and {"id", "_type"}.intersection(name.strip().lower() for name in first):
        return beads.read(chain([(place, first)], values), report)
    if isinstance(first, Mapping) and own.recognises(first):
        board = own.read(file, first, report)
    elif isinstance(first, Mapping) and task_master.recognises(first):
        board = task_master.read(file, first, report)
    elif isinstance(first, list):  # `bd list --json`
        board = beads.read(((f"{file}, entry {number}", row) for number, row in enumerate(first, 1)), report)
    else:
        raise _unknown(place)
    if extra := next(values, None):
        raise BadFile(extra[0], "A second JSON document starts here. Keep one in each file.")
    return board


def _unknown(place: str) -> BadFile:
    return BadFile(place, f"This is not a format that maiterm imports. Use {FORMATS}.")
