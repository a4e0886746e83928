"""Agents that nobody sits in front of: those that keep stalling, and those of a shift."""

import itertools
import time
from collections import Counter

from tests.faults.driver import message_mark
from tests.faults.record import STOPS, is_recovery
from tests.support.night import Shift

# Longer than the wait after a limit and the longest freeze together.
RECOVERY_SECONDS = 300
# A message that the phone has just submitted is out of the box, and for a moment not yet at the agent.
LOOKS_UNTIL_LOST = 10
CHECK = "! grep -rq ROTTEN --include=*.txt ."
_HAND_IN = 'tool updateTasks {"updates": [{"id": $id, "status": "review"}]}'
_PLAY = rf"""
[on Start on task #(?P<id>\d+) now: Put (?P<text>\w+)]
write $id.txt $text
slow 20
{_HAND_IN}
[on #(?P<id>\d+)]
write $id.txt sound
{_HAND_IN}
"""


class Staller:
    """Stops one agent in each way in turn, and says no more to it while maiterm promises to recover it."""

    def __init__(self, tab, client, first):
        self.tab, self.client = tab, client
        self._stops = itertools.islice(itertools.cycle(STOPS), first, None)

    def run(self, enough):
        task = self.client.post(f"projects/{self.tab.project}/tasks/", title="Go on", tab=self.tab.id, lane="active")
        while not enough.is_set():
            mark = message_mark()
            said = self.client.post(f"tabs/{self.tab.id}/say/", text=f"{mark} do:slow 2 {next(self._stops)}")
            self.client.record.acknowledged.append(mark)
            self._wait(mark, said["message"]["id"], enough)
        self.client.request("PATCH", f"tasks/{task['id']}/", {"lane": "done"})

    def _wait(self, mark, message, enough):
        """The time runs from the stop. Faults can hold the message for minutes, and the next would cut in."""
        deadline, missing = time.monotonic() + RECOVERY_SECONDS, 0
        while time.monotonic() < deadline:
            time.sleep(1)
            prompts = self.tab.transcript.entries("prompt")
            stop = next((each for each in prompts if mark in each["text"]), None)
            if not stop:
                if not enough.is_set():
                    deadline = time.monotonic() + RECOVERY_SECONDS
                row = self.client.get(f"messages/{message}/")
                missing = missing + 1 if row["state"] == "unconfirmed" and not row["in_box"] else 0
                if missing == LOOKS_UNTIL_LOST:
                    return
                continue
            seen = self.client.record.stalls_after(self.tab.id, stop["at"])
            if is_recovery(prompts[-1]["text"]) or (seen and (enough.is_set() or not seen[-1]["recovering"])):
                return


class NightShift:
    """Two agents work through two chains. Every fifth task fails the check at first."""

    def __init__(self, machine, client, project, count):
        self.client, self.tasks, self.transcript = client, [], machine.new_transcript()
        for number in range(count):
            fields = {"title": f"Put {'sound' if number % 5 else 'ROTTEN'} in crate {number}", "workstream": "Night"}
            self.tasks.append(client.post(f"projects/{project}/tasks/", block_on=self.tasks[-2:-1], **fields)["id"])
        (play := machine.root / "night.play").write_text(_PLAY)
        agent = ["--", "--play", play, "--transcript", self.transcript.path]
        self.shift = Shift(machine, "demo", "--workstream", "Night", "--agents", 2, "--check", CHECK, *agent)

    def landed(self):
        return sum(self.client.get(f"tasks/{task}/")["lane"] == "done" for task in self.tasks)

    def outcome(self):
        merges = Counter(self.shift.merges())
        rows = [self.client.get(f"tasks/{task}/") for task in self.tasks]
        return [{"task": row["id"], "lane": row["lane"], "merges": merges[row["title"]]} for row in rows]
