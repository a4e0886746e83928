"""Someone at a terminal that is attached to a tab. They never paste and never press Enter."""

import json
import os
import pty
import select
import subprocess
import termios
import time
from contextlib import suppress

ERASE = "\x15"
LETTERS = "abcdefghijk"  # none of them answers a dialog
# Text that has sat in the box untouched for this long is a message that the host gave up on.
STRANDED_SECONDS = 6
# On a busy machine the phone needs several seconds to see a card and answer it, and each should win some races.
CARD_SECONDS = 14


class Human:
    """They learn what the agent shows from its transcript, which is cheaper than reading the screen."""

    def __init__(self, tab, setup, random):
        self.tab, self.setup, self.random = tab, setup, random
        self._draft, self._dialog, self._client = "", None, None
        self._touched_at = time.monotonic()

    def run(self, enough, over):
        self._keyboard, self._terminal = pty.openpty()
        termios.tcsetwinsize(self._terminal, (40, 120))
        try:
            with self.tab.transcript.path.open("rb") as self._transcript:
                while not over.is_set():
                    self._watch(0.1)
                    self._act(may_draft=not enough.is_set())
        finally:
            self._detach()
            os.close(self._terminal)
            os.close(self._keyboard)

    def _attach(self):
        self._detach()
        termios.tcflush(self._terminal, termios.TCIFLUSH)  # keys that were pressed while tmux was gone
        command = ["tmux", "-u", "-N", "-S", self.tab.tmux_socket, "attach", "-t", self.tab.current_pane() or "none"]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self._terminal)
        self._client = subprocess.Popen(command, env=self.setup.machine.environment, start_new_session=True, **streams)

    def _detach(self):
        if self._client:
            self._client.kill()
            self._client.wait()

    def _act(self, *, may_draft):
        if dialog := self._dialog:
            has_a_card = "`" in dialog["text"]
            until = time.monotonic() + self.random.uniform(0.1, CARD_SECONDS if has_a_card else 1.5)
            while self._dialog is dialog and time.monotonic() < until:
                self._watch(0.1)
            if self._dialog is dialog:
                self._press("n" if has_a_card else "y")
                self._watch(0.3)
        elif self._draft and time.monotonic() - self._touched_at > STRANDED_SECONDS:
            self._press(ERASE)
        elif may_draft and self.random.random() < 1 / 250:
            self._write_a_draft()

    def _write_a_draft(self):
        """Some are left long enough that only the screen, and not the keyboard, tells the host of them."""
        for letter in self.random.choices(LETTERS, k=self.random.randint(1, 6)):
            self._press(letter)
            self._watch(0.1)
        self._watch(self.random.uniform(0, 7))
        self._press(ERASE)

    def _press(self, key):
        while self.setup.asleep:
            self._watch(0.1)
        os.write(self._keyboard, key.encode())
        self._touched_at = time.monotonic()

    def _watch(self, seconds):
        time.sleep(seconds)
        with suppress(OSError):
            while select.select([self._keyboard], [], [], 0)[0] and os.read(self._keyboard, 65536):
                pass
        for line in self._transcript.readlines():
            if line.endswith(b"\n"):
                self._see(json.loads(line))
            else:
                self._transcript.seek(-len(line), os.SEEK_CUR)

    def _see(self, entry):
        if entry["kind"] == "start":
            self._draft = ""
            self._attach()
        if entry["kind"] in ("start", "dialog", "dialog_answered"):
            self._dialog = entry if entry["kind"] == "dialog" else None
        if entry["kind"] in ("key", "paste") and entry["where"] == "box":
            self._touched_at = time.monotonic()
            self._draft = "" if entry["text"] in (ERASE, "\r") else entry["draft"] + entry["text"]
