"""A shift with real processes, seen as its owner sees it: through commands, REST and git."""

import json
import subprocess
import tempfile

from tests.support.installation import Tab, wait_for
from tests.support.repositories import git


def add_task(maiterm, title, detail="", **fields):
    """In the project of the installation's folder."""
    if not (projects := [row["id"] for row in maiterm.rows("projects/") if row["name"] == maiterm.folder.name]):
        maiterm.connect()
        return add_task(maiterm, title, detail, **fields)
    return maiterm.post(f"projects/{projects[0]}/tasks/", title=title, detail=detail, **fields)["id"]


class Shift:
    def __init__(self, maiterm, *arguments, **options):
        done = maiterm.cli("shifts", "start", "--json", *arguments, **options)
        self.maiterm, self.plan, row = maiterm, done.stderr, json.loads(done.stdout)
        self.id, self.branch = row["id"], row["branch"]

    def state(self):
        return self.maiterm.get(f"shifts/{self.id}/")["state"]

    def report(self):
        return self.maiterm.get(f"shifts/{self.id}/report/")

    def fates(self):
        return {line["task"]: section["key"] for section in self.report()["sections"] for line in section["lines"]}

    def tab_of(self, task):
        row = self.maiterm.get(f"tasks/{task}/")
        return row["tab"] and Tab(self.maiterm, row["tab"], row["project"], "", "")

    def press(self, kind, name):
        """A button on a card of that kind, once there is one."""

        def offered():
            cards = [card for card in self.maiterm.rows("decisions/") if card["kind"] == kind]
            return [action for card in cards for action in card["actions"] if action["name"] == name]

        [action] = self.wait_for(offered, f"a {kind} card")
        self.maiterm.post(action["path"], **action["body"])

    def wait_for(self, condition, what, seconds=90):
        return wait_for(condition, what, seconds, lambda: f"{self.report()['text']}\n{self.maiterm.logs()}")

    def wait_for_end(self, seconds=90):
        self.wait_for(lambda: self.state() != "running", "the shift's end", seconds)

    def file(self, name):
        return git(self.maiterm.folder, "show", f"{self.branch}:{name}")

    def merges(self):
        """The titles of the tasks that have landed, oldest first."""
        subjects = git(
            self.maiterm.folder, "log", "--first-parent", "--merges", "--reverse", "--format=%s", self.branch
        )
        return [subject.removeprefix("Merge: ") for subject in subjects.splitlines()]

    def tips(self):
        """Every commit that its branch has pointed at."""
        return git(self.maiterm.folder, "log", "--walk-reflogs", "--format=%H", self.branch).split()

    def failing_tips(self, check):
        with tempfile.TemporaryDirectory() as clone:
            git(self.maiterm.folder, "clone", "--quiet", "--shared", ".", clone)

            def fails(commit):
                git(clone, "checkout", "--quiet", "--detach", commit)
                return subprocess.run(["sh", "-c", check], cwd=clone, capture_output=True).returncode

            return list(filter(fails, self.tips()))
