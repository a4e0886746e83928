from pathlib import Path

import pytest

from tasks_app.lanes import IN_FLIGHT
from tasks_app.transfer.recognise import read_board
from tasks_app.transfer.records import Report
from tasks_app.transfer.summary import Added, summary


class Reading:
    """What the readers made of a path, by title."""

    def __init__(self, path):
        self.report = Report()
        self.board = read_board(path, self.report)
        self.records = self.board.records

    def __getitem__(self, title):
        [record] = [record for record in self.records if record.title == title]
        return record

    @property
    def told(self):
        """The report, as it is printed."""
        return "\n".join(summary(Added({}, 0, 0, 0), self.report, source="", project="", dry_run=True))

    @property
    def ready(self):
        lanes = {record.key: record.lane for record in self.records}
        free = (record for record in self.records if all(lanes[key] == "done" for key in record.waits_on))
        return {record.title for record in free if record.lane in IN_FLIGHT}

    @property
    def outline(self):
        titles = {record.key: record.title for record in self.records}
        return {r.title: (r.lane, r.workstream, r.priority, [titles[key] for key in r.waits_on]) for r in self.records}


@pytest.fixture
def samples():
    return Path(__file__).parent / "samples"


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    return lambda path, content=None: Reading(path if content is None else save(path, content))
