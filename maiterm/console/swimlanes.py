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

CARDS = 120  # no further workstream is begun once this many are laid out
MORE = 30
MOST_IN_A_CELL = 2000


@dataclass
class Cell:
    key: str
    lane: str
    label: str
    ids: list[int]
    shown: list[int] = field(default_factory=list)
    tasks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def left_out(self) -> int:
        return len(self.ids) - len(self.shown)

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
        return sum(len(cell.ids) for cell in self.cells)

    @property
    def place(self) -> tuple[object, ...]:
        """By name, so that it stays put while its cards move; but finished workstreams go last."""
        finished = not any(cell.ids for cell in self.cells if cell.lane in lanes.UNFINISHED)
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
    budget, watched = max(asked("cards"), CARDS), {asked("moved"), asked("added")}
    shown, spent = [], 0
    for swimlane in everything:
        if spent >= budget and all(watched.isdisjoint(cell.ids) for cell in swimlane.cells):
            continue
        shown.append(swimlane)
        for cell in swimlane.cells:
            usual = _usual_length(cell.lane, alone=len(everything) == 1)
            cell.shown = cell.ids[: min(max(usual, asked(cell.key)), MOST_IN_A_CELL)]
            cell.shown[:0] = watched.intersection(cell.ids).difference(cell.shown)
            spent += min(usual, len(cell.ids))
    heads = [
        {"lane": lane, "label": label, "count": sum(len(swimlane.cells[index].ids) for swimlane in everything)}
        for index, (lane, label) in enumerate(lanes.LABELS.items())
    ]
    total = sum(swimlane.total for swimlane in everything)
    return Board(total, heads, shown, len(everything) - len(shown), {"cards": budget + CARDS})


def _usual_length(lane: str, *, alone: bool) -> int:
    if alone:
        return 20
    return 3 if lane in lanes.FINISHED else 6


def _swimlanes(tasks: QuerySet[Task], projects: list[Project]) -> list[Swimlane]:
    ids: dict[tuple[int, int], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    rows = tasks.filter(project__in=projects)
    for task_id, project_id, workstream_id, lane in rows.values_list("id", "project_id", "workstream_id", "lane"):
        ids[project_id, workstream_id or 0][lane].append(task_id)
    names = dict(Workstream.objects.filter(project__in=projects).values_list("pk", "name"))
    by_id = {project.pk: project for project in projects}
    found = []
    for (project_id, workstream_id), by_lane in ids.items():
        key = f"{project_id}-{workstream_id}"
        cells = [Cell(f"{lane}-{key}", lane, label, by_lane[lane]) for lane, label in lanes.LABELS.items()]
        found.append(Swimlane(key, by_id[project_id], workstream_id, names.get(workstream_id, ""), cells))
    return found
