"""A human at a tab: a terminal with `maiterm attach` in it, a keyboard and a mouse."""

import time

from maiterm.cli.panel.cards import SETTLE_SECONDS
from tests.support.installation import wait_for


class Seat:
    def __init__(self, tab, *, size=(140, 40)):
        self.tab = tab
        self.terminal = tab.installation.terminal(size=size)
        self.terminal.enter(f"maiterm attach {tab.id}")
        self.wait_for(lambda: "tasks" in self.status(), "the status line")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.terminal.close()
        self.tab.do("close")

    def screen(self):
        return self.terminal.tmux("capture-pane", "-p")

    def status(self, *flags):
        return self.terminal.tmux("capture-pane", "-p", *flags).rstrip("\n").rpartition("\n")[2]

    def of_panel(self, column):
        """A tmux format's value for the panel's pane; empty while there is none."""
        only = ["-f", "#{@maiterm_panel}", "-F", column]
        return self.tab.installation.tmux("list-panes", "-t", self.tab.current_pane(), *only).strip()

    def panel(self):
        """What the panel shows, with each run of white space as one space, so that wrapping does not matter."""
        pane = self.of_panel("#{pane_id}")
        return (
            " ".join(self.tab.installation.tmux("capture-pane", "-p", "-t", pane, check=False).split()) if pane else ""
        )

    def keys(self, *keys):
        self.terminal.keys(*keys)

    def type(self, text):
        self.keys("-l", "--", text)

    def open_panel(self):
        self.keys("F5")
        self.sees("? Keys")

    def sees(self, text):
        self.wait_for(lambda: text in self.panel(), f"{text!r} in the panel")

    def no_longer_sees(self, text):
        self.wait_for(lambda: text not in self.panel(), f"{text!r} to leave the panel")

    def sees_in_status(self, text):
        self.wait_for(lambda: text in self.status(), f"{text!r} in the status line")

    def click(self, text, *, button=0):
        self.wait_for(lambda: self._click_if_there(text, button), f"{text!r} to click on")

    def click_until_gone(self, text):
        """As a person does with a card, which ignores a click that comes too soon after it has moved."""
        last_try = 0.0

        def gone():
            nonlocal last_try
            if time.monotonic() - last_try > 3 * SETTLE_SECONDS:
                last_try = time.monotonic()
                self._click_if_there(text, 0)
            return text not in self.screen()

        self.wait_for(gone, f"a click on {text!r} to count")

    def _click_if_there(self, text, button):
        """In the status line or the panel, on the last line that has it."""
        lines, edge = self.screen().removesuffix("\n").split("\n"), int(self.of_panel("#{pane_left}") or 10_000)
        for y, line in reversed(list(enumerate(lines, 1))):
            if x := line.rfind(text, 0 if y == len(lines) else edge) + 1:
                self.type(f"\x1b[<{button};{x};{y}M\x1b[<{button};{x};{y}m")
                return True
        return False

    def wait_for(self, condition, what="the condition"):
        return wait_for(condition, what, explain=lambda: f"{self.screen()}\n{self.tab.installation.logs()}")
