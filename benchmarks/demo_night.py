"""How much time a shift adds to its agents' own."""

import json
import random
import re
import time
from datetime import datetime
from itertools import pairwise

from benchmarks.figures import percentile, show, spread
from tests.support.installation import Installation, wait_for
from tests.support.night import Shift, add_task
from tests.support.repositories import repository

AGENTS, SECONDS, CHAINS = 8, 10, 7
PLAY = rf"""
[on Start on task #(?P<id>\d+)]
slow {SECONDS}
write $id.txt done
tool updateTasks {{"updates": [{{"id": $id, "status": "review", "note": "Written."}}]}}
"""


def run(folder, count):
    """In a wide plan a freed task seldom finds a place free, and in a deep one it always does."""
    chance = random.Random(1)

    def wide(earlier):
        recent = earlier[-40:] if len(earlier) >= AGENTS else []
        return chance.sample(recent, min(len(recent), chance.randint(0, 2)))

    def deep(earlier):
        return earlier[-CHAINS:][:1] if len(earlier) >= CHAINS else []

    for shape in (wide, deep):
        print(f"  A {shape.__name__} plan")
        _work(folder / shape.__name__, count, shape)


def _work(folder, count, shape):
    repository(folder / "orchard")
    (play := folder / "night.play").write_text(PLAY)
    with Installation(folder) as maiterm:
        waits, transcript = _plan(maiterm, count, shape), maiterm.new_transcript()
        shift = Shift(
            maiterm,
            "demo",
            "--agents",
            AGENTS,
            "--check",
            "true",
            "--",
            "--play",
            play,
            "--transcript",
            transcript.path,
        )
        wait_for(lambda: _ended(shift), "the shift's end", seconds=count * SECONDS)
        row, landed = maiterm.get(f"shifts/{shift.id}/"), len(shift.merges())
        timelines = dict(json.loads(maiterm.django(_TIMELINES)))
    prompts = {int(re.search(r"task #(\d+)", each["text"])[1]): each["at"] for each in transcript.entries("prompt")}
    show("Tasks that landed", f"{landed} of {count}", target="all", met=landed == count)
    delays = [(prompts[task] - at) * 1000 for task, at in _freed_with_a_place(waits, timelines).items()]
    if delays:
        met = percentile(delays, 95) < 2000
        show("From a merge to the freed task's prompt", spread(delays), target="p95 under 2 s", met=met)
    taken = (datetime.fromisoformat(row["ended_at"]) - datetime.fromisoformat(row["created_at"])).total_seconds()
    path, shared = _longest_chain(waits) * SECONDS, count * SECONDS / AGENTS
    show("Critical path, and total work over agents", f"{path} s, {shared:.0f} s")
    figure = f"{taken:.0f} s, {taken / max(path, shared):.2f} times the larger"
    show("The whole", figure, target="1.25 times", met=taken <= 1.25 * max(path, shared))


_TIMELINES = """
import json
from maiterm.shifts.models import Assignment
print(json.dumps(list(Assignment.objects.values_list("number", "timeline"))))
"""


def _ended(shift):
    """Asked for seldom, since asking takes the cores that are being measured."""
    time.sleep(2)
    return shift.state() != "running"


def _plan(maiterm, count, shape):
    waits = {}
    for number in range(count):
        after = shape(list(waits))
        waits[add_task(maiterm, f"Task {number}", block_on=after)] = after
    return waits


def _freed_with_a_place(waits, timelines):
    """By task, when its last prerequisite landed, if fewer than all places were then held or owed to others."""
    held = {task: (line[0][1], _end_of_work(line)) for task, line in timelines.items()}
    freed = {task: max(timelines[each][-1][1] for each in after) for task, after in waits.items() if after}

    def ahead_of(task):
        return sum(taken < held[task][0] and freed[task] < until for taken, until in held.values())

    return {task: at for task, at in freed.items() if ahead_of(task) < AGENTS}


def _end_of_work(timeline):
    return next(later[1] for earlier, later in reversed(list(pairwise(timeline))) if earlier[0] == "working")


def _longest_chain(waits):
    depth = {}
    for task, after in waits.items():
        depth[task] = 1 + max((depth[each] for each in after), default=0)
    return max(depth.values())
