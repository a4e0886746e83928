"""What a shift does next, as a pure function of how things stand. Nothing here reads a row or a clock."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

EARLY_FAILURES_ALLOWED = 3
BOUNCES_ALLOWED = 3
_FEWEST_WAITING = 8


class State(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    STOPPED = "stopped"


class Stage(StrEnum):
    PREPARING = "preparing"  # its worktree is being made and set up
    WORKING = "working"
    COMMITTING = "committing"
    REVIEWING = "reviewing"  # it waits for the human's Accept
    QUEUED = "queued"
    MERGING = "merging"
    DONE = "done"
    FAILED = "failed"  # it has gone to the human
    LEFT = "left"  # somebody took it out of the shift


LANDING = (Stage.COMMITTING, Stage.REVIEWING, Stage.QUEUED, Stage.MERGING)
LIVE = (Stage.PREPARING, Stage.WORKING, *LANDING)


class Activity(StrEnum):
    WORKING = "working"
    WAITING = "waiting"
    STALLED = "stalled"
    CHECKING = "checking"


@dataclass(frozen=True, kw_only=True)
class Worker:
    """An assignment that is under way, with its task and its tab."""

    id: int
    pool: int
    stage: Stage
    lane: str = "active"  # as stored
    gone: str = ""  # what took its task out of the shift
    unstarted: str = ""  # why its agent did not come up
    blocked: bool = False  # on a question, a prerequisite or a script's approval, or its tab is suspended
    busy: bool = False  # starting, in a turn, or with a message on its way
    scheduled: bool = False  # a follow-up will wake it
    resting: bool = False  # idle for long enough that no report of an error can still be on its way
    nudged: bool = False
    recovering: bool = False  # it has stalled, and maiterm will try again or its host will be back
    stuck: bool = False  # it has stalled, and only a human can move it
    broken: bool = False  # it never got its first prompt, or it has ended in an error or a crash
    limited: bool = False  # by its plan's usage limit

    @property
    def stopped(self) -> bool:
        return self.resting and not (self.busy or self.scheduled or self.recovering or self.stuck)

    @property
    def activity(self) -> Activity:
        if self.stage != Stage.WORKING:
            return Activity.WAITING if self.stage == Stage.REVIEWING else Activity.CHECKING
        if self.recovering or self.stuck or (self.stopped and self.nudged and not self.blocked):
            return Activity.STALLED
        return Activity.WAITING if not self.busy and (self.blocked or self.scheduled) else Activity.WORKING

    @property
    def holds_a_place(self) -> bool:
        at_work = self.activity == Activity.WORKING or self.recovering
        return self.stage == Stage.PREPARING or (self.stage == Stage.WORKING and at_work)

    @property
    def will_move(self) -> bool:
        """With no human."""
        if self.stage != Stage.WORKING:
            return self.stage != Stage.REVIEWING
        return self.holds_a_place or (self.scheduled and not self.stuck)


@dataclass(frozen=True, kw_only=True)
class Standing:
    state: State
    begun: bool = True
    pools: Mapping[int, int]  # how many agents each may have at work
    workers: Sequence[Worker] = ()  # those that reached their stage first come first
    ready: Sequence[int] = ()  # tasks that it may take, the most pressing first
    starts_left: int  # 0 past its stop time or its cap
    early_failures: int = 0


@dataclass(frozen=True)
class Take:
    task: int
    pool: int


@dataclass(frozen=True)
class Advance:
    worker: int
    to: Stage
    why: str = ""


@dataclass(frozen=True)
class Nudge:
    worker: int


@dataclass(frozen=True)
class Become:
    state: State
    why: str = ""


Move = Take | Advance | Nudge | Become


def next_moves(standing: Standing) -> list[Move]:
    """Carry these out and ask again, until there is none."""
    if standing.state == State.STOPPED or not standing.begun:
        return []
    if moves := [move for worker in standing.workers if (move := _move_of(worker, standing.state))]:
        return moves
    stages = [worker.stage for worker in standing.workers]
    if Stage.QUEUED in stages and Stage.MERGING not in stages:
        return [Advance(standing.workers[stages.index(Stage.QUEUED)].id, Stage.MERGING)]
    if standing.state == State.PAUSED:
        return []
    if standing.state == State.RUNNING and standing.early_failures >= EARLY_FAILURES_ALLOWED:
        return [Become(State.PAUSED, f"{EARLY_FAILURES_ALLOWED} tasks in a row failed before their first reply.")]
    takes: list[Move] = list(_takes(standing))
    alive = bool(takes) or any(worker.will_move for worker in standing.workers)
    if standing.state == State.FINISHED:
        return [Become(State.RUNNING)] if takes or (alive and standing.starts_left) else []
    return takes if alive else [Become(State.FINISHED)]


def most_under_way(agents: int) -> int:
    """Each waiting agent is a live process, and each unread review a merge that grows harder."""
    return agents + max(_FEWEST_WAITING, 2 * agents)


def _move_of(worker: Worker, state: State) -> Move | None:
    if worker.gone:
        return Advance(worker.id, Stage.LEFT, worker.gone)
    if worker.stage in LANDING:
        # After another turn, what was committed or accepted is no longer all of its work.
        return None if worker.lane == "review" and not worker.busy else Advance(worker.id, Stage.WORKING)
    if worker.stage != Stage.WORKING:
        return None
    if worker.unstarted:
        return Advance(worker.id, Stage.FAILED, f"Its agent did not start. {worker.unstarted}")
    if worker.lane == "review":
        return None if worker.busy else Advance(worker.id, Stage.COMMITTING)
    if worker.blocked or not worker.stopped:
        return None
    if worker.lane == "blocked":
        return Advance(worker.id, Stage.FAILED, "Its agent gave up.")
    return None if worker.nudged or state == State.PAUSED else Nudge(worker.id)


def _takes(standing: Standing) -> Iterator[Take]:
    at_work = Counter(worker.pool for worker in standing.workers if worker.holds_a_place)
    limited = {worker.pool for worker in standing.workers if worker.limited}
    free = {pool: agents - at_work[pool] for pool, agents in standing.pools.items() if pool not in limited}
    room = most_under_way(sum(standing.pools.values())) - len(standing.workers)
    for task in standing.ready[: max(0, min(room, standing.starts_left))]:
        pool = max(free, key=free.__getitem__, default=None)
        if pool is None or free[pool] <= 0:
            return
        free[pool] -= 1
        yield Take(task, pool)


def in_sequence(tasks: Sequence[int], waits: Mapping[int, Sequence[int]]) -> list[int]:
    """As one agent would take them, the first in `tasks` that is free each time. One that never is, is left out."""
    unmet = {task: len(waits.get(task, ())) for task in tasks}
    freed_by: dict[int, list[tuple[int, int]]] = {}
    for place, task in enumerate(tasks):
        for prerequisite in waits.get(task, ()):
            freed_by.setdefault(prerequisite, []).append((place, task))
    free, order = [(place, task) for place, task in enumerate(tasks) if not unmet[task]], []
    while free:
        order.append(heapq.heappop(free)[1])
        for place, task in freed_by.get(order[-1], []):
            unmet[task] -= 1
            if not unmet[task]:
                heapq.heappush(free, (place, task))
    return order


def weights(edges: Sequence[tuple[int, int]]) -> dict[int, int]:
    """By task, how many others wait on it, however indirectly. Each edge is (task, prerequisite)."""
    prerequisites: dict[int, list[int]] = {}
    unseen = Counter(prerequisite for _, prerequisite in edges)
    for task, prerequisite in edges:
        prerequisites.setdefault(task, []).append(prerequisite)
    behind: dict[int, int] = {}  # a bit for each task that waits
    found: dict[int, int] = {}
    finished = [task for task in prerequisites if not unseen[task]]
    for place, task in enumerate(finished):  # it grows as tasks have had all their dependents counted
        waiting = behind.pop(task, 0)
        found[task] = waiting.bit_count()
        for prerequisite in prerequisites.get(task, []):
            behind[prerequisite] = behind.get(prerequisite, 0) | waiting | 1 << place
            unseen[prerequisite] -= 1
            if not unseen[prerequisite]:
                finished.append(prerequisite)
    return found
