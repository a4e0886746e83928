"""Each cause of a stall with each real CLI, against the mock model: how soon it shows, and what comes of it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time

from benchmarks.figures import show
from tests.support.agents.clis import CLIS
from tests.support.agents.mock_model import MockModel
from tests.support.agents.real_agent import RealAgent
from tests.support.installation import Installation
from tests.support.stalls import FROM_MAITERM, card, cards, give_work, press, start_on_a_plan

PATIENCE, LIMIT = 12, 70  # seconds
_QUIET = "python3 -c 'import time; time.sleep(100)'"
_LONG_CALLS = {
    "claude": ("Bash", {"command": _QUIET}),
    "codex": ("exec_command", {"cmd": _QUIET, "yield_time_ms": 100_000}),
    "gemini": ("run_shell_command", {"command": _QUIET}),
    "opencode": ("bash", {"command": _QUIET, "description": "A long call"}),
}


def run(folder, options):
    subprocess.run([sys.executable, "-m", "tests.support.agents.offline", sys.executable, "-m", __name__], check=True)


class Trial:
    def __init__(self, real):
        self.real, self.tab, self.name = real, real.tab, real.cli.name

    def error(self):
        self.real.submit("do:fail")
        self.shows("error", self.asked("do:fail"))
        self.continued(1)

    def idle(self):
        self.tab.installation.patch("preferences/", stall_minutes=PATIENCE / 60)
        self.real.say("Say when you are done")
        assert "MOCK-REPLY" in self.shows("idle", time.time() + PATIENCE)["stall"]["detail"]

    def silent(self):
        """A card that came before its time would be a false alarm, and shows as a negative figure."""
        tool, arguments = _LONG_CALLS[self.name]
        patience = 6 if self.name == "codex" else PATIENCE  # it waits 30 s at most for a command
        self.tab.installation.patch("preferences/", stall_minutes=patience / 60)
        self.real.submit(f"do:tool {tool} {json.dumps(arguments)}")
        began = self.asked("do:tool")
        if self.name != "codex":  # whose sandbox needs no permission for it
            self.tab.wait_until("dialog")
            time.sleep(2)
            self.real.press("Enter")
            began = time.time()
        self.shows("silent", began + 3 * patience)
        press(self.tab, "silent", "interrupt")
        self.tab.installation.patch("preferences/", stall_minutes=10)
        self.tab.wait_for(lambda: not cards(self.tab), "the card to go")

    def dialog(self):
        self.real.submit("/models" if self.name == "opencode" else "/model")
        self.shows("dialog", time.time())
        press(self.tab, "dialog", "key_escape")
        self.tab.wait_for(lambda: not cards(self.tab), "the card to go")

    def exited(self):
        before, began = self.continues(), time.time()
        os.killpg(self.tab.agent_pid(), signal.SIGTERM)  # as at a shutdown, and easier to take for a quit than SIGKILL
        self.shows("exited", began)
        self.continued(before + 1)

    def usage_limit(self):
        before = self.continues()
        self.real.submit(f"do:limit {LIMIT}")
        found = self.shows("usage_limit", self.asked("do:limit"))
        if not found["stall"]["recovering"]:
            show(f"{self.name}: then", found["text"])
            return
        asked = len(self.real.model.requests)
        self.tab.wait_for(lambda: len(self.real.model.requests) > asked, "the work to go on", LIMIT + 180)
        after = time.time() - max(self.real.model.resets_at.values())
        self.tab.wait_for(lambda: not (cards(self.tab) or self.follow_ups()), "the card and the follow-up to go")
        who = "told by maiterm" if self.continues() > before else "by itself"
        show(f"{self.name}: went on, {who}", f"{after:.0f} s after the reset", target="not before", met=after >= -1)

    def asked(self, words):
        """When the model has been sent these words."""
        requests = self.real.model.requests
        self.tab.wait_for(lambda: requests and words in requests[-1].prompts[-1], "the request")
        return time.time()

    def shows(self, cause, due_at):
        found = card(self.tab, cause, 120)
        late = time.time() - due_at
        show(f"{self.name}: {cause} shown after", f"{late:.1f} s", target="0 to 10 s", met=-2 < late < 10)
        assert len(cards(self.tab)) <= 1
        return found

    def continues(self):
        return sum(FROM_MAITERM in each for each in self.real.typed_messages())

    def follow_ups(self):
        return self.tab.installation.rows(f"tabs/{self.tab.id}/follow-ups/")

    def continued(self, count):
        self.tab.wait_for(lambda: self.continues() >= count, "the continue", 240)
        self.real.finish_turn(FROM_MAITERM, since=len(self.real.model.requests) - 1)
        self.tab.wait_for(lambda: not (cards(self.tab) or self.follow_ups()), "the card and the follow-up to go")
        times = self.continues() - count + 1
        show(f"{self.name}: told to continue, and replied", f"{times} time", target="once", met=times == 1)


def _try_each(names):
    for name in names:
        with tempfile.TemporaryDirectory() as folder, Installation(folder) as maiterm, MockModel() as model:
            trial = Trial(start_on_a_plan(RealAgent.set_up(maiterm, name, model)))
            give_work(trial.tab)
            for step in (trial.error, trial.idle, trial.silent, trial.dialog, trial.exited, trial.usage_limit):
                step()


if __name__ == "__main__":
    _try_each(sys.argv[1:] or CLIS)
