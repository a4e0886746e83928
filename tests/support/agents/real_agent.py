"""A real agent CLI in a tab, seen from both ends: the keyboard in front of it and the mock model behind it."""

import json
import os
import signal
import time
from dataclasses import dataclass, field, replace

from maiterm.common.protocol import REFERENCE
from maiterm.host.runtimes.base import Box
from maiterm.host.runtimes.registry import find_runtime
from maiterm.host.runtimes.screen import Screen
from tests.support.agents.clis import CLIS, Cli
from tests.support.agents.mock_model import MockModel, reply_text
from tests.support.installation import Installation, Tab

# Some CLIs take a key that comes right after a paste, or after another key, for a part of it.
_HUMAN_PAUSE = 0.5
# opencode has needed most of a minute on a crowded machine.
START_SECONDS = 180


@dataclass
class Setup:
    """A CLI that is configured and not yet started, so that a test can add settings of the user's."""

    maiterm: Installation
    cli: Cli
    model: MockModel
    environment: dict = field(default_factory=dict)

    def start(self, *arguments, **environment):
        arguments, environment = (*self.cli.arguments, *arguments), self.environment | environment
        real = RealAgent(
            self.maiterm.run(self.cli.name, *arguments, name="picker", environment=environment), self.cli, self.model
        )
        real.wait_for_first_start()
        return real


@dataclass
class RealAgent:
    tab: Tab
    cli: Cli
    model: MockModel

    @staticmethod
    def set_up(maiterm, name, model):
        cli = CLIS[name](maiterm.user_home, maiterm.folder, model.url)
        return Setup(maiterm, cli, model, cli.set_up())

    def kill(self):
        os.killpg(self.tab.agent_pid(), signal.SIGKILL)
        self.tab.wait_until("exited")

    def in_tab(self, tab_id):
        return replace(self, tab=replace(self.tab, tab=tab_id))

    @property
    def runtime(self):
        return find_runtime(self.tab.installation.home, self.cli.name)

    def wait_for_first_start(self):
        if self.cli.name == "codex" and "trusted_hash" not in (self.cli.home / ".codex/config.toml").read_text():
            self.tab.wait_for(lambda: "Trust all and continue" in self.tab.screen(), "the hook review", START_SECONDS)
            self.press("Down", "Enter")
        self.wait_for_start()

    def wait_for_start(self, showing=""):
        def started():
            screen = self.look()
            return screen and showing in screen.text and self.runtime.read(screen).box is Box.EMPTY

        self.tab.wait_for(started, "an empty input box", START_SECONDS)
        self.tab.wait_until("idle")

    def look(self):
        if not (pane := self.tab.current_pane()):
            return None
        facts = ["display-message", "-p", "-t", pane, "#{cursor_x} #{cursor_y} #{cursor_flag} #{pane_title}"]
        answer = self.tab.installation.tmux(*facts, ";", "capture-pane", "-p", "-e", "-t", pane)
        first, _, capture = answer.partition("\n")
        x, y, visible, title = first.split(" ", 3)
        return Screen(capture, int(x), int(y), visible == "1", title)

    def press(self, *keys):
        for key in keys:
            time.sleep(_HUMAN_PAUSE)
            self.tab.keys(key)

    def paste(self, text):
        before = self.tab.screen()
        tmux = self.tab.installation.tmux
        tmux("set-buffer", "--", text, ";", "paste-buffer", "-d", "-p", "-t", self.tab.current_pane())
        shown = (text[:12], "[Pasted")
        self.tab.wait_for(
            lambda: any(self.tab.screen().count(each) > before.count(each) for each in shown), "the paste"
        )

    def submit(self, text):
        self.paste(text)
        self.press("Enter")

    def say(self, prompt):
        """Submit a prompt, wait for its turn to end, and return the turn's last request."""
        since = len(self.model.requests)
        self.submit(prompt)
        return self.finish_turn(prompt, since=since, after_tool=prompt.startswith("do:tool"))

    def call(self, tool, **arguments):
        return self.say(f"do:tool {tool} {json.dumps(arguments)}")

    def finish_turn(self, words, *, since=0, after_tool=False):
        def answered():
            for index, request in list(enumerate(self.model.requests))[since:]:
                if words in request.prompts[-1] and request.after_tool == after_tool:
                    return request, reply_text(index)
            return None

        request, reply = self.tab.wait_for(answered, f"the model to be sent {words!r}")
        self.tab.wait_for_screen(reply)
        self.tab.wait_until("idle")
        return request

    def wake(self, prompt):
        """As `say`, but maiterm types it."""
        since = len(self.model.requests)
        self.tab.wait_for_follow_up(self.tab.follow_up(prompt))
        return self.finish_turn(prompt, since=since, after_tool=prompt.startswith("do:tool"))

    def begin_long_turn(self):
        since = len(self.model.requests)
        self.submit("do:hold")
        self.tab.wait_for(lambda: len(self.model.requests) > since and "MOCK-HOLDING" in self.tab.screen(), "a reply")
        self.tab.wait_until("busy")

    def typed_messages(self):
        """What maiterm has typed, as the newest request's conversation has it."""
        prompts = self.model.requests[-1].prompts
        return [prompt for prompt in prompts if prompt.startswith("⟦") and REFERENCE.search(prompt)]

    def model_has_heard(self, words):
        return any(words in prompt for request in self.model.requests for prompt in request.prompts)
