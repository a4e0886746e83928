"""Reading dependencies. The SQL is written out: every list runs it, and the ORM would cost more than the query."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections

from maiterm.core.statements import select
from tasks_app.lanes import FINISHED, Lane

# The ids are one value, so that a statement is parsed once however many there are.
_AMONG = {
    "sqlite": "IN (SELECT value FROM json_each('[' || %s || ']'))",
    "postgresql": "= ANY(string_to_array(%s, ',')::bigint[])",
}
# Each task is looked up by its id. Given a join, PostgreSQL reads the whole table for a hundred edges.
_BLOCKERS = """
    SELECT task_id, COALESCE(prerequisite_id, gone_id),
        COALESCE((SELECT title FROM tasks_app_task WHERE id = edge.prerequisite_id), gone_title),
        (SELECT lane FROM tasks_app_task WHERE id = edge.prerequisite_id),
        (
            SELECT tab.name FROM tasks_app_task task JOIN core_tab tab ON tab.id = task.tab_id
            WHERE task.id = edge.prerequisite_id AND task.archived
        )
    FROM tasks_app_dependency edge WHERE task_id {among} ORDER BY 2
"""
_BLOCKING = """
    SELECT prerequisite_id, task_id,
        (SELECT title FROM tasks_app_task WHERE id = edge.task_id),
        (SELECT lane FROM tasks_app_task WHERE id = edge.task_id)
    FROM tasks_app_dependency edge WHERE prerequisite_id {among} ORDER BY 2
"""
_EDGES_ABOVE = """
    WITH RECURSIVE waiter(id) AS (
        SELECT id FROM tasks_app_task WHERE id {among}
        UNION SELECT edge.task_id FROM tasks_app_dependency edge JOIN waiter ON edge.prerequisite_id = waiter.id
    )
    SELECT prerequisite_id, task_id FROM tasks_app_dependency WHERE prerequisite_id IN (SELECT id FROM waiter)
"""


class Blocker(NamedTuple):
    id: int
    title: str
    lane: str | None  # None once it is deleted
    tab_name: str | None  # of the archived tab that it is parked on

    @property
    def state(self) -> str:
        if self.lane is None:
            return "gone"
        if self.lane == Lane.DONE:
            return "met"
        return "waiting" if self.tab_name is None else "parked"

    @property
    def unmet(self) -> bool:
        return self.state in ("waiting", "parked")


class Dependent(NamedTuple):
    id: int
    title: str
    lane: str


def blockers_of(task_ids: Iterable[int]) -> dict[int, list[Blocker]]:
    found: dict[int, list[Blocker]] = {}
    for task_id, *blocker in _rows(_BLOCKERS, task_ids):
        found.setdefault(task_id, []).append(Blocker(*blocker))
    return found


def dependents_of(task_ids: Iterable[int]) -> dict[int, list[Dependent]]:
    found: dict[int, list[Dependent]] = {}
    for task_id, *dependent in _rows(_BLOCKING, task_ids):
        found.setdefault(task_id, []).append(Dependent(*dependent))
    return found


def blocking_of(task_ids: Iterable[int]) -> dict[int, list[Dependent]]:
    """The unfinished tasks that depend on each of these."""
    return {
        task_id: unfinished
        for task_id, dependents in dependents_of(task_ids).items()
        if (unfinished := [dependent for dependent in dependents if dependent.lane not in FINISHED])
    }


def loop_made_by(task_id: int, prerequisite_ids: set[int]) -> list[int]:
    """The shortest loop that making the task wait on these would close, from the task round to itself; or []."""
    return _shortest_loop(_waiters_above([task_id]), task_id, prerequisite_ids)


def loops_closed_by(edges: list[tuple[int, int]]) -> Iterator[list[int]]:
    """`edges` have just been stored, in that order, as (task, prerequisite). The graph is read once for them all.

    Each loop begins with its latest edge, and is the shortest through that edge's task.
    """
    waiters, order = _waiters_above({task_id for task_id, _ in edges}), {edge: at for at, edge in enumerate(edges)}
    while cycle := _any_cycle(waiters):
        task_id, prerequisite_id = max(pairwise(cycle), key=lambda edge: order.get(edge, -1))
        added = {each for waiter_id, each in edges if waiter_id == task_id}
        if prerequisite_id in added:
            yield _shortest_loop(waiters, task_id, added)
        for each in added | {prerequisite_id}:
            waiters[each].discard(task_id)


def _waiters_above(task_ids: Iterable[int]) -> defaultdict[int, set[int]]:
    """For these tasks and all that wait on them, however indirectly: who waits on each."""
    waiters = defaultdict(set)
    for prerequisite_id, waiter_id in _rows(_EDGES_ABOVE, task_ids):
        waiters[prerequisite_id].add(waiter_id)
    return waiters


def _any_cycle(waiters: dict[int, set[int]]) -> list[int]:
    """Each task in it waits on the next."""
    try:
        TopologicalSorter(waiters).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _shortest_loop(waiters: defaultdict[int, set[int]], task_id: int, prerequisite_ids: set[int]) -> list[int]:
    waits_on, queue = {task_id: task_id}, deque([task_id])
    while queue:
        if (reached := queue.popleft()) in prerequisite_ids:
            loop = [task_id, reached]
            while loop[-1] != task_id:
                loop.append(waits_on[loop[-1]])
            return loop
        for waiter_id in sorted(waiters[reached]):
            if waiter_id not in waits_on:
                waits_on[waiter_id] = reached
                queue.append(waiter_id)
    return []


def _rows(sql: str, ids: Iterable[int]) -> list[tuple[Any, ...]]:
    if not (listed := ",".join(map(str, ids))):
        return []
    database = connections[DEFAULT_DB_ALIAS]
    return select(database, sql.format(among=_AMONG[database.vendor]), [listed])
