"""False alarms in an hour of ordinary work by 20 demo agents and their scripted humans."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks.figures import show
from tests.support.installation import Installation

TABS = 20
PATIENCE = 60  # seconds: a tenth of the default, so that ordinary pauses outlast it
LIMIT_MESSAGE = "You've hit your 5-hour limit · resets 2:30am. Usage limit reached. API error: 500"
_RAISED = """
from maiterm.core.models import Change
import json
print(json.dumps([change.data for change in Change.objects.filter(kind="stall", action="raised")]))
"""


def run(folder, options):
    with Installation(folder) as installation:
        installation.patch("preferences/", stall_minutes=PATIENCE / 60)
        desks = [Desk(installation.demo(name=f"agent-{seed}"), random.Random(seed)) for seed in range(TABS)]
        until = time.monotonic() + options.stall_minutes * 60
        with ThreadPoolExecutor(TABS) as threads:
            working = [threads.submit(desk.work, until) for desk in desks]
            time.sleep((until - time.monotonic()) / 2)
            installation.kill_host()
            done = sum((each.result() for each in working), Counter())
        raised = json.loads(installation.django(_RAISED))
        show("work done", ", ".join(f"{count} × {name}" for name, count in sorted(done.items())))
        show("false alarms", f"{len(raised)} {raised or ''}", target="none", met=not raised)
        _real_stalls(installation, desks)


def _real_stalls(installation, desks):
    """Shows that the quiet was not for want of looking."""
    cases = {"error": ("fail", 0), "usage_limit": ("limit 600", 0), "dialog": ("picker", 0), "exited": ("crash", 0)}
    cases |= {"idle": ("say Shall I go on?", PATIENCE), "silent": ("hang", 3 * PATIENCE)}
    installation.patch("preferences/", keep_going=False)
    for desk, (cause, (step, allowed)) in zip(desks, cases.items(), strict=False):
        desk.take_task()
        desk.tab.prompt(f"do:{step}")
        began = time.monotonic()
        desk.wait_for(lambda desk=desk, cause=cause: (desk.tab.row()["stall"] or {}).get("cause") == cause, pause=0.25)
        late = time.monotonic() - began - allowed
        show(f"a real stall, {cause}: shown after", f"{late:.1f} s", target="under 10 s", met=late < 10)


class Desk:
    def __init__(self, tab, chance):
        self.tab, self.chance, self.api = tab, chance, tab.installation

    def work(self, until):
        done = Counter()
        habits = [self.long_turn, self.permission, self.question, self.follow_up, self.escape, self.chat, self.quote]
        time.sleep(self.chance.uniform(0, PATIENCE))
        while time.monotonic() < until:
            task = self.take_task()
            for habit in self.chance.sample(habits, 2):
                habit(task)
                done[habit.__name__.replace("_", " ")] += 1
            self.tab.mcp("updateTasks", updates=[{"id": task, "status": "done"}])
            time.sleep(self.chance.uniform(0, 2 * PATIENCE))  # idle, with no work
        return done

    def take_task(self):
        title = f"Job {self.tab.id}.{self.chance.randrange(10**9)}"
        reply = self.tab.mcp("createTasks", tasks=[{"title": title, "status": "active"}])
        return int(reply.partition("#")[2].split()[0])

    def long_turn(self, task):
        """Each step is silent for longer than an agent may be idle, and together they outlast the silent limit."""
        with self.turn():
            self.tab.prompt(f"do:slow {2 * PATIENCE} do:say Halfway through {task} do:slow {1.5 * PATIENCE}")

    def permission(self, task):
        """One with a card. Any other dialog that is left for this long is a stall."""
        with self.turn():
            before = len(self.tab.transcript.entries("dialog"))
            self.tab.prompt("do:slow 5 do:request make do:slow 5")
            self.wait_for(lambda: len(self.tab.transcript.entries("dialog")) > before)
            until = time.monotonic() + self.chance.uniform(0, 20)
            time.sleep(1)
            self.wait_for(lambda: time.monotonic() > until or not self.has_a_card())  # a card dies with its host
            self.tab.keys(self.chance.choice("yn"))

    def has_a_card(self):
        return any(row["kind"] == "permission" for row in self.api.rows(f"decisions/?tab={self.tab.id}"))

    def question(self, task):
        self.tab.mcp("updateTasks", updates=[{"id": task, "ask": {"text": "CSV or JSON?"}}])
        time.sleep(self.chance.uniform(1, 2) * PATIENCE)
        with self.turn():
            self.api.post(f"questions/{self.api.get(f'tasks/{task}/')['question']['id']}/answer/", text="CSV")

    def follow_up(self, task):
        with self.turn():
            self.tab.mcp("createFollowUp", prompt="Look at CI", in_minutes=1.5 * PATIENCE / 60)

    def escape(self, task):
        with self.turn():
            self.tab.prompt("do:hang")
            time.sleep(self.chance.uniform(10, 40))
            self.tab.keys("Escape")

    def chat(self, task):
        for _ in range(3):
            time.sleep(self.chance.uniform(0, PATIENCE / 2))
            with self.turn():
                self.api.post(f"tabs/{self.tab.id}/say/", text="do:slow 3")

    def quote(self, task):
        with self.turn():
            self.tab.prompt(f"do:say {LIMIT_MESSAGE}")
        time.sleep(PATIENCE / 3)

    @contextmanager
    def turn(self):
        before = len(self.tab.transcript.entries("turn_over"))
        yield
        self.wait_for(lambda: len(self.tab.transcript.entries("turn_over")) > before)

    def wait_for(self, condition, pause=1):
        deadline = time.monotonic() + 10 * PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.tab.screen()
            time.sleep(pause)
