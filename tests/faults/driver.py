"""The operator's work for one tab: messages of each kind, whose `do:` steps keep the agent writing and asking."""

import itertools
import json
import re
import time
from collections import deque

_numbers = itertools.count(1)
MOST_WAITING = 2
TURN_SECONDS = 15


def message_mark():
    return f"<m{next(_numbers)}>"


def write_mark():
    return f"<w{next(_numbers)}>"


def tool(name, **arguments):
    return f"do:tool {name} {json.dumps(arguments)}"


class Driver:
    def __init__(self, tab, client, follower, random, *, has_a_minute):
        self.tab, self.client, self.follower, self.random = tab, client, follower, random
        self._has_a_minute = has_a_minute
        self._awaited_tasks = deque()

    def run(self, enough):
        if self._has_a_minute():
            self.set_a_timer()
        work = {self.have_it_write: 3, self.race: 4, self.have_it_ask: 2, self.have_it_wait: 2, self.add_a_note: 1}
        work |= {self.say: 2, self.have_it_request: 2}
        while not enough.wait(self.random.uniform(0.1, 0.8)):
            if self.follower.messages("due", "sending", tab=self.tab.id) >= MOST_WAITING:
                continue
            if self.random.random() < 0.05 and self._has_a_minute():
                self.set_a_timer()
            self.random.choices(list(work), list(work.values()))[0]()
            self.answer()
            self.finish_tasks(leave=3)
        self.finish_tasks(leave=0)

    def set_a_timer(self):
        """These come due through beat and a worker."""
        self.follow_up(tool("createFollowUp", prompt=f"{message_mark()} {self.pause()}", in_minutes=1))

    def have_it_write(self):
        self.follow_up(self.pause(), tool("createTasks", tasks=[{"title": write_mark(), "status": "done"}]))

    def have_it_ask(self):
        update = {"id": self.add_task(), "note": write_mark(), "ask": {"text": "Which way?"}}
        self.follow_up(tool("updateTasks", updates=[update]), self.pause())

    def have_it_wait(self):
        """If the agent fails to finish the task, `finish_tasks` does."""
        task = self.add_task()
        self._awaited_tasks.append(task)
        self.follow_up(
            tool("createFollowUp", prompt=f"{message_mark()} {self.pause()}", task_done=task),
            tool("updateTasks", updates=[{"id": task, "status": "done", "note": write_mark()}]),
        )

    def race(self):
        """Do it, sent into a turn that is about to open a dialog."""
        mark = message_mark()
        task = self.add_task(f"{mark} {self.pause()} do:say")
        turn, deadline = self.follow_up("do:slow 2 do:permission 5"), time.monotonic() + TURN_SECONDS
        while not self.tab.transcript.prompts(turn) and time.monotonic() < deadline:
            time.sleep(0.3)
        time.sleep(self.random.uniform(0, 2))
        reply = self.client.post(f"tasks/{task}/start/")
        if reply and not re.fullmatch(r"No agent was told: .* has exited\.", reply["told"]):
            self.acknowledge(mark, reply)

    def say(self, steps=""):
        mark = message_mark()
        self.acknowledge(mark, self.client.post(f"tabs/{self.tab.id}/say/", text=f"{mark} {steps or self.pause()}"))

    def have_it_request(self):
        """The phone and the human then race to answer."""
        self.say(f"do:request command-{next(_numbers)}")

    def answer(self):
        if self.follower.asking.get(self.tab.id):
            for question in self.client.rows(f"questions/?tab={self.tab.id}"):
                mark = message_mark()
                told = self.client.post(f"questions/{question['id']}/answer/", text=f"{mark} {self.pause()} do:say")
                self.acknowledge(mark, told)

    def add_a_note(self):
        mark = write_mark()
        self.acknowledge(mark, self.client.post(f"tasks/{self.add_task()}/notes/", text=mark))

    def finish_tasks(self, *, leave):
        while len(self._awaited_tasks) > leave:
            self.client.request("PATCH", f"tasks/{self._awaited_tasks.popleft()}/", {"lane": "done"})

    def add_task(self, words=""):
        mark = write_mark()
        task = self.client.post(f"projects/{self.tab.project}/tasks/", title=f"{mark} {words}", tab=self.tab.id)
        self.acknowledge(mark, task)
        return task["id"]

    def follow_up(self, *steps):
        mark, path = message_mark(), f"tabs/{self.tab.id}/follow-ups/"
        body = {"prompt": "\n".join([mark, *steps]), "in_minutes": 60}
        if made := self.client.request("POST", path, body, may_refuse=["too_many"]):
            self.acknowledge(mark, self.client.post(f"follow-ups/{made['id']}/send/"))
        return mark

    def pause(self):
        """A stretch of the turn in which an urgent message may arrive. Some end in a dialog, at a random moment."""
        return self.random.choice(["do:permission 4", "do:slow 1 do:permission 2", "do:slow 3", "do:say Done."])

    def acknowledge(self, mark, reply):
        if reply:
            self.client.record.acknowledged.append(mark)
