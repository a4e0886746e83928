"""Driving a shift inside the test's own process, with the test for its host and its agents."""

from django.utils import timezone

from maiterm.core.models import Tab
from maiterm.shifts.jobs import sweep_shifts
from tests.support.follow_ups import Desk
from tests.support.tasks import Board, Worker

SETTINGS = {
    "workstream": "",
    "until": "",
    "max_tasks": None,
    "setup": "",
    "check": "make test",
    "timeout_seconds": 1800,
    "pass_env": [],
    "review": False,
    "new_tasks": False,
    "take_assigned": False,
}
RECIPE = {"key": "k1", "runtime": "demo", "label": "demo", "folder": "/srv/orchard", "checkout": "/srv/orchard"}
SHA = "c" * 40


class Night(Desk):
    def __init__(self, tab, clock):
        super().__init__(tab, clock)
        self.board, self.id = Board(self.api, tab.project), None

    def plan(self, *, agents=2, dry_run=True, **settings):
        place = {"project": self.tab.project_id, "recipe": RECIPE, "base": "a" * 40, "branches": []}
        return self.host.request("shift.open", **place, agents=agents, settings=SETTINGS | settings, dry_run=dry_run)

    def start(self, first_check="ok", **settings):
        self.wait(seconds=1)
        self.id = self.plan(dry_run=False, **settings)["shift"]
        self.wait(seconds=1)
        self.host.request("shift.done", shift=self.id, assignment=None, step=0, outcome=first_check, sha="a" * 40)
        return self.id

    def wait(self, **span):
        super().wait(**span)
        sweep_shifts()

    def jobs(self):
        """What the host is to do now, by task."""
        sweep_shifts()
        rows = [(shift["id"], job) for shift in self.host.section("shifts") for job in shift["jobs"]]
        return {int(job["worktree"].split("-")[1]): job | {"shift": shift} for shift, job in rows}

    def stages(self):
        return {task: job["stage"] for task, job in self.jobs().items()}

    def report(self, job, outcome="ok", **facts):
        job = self.jobs()[job] if isinstance(job, int) else job
        self.host.request(
            "shift.done", **{name: job[name] for name in ("shift", "assignment", "step")}, outcome=outcome, **facts
        )

    def begin(self, task):
        """Its worktree is ready and its agent comes up. Returns that agent, in its first turn, with `prompt`."""
        self.report(task)
        self.restart()
        agent = Worker(Tab.objects.get(pk=self.board[task]["tab"]))
        [agent.prompt] = self.host.deliver()
        self.turn(agent, "busy")
        return agent

    def turn(self, agent, state):
        self.host.request("tab.report", tab=agent.tab.pk, agent=state)

    def halt(self, agent, cause, **facts):
        """Its turn ends, and the host finds that it has stalled."""
        self.turn(agent, "idle")
        now = timezone.now().timestamp()
        self.host.request("tab.halt", tab=agent.tab.pk, cause=cause, key=str(now), since=now, in_turn=True, **facts)

    def finish(self, agent, task, outcome="ok"):
        """The agent says Done and stops, and the host commits."""
        agent.update(task, status="done", note="All in.")
        self.turn(agent, "idle")
        self.report(task, outcome, sha=SHA, commits=int(outcome == "ok"))

    def land(self, task):
        self.finish(self.begin(task), task)
        self.report(task, "merged", sha=SHA, detail="Merged.")

    def shift(self):
        sweep_shifts()
        return self.get(f"shifts/{self.id}/")

    def sections(self):
        found = self.get(f"shifts/{self.id}/report/")["sections"]
        return {section["key"]: {line["task"]: line["words"] for line in section["lines"]} for section in found}

    def kinds(self):
        return [card["kind"] for card in self.decisions()]

    def press(self, row, name, **typed):
        [action] = [each for each in row["actions"] if each["name"] == name]
        return self.post(action["path"], **action["body"], **typed)
