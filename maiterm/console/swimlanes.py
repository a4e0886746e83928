"""Which tasks the Board shows, and where. However many there are, it lays out a few hundred cards."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from maiterm.core.controls import Action
from maiterm.core.models import Project
from tasks_app import lanes
from tasks_app.models import Task, Workstream
from tasks_app.queries.board import cell_counts, in_lane

CARDS = 120  # no further workstream is begun once this many are laid out
MORE = 30
MOST_IN_A_CELL = 2000


@dataclass
class Cell:
    key: str
    lane: str
    label: str
    ids: list[int]  # the first of them
    shown: list[int] = field(default_factory=list)
    tasks: list[dict[str, Any]] = field(default_factory=list)
    count: int = 0

    @property
    def left_out(self) -> int:
        return max(0, self.count - len(self.shown))

    @property
    def more(self) -> dict[str, int]:
        return {self.key: len(self.shown) + MORE}


@dataclass
class Swimlane:
    key: str
    project: Project
    workstream_id: int  # 0 for the tasks in none
    workstream: str
    cells: list[Cell]
    actions: list[Action] = field(default_factory=list)

    @property
    def label(self) -> str:
        return self.workstream or Workstream.NONE

    @property
    def total(self) -> int:
        return sum(cell.count for cell in self.cells)

    @property
    def place(self) -> tuple[object, ...]:
        """By name, so that it stays put while its cards move; but finished workstreams go last."""
        finished = not any(cell.count for cell in self.cells if cell.lane in lanes.UNFINISHED)
        return finished, self.project.name_key, not self.workstream, self.workstream.casefold()


@dataclass
class Board:
    total: int
    lanes: list[dict[str, Any]]
    swimlanes: list[Swimlane]
    left_out: int
    more: dict[str, int]

    @property
    def cells(self) -> list[Cell]:
        return [cell for swimlane in self.swimlanes for cell in swimlane.cells]


def lay_out(tasks: QuerySet[Task], projects: list[Project], asked: Callable[[str], int]) -> Board:
    """`asked` reads the page's query: how many `cards` in all, how many in a cell, and what was `moved` or `added`."""
    everything = sorted(_swimlanes(tasks, projects), key=lambda swimlane: swimlane.place)
    budget = max(asked("cards"), CARDS)
    watched = list(tasks.filter(pk__in=[asked("moved"), asked("added")]).only("project", "workstream", "lane"))
    shown, spent = [], 0
    for swimlane in everything:
        place = {"project_id": swimlane.project.pk, "workstream_id": swimlane.workstream_id or None}
        kept = [task for task in watched if (task.project_id, task.workstream_id) == tuple(place.values())]
        if spent >= budget and not kept:
            continue
        shown.append(swimlane)
        for cell in (cell for cell in swimlane.cells if cell.count):
            usual = _usual_length(cell.lane, alone=len(everything) == 1)
            length = min(max(usual, asked(cell.key)), MOST_IN_A_CELL, cell.count)
            cell.ids = list(tasks.filter(in_lane(cell.lane), **place).values_list("pk", flat=True)[:length])
            cell.shown = [task.pk for task in kept if task.lane == cell.lane and task.pk not in cell.ids] + cell.ids
            spent += min(usual, cell.count)
    heads = [
        {"lane": lane, "label": label, "count": sum(swimlane.cells[index].count for swimlane in everything)}
        for index, (lane, label) in enumerate(lanes.LABELS.items())
    ]
    total = sum(swimlane.total for swimlane in everything)
    return Board(total, heads, shown, len(everything) - len(shown), {"cards": budget + CARDS})


def _usual_length(lane: str, *, alone: bool) -> int:
    if alone:
        return 20
    return 3 if lane in lanes.FINISHED else 6


def _swimlanes(tasks: QuerySet[Task], projects: list[Project]) -> list[Swimlane]:
    counts: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
    for (project_id, lane, workstream_id), count in cell_counts(tasks.filter(project__in=projects)).items():
        counts[project_id, workstream_id or 0][lane] = count
    names = dict(Workstream.objects.filter(project__in=projects).values_list("pk", "name"))
    by_id = {project.pk: project for project in projects}
    found = []
    for (project_id, workstream_id), by_lane in counts.items():
        key = f"{project_id}-{workstream_id}"
        cells = [
            Cell(f"{lane}-{key}", lane, label, [], count=by_lane.get(lane, 0)) for lane, label in lanes.LABELS.items()
        ]
        found.append(Swimlane(key, by_id[project_id], workstream_id, names.get(workstream_id, ""), cells))
    return found
