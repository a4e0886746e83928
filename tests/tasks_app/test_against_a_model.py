"""Random work by three tabs and a human, checked against a model that stores nothing derived."""

import random
import re
from dataclasses import dataclass, field

import pytest

from tests.factories import TabFactory
from tests.support.tasks import Worker, ids_in

RANKED = ["active", "blocked", "review", "todo", "backlog", "done", "dropped"]
FINISHED = ("done", "dropped")


@dataclass
class Row:
    title: str
    lane: str
    tab: int | None
    priority: int
    waits_on: set[int] = field(default_factory=set)
    asking: bool = False


class Model:
    """Each verb returns whether the rules allow it, and changes nothing if they do not."""

    def __init__(self):
        self.rows = {}
        self.archived = set()
        self.closed = set()

    def unmet(self, id):
        return any(other in self.rows and self.rows[other].lane != "done" for other in self.rows[id].waits_on)

    def held(self, id):
        return self.unmet(id) and self.rows[id].lane not in FINISHED

    def shown(self, id):
        return "blocked" if self.held(id) else self.rows[id].lane

    def listed(self):
        return [id for id, row in self.rows.items() if row.tab not in self.archived]

    def place(self, id):
        return RANKED.index(self.shown(id)), self.rows[id].priority, id

    def ready(self, tab):
        rows = {id: self.rows[id] for id in self.listed() if not self.unmet(id)}
        free = [id for id, row in rows.items() if row.tab in (tab, None) and not row.asking]
        return sorted((id for id in free if rows[id].lane not in (*FINISHED, "backlog")), key=self.place)

    def restated(self, tab, title):
        same = [id for id, row in self.rows.items() if row.title == title and row.lane not in FINISHED]
        return next((id for owner in (tab, None) for id in same if self.rows[id].tab == owner), None)

    def reaches(self, start, goal):
        return start == goal or (start in self.rows and any(self.reaches(n, goal) for n in self.rows[start].waits_on))

    def move(self, id, lane):
        row = self.rows[id]
        row.lane, row.asking = lane, row.asking and lane == "blocked"
        if row.tab in self.closed and lane not in FINISHED:
            row.tab = None
        return True

    def drag(self, id, lane):
        return lane == self.shown(id) or ((not self.held(id) or lane == "dropped") and self.move(id, lane))

    def block(self, id, other):
        if allowed := not self.reaches(other, id):
            self.rows[id].waits_on.add(other)
        return allowed

    def assign(self, tab, id, target):
        row = self.rows[id]
        if allowed := row.tab in (target, tab, None, *self.closed):
            row.tab = target
        return allowed

    def delete(self, tab, ids):
        rest = [row for id, row in self.rows.items() if id not in ids and row.lane not in FINISHED]
        theirs = any(self.rows[id].tab not in (tab, None) and self.rows[id].lane not in FINISHED for id in ids)
        needed = any(self.rows[id].lane != "done" and id in row.waits_on for id in ids for row in rest)
        if allowed := not (theirs or needed):
            self.rows = {id: row for id, row in self.rows.items() if id not in ids}
        return allowed

    def blockers(self, id):
        def state(other):
            if other not in self.rows:
                return "gone"
            if self.rows[other].lane == "done":
                return "met"
            return "parked" if self.rows[other].tab in self.archived else "waiting"

        return {other: state(other) for other in self.rows[id].waits_on}


class Run:
    def __init__(self, seed, board, host):
        self.chance, self.board, self.host, self.model = random.Random(seed), board, host, Model()
        self.workers = [self.new_worker() for _ in range(3)]

    def new_worker(self):
        return Worker(TabFactory(project=self.board.project, host=self.host))

    def present(self):
        return [worker for worker in self.workers if worker.tab.pk not in self.model.archived]

    def step(self):
        self.worker = self.chance.choice(self.present())
        self.tab = self.worker.tab.pk
        if len(listed := self.model.listed()) < 4:
            return self.create(None)
        weights = {"create": 3, "move": 4, "drag": 3, "block": 5, "assign": 3, "ask": 2, "answer": 2, "claim": 2}
        weights |= dict.fromkeys(["unblock", "delete", "human_delete", "archive", "close"], 1)
        return getattr(self, self.chance.choices(list(weights), weights.values())[0])(self.chance.choice(listed))

    def update(self, id, **fields):
        return not self.worker.reply("updateTasks", updates=[{"id": id, **fields}]).is_error

    def create(self, _):
        title, lane, priority = f"T{self.chance.randrange(12)}", self.chance.choice(RANKED), self.chance.randrange(5)
        id = self.worker.add(title, status=lane, priority=priority)
        assert (id if id in self.model.rows else None) == self.model.restated(self.tab, title)
        self.model.rows.setdefault(id, Row(title, lane, None, priority)).tab = self.tab

    def move(self, id):
        lane = self.chance.choice([*RANKED, "todo", "done"])
        assert self.update(id, status=lane) == self.model.move(id, lane)

    def drag(self, id):
        lane = self.chance.choice(RANKED)
        assert (self.board.api.patch(f"tasks/{id}/", {"lane": lane}).status_code == 200) == self.model.drag(id, lane)

    def block(self, id):
        other = self.chance.choice(list(self.model.rows))
        assert self.update(id, block_on=[other]) == self.model.block(id, other)

    def unblock(self, id):
        if edges := sorted(self.model.rows[id].waits_on):
            assert self.update(id, unblock_from=edges[:1])
            self.model.rows[id].waits_on.remove(edges[0])

    def assign(self, id):
        target = self.chance.choice([None, None, *(worker.tab.pk for worker in self.present())])
        assert self.update(id, assign_to=target or "none") == self.model.assign(self.tab, id, target)

    def ask(self, id):
        assert self.update(id, ask={"text": "Which?"}) == self.model.move(id, "blocked")
        row = self.model.rows[id]
        row.asking, row.tab = True, row.tab or self.tab

    def answer(self, _):
        if asking := [id for id in self.model.listed() if self.model.rows[id].asking]:
            self.board.answer(asking[0], text="This")
            self.model.move(asking[0], "active")

    def claim(self, _):
        rows = self.model.rows
        takeable = {("todo", self.tab), ("todo", None), ("active", None)}
        id = next((id for id in self.model.ready(self.tab) if (rows[id].lane, rows[id].tab) in takeable), None)
        assert self.worker.claim() == id
        if id:
            rows[id].lane, rows[id].tab = "active", self.tab

    def delete(self, id):
        ids = [id, self.chance.choice(self.model.listed())]
        assert (not self.worker.reply("deleteTasks", ids=ids).is_error) == self.model.delete(self.tab, ids)

    def human_delete(self, id):
        self.board.delete(id)
        del self.model.rows[id]

    def archive(self, _):
        restoring = bool(self.model.archived)
        tab = self.model.archived.pop() if restoring else self.tab
        self.board.post(f"tabs/{tab}/{'restore' if restoring else 'archive'}/")
        self.model.archived = set() if restoring else {tab}

    def close(self, _):
        self.board.post(f"tabs/{self.tab}/close/")
        self.model.closed.add(self.tab)
        self.workers[self.workers.index(self.worker)] = self.new_worker()
        for id, row in self.model.rows.items():
            self.model.move(id, row.lane)

    def check(self):
        model, worker = self.model, self.chance.choice(self.present())
        expected = [(id, model.shown(id)) for id in sorted(model.listed(), key=model.place)]
        tasks = self.board.get("tasks/")["results"]
        reply = worker.call("listTasks")
        assert [(task["id"], task["lane"]) for task in tasks] == expected
        assert list(zip(ids_in(reply), re.findall(r"^#\d+ ([a-z]+)", reply, re.MULTILINE), strict=True)) == expected
        assert worker.ids(ready=True) == model.ready(worker.tab.pk)
        for task in tasks:
            row = model.rows[task["id"]]
            assert (task["tab"], bool(task["question"]), task["held"]) == (row.tab, row.asking, model.held(task["id"]))
            assert {each["id"]: each["state"] for each in task["blockers"]} == model.blockers(task["id"])


@pytest.mark.parametrize("seed", range(3))
def test_mcp_and_rest_both_agree_with_the_model(clock, board, host, seed):
    run = Run(seed, board, host)
    for _ in range(70):
        run.step()
        run.check()
