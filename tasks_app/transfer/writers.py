"""Exported tasks as JSON or CSV. Both are written a row at a time, and `readers` reads both back."""

import csv
import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, TextIO

from tasks_app.transfer import cells
from tasks_app.transfer.readers.own import FORMAT, VERSION

Row = dict[str, Any]

CSV_COLUMNS = (
    *("id", "title", "lane", "shown_lane", "workstream", "priority", "depends_on", "tab", "detail"),
    *("created_at", "updated_at", "moved_at", "notes_json", "question_json", "source_key"),
)


def write_json(out: TextIO, *, project: str, at: datetime, workstreams: list[str], tasks: Iterable[Row]) -> None:
    """One task a line, so that two exports can be compared with diff."""
    head = {"format": FORMAT, "version": VERSION, "project": project, "exported_at": at, "workstreams": workstreams}
    out.write("{\n" + "".join(f'  "{name}": {_json(value)},\n' for name, value in head.items()) + '  "tasks": [')
    for index, task in enumerate(tasks):
        out.write(f"{',' if index else ''}\n    {_json(task)}")
    out.write("\n  ]\n}\n")


def write_csv(out: TextIO, *, tasks: Iterable[Row]) -> None:
    out.write("\ufeff")  # or Excel reads the file in the machine's own code page
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(CSV_COLUMNS)
    for task in tasks:
        row = task | {
            # With a # and a space, no locale's spreadsheet takes 1,200 for one number.
            "depends_on": " ".join(f"#{task_id}" for task_id in task["depends_on"]),
            "notes_json": _json(task["notes"]) if task["notes"] else "",
            "question_json": _json(task["question"]) if task["question"] else "",
        }
        writer.writerow(cells.defuse(_text(row[column])) for column in CSV_COLUMNS)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=datetime.isoformat)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return "" if value is None else str(value)
