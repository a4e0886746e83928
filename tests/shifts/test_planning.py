"""The scheduler alone, against a world of seeded random plans, edits and failures."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from maiterm.shifts import planning
from maiterm.shifts.planning import Advance, Become, Nudge, Stage, Standing, State, Take, Worker


def random_plan(chance):
    tasks = range(1, chance.randint(2, 30))
    return {task: chance.sample(range(1, task), min(task - 1, chance.randint(0, 2))) for task in tasks}


class World:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.waits = random_plan(self.chance)
        self.pools = {pool: self.chance.randint(1, 3) for pool in range(self.chance.randint(1, 3))}
        self.cap = self.chance.choice([5, 1000, 1000])
        self.state, self.workers, self.fates, self.taken, self.nudges = State.RUNNING, {}, {}, [], Counter()

    @property
    def ready(self):
        done = {task for task, fate in self.fates.items() if fate == Stage.DONE}
        return [task for task, waits in self.waits.items() if task not in self.taken and done.issuperset(waits)]

    def sweep(self):
        for _ in range(200):
            facts = {"workers": list(self.workers.values()), "starts_left": self.cap - len(self.taken)}
            if not (
                moves := planning.next_moves(Standing(state=self.state, pools=self.pools, ready=self.ready, **facts))
            ):
                return
            for move in moves:
                self.make(move)
        raise AssertionError("The sweep does not come to rest.")

    def make(self, move):
        match move:
            case Take(task, pool):
                others = [worker for worker in self.workers.values() if worker.pool == pool]
                assert self.state == State.RUNNING
                assert task in self.ready
                assert len(self.taken) < self.cap
                assert sum(worker.holds_a_place for worker in others) < self.pools[pool]
                assert not any(worker.limited for worker in others)
                assert len(self.workers) < planning.most_under_way(sum(self.pools.values()))
                self.taken.append(task)
                self.workers[task] = Worker(id=task, pool=pool, stage=Stage.PREPARING)
            case Nudge(task):
                self.nudges[task] += 1
                assert (self.state, self.nudges[task]) != (State.PAUSED, 1)
                assert self.nudges[task] == 1
                self.change(task, nudged=True, busy=True, resting=False)
            case Advance(task, stage):
                worker = self.workers[task]
                if stage in (Stage.COMMITTING, Stage.MERGING):
                    assert (worker.lane, worker.busy, worker.gone) == ("review", False, "")
                assert stage != Stage.MERGING or all(each.stage != stage for each in self.workers.values())
                self.enter(task, stage)
            case Become(state):
                self.state = state

    def change(self, task, **facts):
        self.workers[task] = replace(self.workers[task], **facts)

    def enter(self, task, stage, **facts):
        self.change(task, stage=stage, **facts)
        if stage not in planning.LIVE:
            self.fates[task] = self.workers.pop(task).stage

    def let_move(self, task):
        """What an agent or the host does next."""
        worker, roll = self.workers[task], self.chance.random()
        if worker.stage == Stage.PREPARING:
            self.enter(task, Stage.WORKING if roll < 0.95 else Stage.FAILED, busy=True)
        elif worker.stage == Stage.COMMITTING:
            self.enter(task, Stage.QUEUED if roll < 0.9 else Stage.REVIEWING)
        elif worker.stage == Stage.MERGING and roll < 0.8:
            self.enter(task, Stage.DONE)
        elif worker.stage == Stage.MERGING:
            self.enter(task, Stage.WORKING, lane="active", busy=True)
        elif worker.stage == Stage.WORKING and worker.busy:
            troubles = [{}, {"blocked": True}, {"scheduled": True}, {"stuck": True}, {"lane": "blocked"}]
            troubles += [{"recovering": True}, {"recovering": True, "limited": True}]
            ending = {"lane": "review"} if roll < 0.6 else self.chance.choice(troubles)
            self.change(task, busy=False, resting=True, **ending)
        elif worker.stage == Stage.WORKING:
            self.change(task, busy=True, scheduled=False, recovering=False, limited=False)

    def meddle(self):
        """What a human does."""
        if self.state != State.FINISHED and self.chance.random() < 0.3:
            self.state = State.PAUSED if self.state == State.RUNNING else State.RUNNING
        elif self.workers:
            task = self.chance.choice(list(self.workers))
            if self.workers[task].stage == Stage.REVIEWING:
                self.enter(task, Stage.QUEUED)
            else:
                answered = {"blocked": False, "stuck": False, "busy": True}
                self.change(task, **self.chance.choice([{"gone": "It was deleted."}, {"lane": "active"}, answered]))


@pytest.mark.parametrize("batch", range(4))
def test_a_shift_keeps_its_rules_and_ends_only_when_nothing_could_move(batch):
    for seed in range(batch * 40, batch * 40 + 40):
        world = World(seed)
        for step in range(3000):
            world.sweep()
            moving = [task for task, worker in world.workers.items() if worker.will_move]
            if step < 60 and world.chance.random() < 0.15:
                world.meddle()
            elif moving:
                world.let_move(world.chance.choice(moving))
            elif world.state == State.PAUSED:
                world.state = State.RUNNING
            else:
                break
        full = len(world.workers) >= planning.most_under_way(sum(world.pools.values()))
        assert (world.state, moving) == (State.FINISHED, []), seed
        assert not world.ready or len(world.taken) == world.cap or full, seed


def test_three_early_failures_pause_it():
    [move] = planning.next_moves(
        Standing(state=State.RUNNING, pools={1: 2}, ready=[7], starts_left=9, early_failures=3)
    )
    assert move.state == State.PAUSED


@pytest.mark.parametrize("seed", range(20))
def test_a_task_weighs_as_much_as_all_that_waits_on_it(seed):
    waits = random_plan(random.Random(seed))

    def needs(task):
        return {*waits[task], *(further for each in waits[task] for further in needs(each))}

    weights = planning.weights([(task, each) for task in waits for each in waits[task]])
    assert [weights.get(task, 0) for task in waits] == [sum(task in needs(each) for each in waits) for task in waits]


def test_the_sequence_has_prerequisites_first_and_leaves_out_what_is_never_free():
    assert planning.in_sequence([3, 1, 2, 4], {3: [2], 4: [99]}) == [1, 2, 3]
