"""What every reader produces, whatever the format."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from maiterm.common.errors import Invalid
from maiterm.common.text import match_key, shorten
from tasks_app.inputs import draft_question
from tasks_app.lanes import IN_FLIGHT, LABELS
from tasks_app.models import Note, Question


class BadFile(Invalid):
    """A broken or ambiguous file. `place` is the file's name, and the line or row where that is known."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__("bad_file", f"{place}: {cause}")
        self.place, self.cause = place, cause


@dataclass(frozen=True, slots=True)
class NoteRecord:
    text: str
    author: str = ""
    at: datetime | None = None
    by: str = Note.By.IMPORTED.value


@dataclass(frozen=True, slots=True)
class QuestionRecord:
    kind: str
    text: str
    options: tuple[str, ...] = ()
    recommended: str = ""
    command: str = ""
    asked_at: datetime | None = None

    def draft(self) -> Question:
        return draft_question(
            kind=self.kind, text=self.text, options=self.options, recommended=self.recommended, command=self.command
        )


@dataclass(slots=True)
class Record:
    """One task as its file has it."""

    place: str = field(compare=False)
    title: str
    key: str  # the same each time that this task is read, which is how a second import knows it
    source_id: str = ""  # what other records of the file call this one
    detail: str = ""
    lane: str = "todo"
    workstream: str = ""
    priority: int | None = None
    waits_on: list[str] = field(default_factory=list)  # source ids or titles; keys once the board is settled
    notes: list[NoteRecord] = field(default_factory=list)
    question: QuestionRecord | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    moved_at: datetime | None = None
    parent: str = ""  # a source id or a title
    work: dict[str, Any] | None = None

    @property
    def label(self) -> str:
        return quoted(self.title)

    def add_detail(self, *paragraphs: str) -> None:
        self.detail = "\n\n".join(filter(None, (self.detail, *paragraphs)))

    def hold_back(self, lane: str, reason: str, report: "Report") -> None:
        """For a task that its own tool does not offer as ready, whatever its status."""
        if self.lane in IN_FLIGHT:
            self.add_detail(f"Was {LABELS[self.lane]}. {reason}")
            self.lane = lane
            report.guess(self.place, f"{reason} It went to {LABELS[lane]}.")

    def mark_subtask(self, parent: str, report: "Report") -> None:
        self.add_detail(f"Subtask of: {parent}")
        report.guess(
            self.place, "A subtask became a task that names its parent in the detail. Neither waits on the other."
        )


@dataclass
class Report:
    """All that was guessed or left out. Each maps a sentence to the places where it applies."""

    guessed: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    moved: dict[str, list[str]] = field(default_factory=dict)
    stuck: dict[str, list[str]] = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)

    def guess(self, place: str, sentence: str) -> None:
        self.guessed.setdefault(sentence, []).append(place)

    def leave_out(self, place: str, sentence: str) -> None:
        self.left_out.setdefault(sentence, []).append(place)

    def skip(self, place: str, sentence: str) -> None:
        self.skipped.setdefault(sentence, []).append(place)

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """Around the reading of one entry, so that a bad one does not refuse the rest."""
        try:
            yield
        except BadFile as bad:
            self.skip(bad.place, bad.cause)

    def move(self, place: str, sentence: str) -> None:
        self.moved.setdefault(sentence, []).append(place)

    def warn_stuck(self, place: str, sentence: str) -> None:
        self.stuck.setdefault(sentence, []).append(place)


@dataclass
class Board:
    """Everything that one import read."""

    format: str
    records: list[Record]
    workstreams: list[str] = field(default_factory=list)  # those that the file names even if they hold no task


def quoted(text: str) -> str:
    return f"“{shorten(text, 60)}”"


def source_key(origin: str, *identity: str) -> str:
    """A key that survives re-saving the file in another encoding, letter case or order.

    Readers of formats that number their tasks from 1 put the title in `identity` beside the id. Otherwise task 1 of
    a second board would pass for task 1 of the first, and be skipped.
    """
    text = "\n".join(map(match_key, identity))
    return f"{origin}:{hashlib.sha256(text.encode()).hexdigest()[:32]}"
