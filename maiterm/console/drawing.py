"""Weave's geometry: a band for each tab, and in it each task one column to the right of what it waits on."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from maiterm.core.models import Tab
from maiterm.core.queries.tabs import status_words
from tasks_app.lanes import Lane
from tasks_app.models import Question, Task

LABEL_WIDTH, NODE_WIDTH, NODE_HEIGHT = 140, 236, 48
LEFT, COLUMN_GAP, ROW_GAP, BAND_PADDING = 170, 56, 14, 16
FEWEST_COLUMNS = 4

Link = tuple[int, int]  # a prerequisite, and the task that waits on it


@dataclass(frozen=True)
class Band:
    tab: Tab | None
    status: str
    y: int
    label_y: int
    height: int


@dataclass(frozen=True)
class Node:
    task: Task
    question: Question | None
    x: int
    y: int


@dataclass(frozen=True)
class Edge:
    start: int
    end: int
    path: str
    stuck: bool


@dataclass
class Drawing:
    bands: list[Band] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    width: int = 0
    height: int = 0

    label_width, node_width, node_height = LABEL_WIDTH, NODE_WIDTH, NODE_HEIGHT


def draw(tabs: list[Tab], tasks: list[Task], links: list[Link], questions: dict[int, Question]) -> Drawing:
    """Every task's tab must be among `tabs`, and both ends of every link among `tasks`."""
    depths = _depths(links)
    columns = max(FEWEST_COLUMNS, max(depths.values(), default=0) + 1)
    drawing = Drawing()
    for tab in [*tabs, None]:
        own = [task for task in tasks if task.tab_id == (tab.pk if tab else None)]
        if tab or own:
            _add_band(drawing, tab, _places(own, depths, links, columns), questions)
    nodes = {node.task.pk: node for node in drawing.nodes}
    drawing.edges = [_edge(nodes[start], nodes[end]) for start, end in links]
    drawing.width = max((node.x + NODE_WIDTH for node in drawing.nodes), default=LEFT) + BAND_PADDING
    return drawing


def _depths(links: list[Link]) -> dict[int, int]:
    """For each linked task, the length of the longest chain that it waits on."""
    waits_on = defaultdict(list)
    for start, end in links:
        waits_on[end].append(start)
    depths: dict[int, int] = {}
    for task_id in TopologicalSorter(waits_on).static_order():
        depths[task_id] = max((depths[start] + 1 for start in waits_on.get(task_id, [])), default=0)
    return depths


def _places(tasks: list[Task], depths: dict[int, int], links: list[Link], columns: int) -> dict[Task, tuple[int, int]]:
    """Each task's column and row in its band. Tasks with no link fill the rows below, clear of the arrows."""
    places: dict[Task, tuple[int, int]] = {}
    rows: dict[int, int] = {}
    filled: Counter[int] = Counter()
    for depth in range(columns):
        # As near as it can be to the row of what it waits on, so that few arrows cross.
        beside = {end: rows[start] for start, end in links if start in rows and depths[end] == depth}
        column = [task for task in tasks if depths.get(task.pk) == depth]
        for task in sorted(column, key=lambda task: beside.get(task.pk, len(tasks))):
            rows[task.pk] = max(filled[depth], beside.get(task.pk, 0))
            filled[depth] = rows[task.pk] + 1
            places[task] = depth, rows[task.pk]
    below = max(filled.values(), default=0)
    for index, task in enumerate(task for task in tasks if task.pk not in depths):
        places[task] = index % FEWEST_COLUMNS, below + index // FEWEST_COLUMNS
    return places


def _add_band(
    drawing: Drawing, tab: Tab | None, places: dict[Task, tuple[int, int]], questions: dict[int, Question]
) -> None:
    top = drawing.height + BAND_PADDING
    for task, (column, row) in places.items():
        x, y = LEFT + column * (NODE_WIDTH + COLUMN_GAP), top + row * (NODE_HEIGHT + ROW_GAP)
        drawing.nodes.append(Node(task, questions.get(task.pk), x, y))
    rows = max((row for _, row in places.values()), default=0) + 1
    height = rows * (NODE_HEIGHT + ROW_GAP) - ROW_GAP + 2 * BAND_PADDING
    drawing.bands.append(Band(tab, status_words(tab) if tab else "", drawing.height, top, height))
    drawing.height += height


def _edge(start: Node, end: Node) -> Edge:
    x, y = start.x + NODE_WIDTH, start.y + NODE_HEIGHT // 2
    to_x, to_y = end.x - 2, end.y + NODE_HEIGHT // 2
    path = f"M{x} {y}"
    if end.x - x > COLUMN_GAP:
        # Between two rows, or it would seem to end at a task that it only passes behind.
        y_between = start.y + NODE_HEIGHT + ROW_GAP // 2
        path += f"{_curve(x, y, x + COLUMN_GAP, y_between)}H{end.x - COLUMN_GAP}"
        x, y = end.x - COLUMN_GAP, y_between
    path += f"{_curve(x, y, to_x - 8, to_y)}H{to_x}m-5 -4l5 4l-5 4"
    return Edge(start.task.pk, end.task.pk, path, stuck=start.task.lane == Lane.DROPPED or start.task.archived)


def _curve(x: int, y: int, to_x: int, to_y: int) -> str:
    middle = (x + to_x) // 2
    return f"C{middle} {y} {middle} {to_y} {to_x} {to_y}"
