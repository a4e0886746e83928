"""A real agent CLI in a tab, seen from both ends: the keyboard in front of it and the mock model behind it."""

import json
import time
from dataclasses import dataclass, replace

from maiterm.common.protocol import REFERENCE
from tests.support.agents.clis import Cli
from tests.support.agents.mock_model import MockModel, reply_text
from tests.support.installation import Tab

# Some CLIs take a key that comes right after a paste, or after another key, for a part of it.
_HUMAN_PAUSE = 0.5


@dataclass
class RealAgent:
    tab: Tab
    cli: Cli
    model: MockModel

    def in_tab(self, tab_id):
        return replace(self, tab=replace(self.tab, tab=tab_id))

    def wait_until_ready(self):
        if self.cli.name == "codex":
            self.tab.wait_for_screen("Trust all and continue")
            self.press("Down", "Enter")
        self.tab.wait_until("idle")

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
