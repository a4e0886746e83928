"""Clients of the change stream. Each keeps a replica, which must end up equal to what `fetch` gives."""

import json
import threading
import time
from collections import Counter
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect


class Subscriber:
    def __init__(self, client, project):
        self.client, self.project = client, project
        self.replica = {}

    def run(self, over):
        while not over.wait(0.3):
            url = f"ws://127.0.0.1:{self.client.port}/ws/v1/changes/?{self.query()}"
            options = {"additional_headers": self.client.headers, "proxy": None, "ping_interval": None}
            with suppress(OSError, WebSocketException), connect(url, **options) as stream:
                self.opened()
                while not over.is_set():
                    with suppress(TimeoutError):
                        self.changed(json.loads(stream.recv(0.5)))
                    self.idle()

    def opened(self):
        pass

    def idle(self):
        pass


class Follower(Subscriber):
    """Knows tasks and messages from the events alone, and resumes from its cursor."""

    def __init__(self, client, project):
        super().__init__(client, project)
        self.cursors = []
        self.claimed = threading.Event()
        self.asking = {}  # tab: its open questions
        self._messages = Counter()  # by tab, or None for all, and state

    def query(self):
        return f"project={self.project}&since={self.cursors[-1] if self.cursors else 0}"

    def changed(self, event):
        self.cursors.append(event["cursor"])
        for name, fields in _row(event["kind"], event).items():
            if event["kind"] == "message":
                self._count(fields, +1)  # first, so that no other thread finds it in neither state
                self._count(self.replica.get(name), -1)
            self.replica[name] = fields
        if event["action"] == "claimed" and event["kind"] == "message":
            self.claimed.set()
        if event["kind"] == "question":
            questions = self.asking.setdefault(event["tab"], set())
            (questions.add if event["action"] == "asked" else questions.discard)(event["id"])

    def fetch(self):
        rows = [_row(kind, row) for kind in _FIELDS for row in self.client.rows(f"{kind}s/")]
        return {name: fields for row in rows for name, fields in row.items()}

    def messages(self, *states, tab=None):
        return sum(self._messages[tab, state] for state in states)

    def _count(self, message, change):
        if message:
            tab, state, _ = message
            self._messages.update({(tab, state): change, (None, state): change})


class Refetcher(Subscriber):
    """As a page does, it has no cursor: it fetches the tabs when its socket opens, and soon after any change."""

    SOON_SECONDS = 2
    _stale_since = None

    def query(self):
        return f"project={self.project}"

    def opened(self):
        self.changed(None)

    def changed(self, event):
        self._stale_since = self._stale_since or time.monotonic()

    def idle(self):
        if self._stale_since and time.monotonic() - self._stale_since > self.SOON_SECONDS:
            self._stale_since = None
            self.replica = self.fetch()

    def fetch(self):
        return {f"tab {tab['id']}": [tab["agent"], tab["questions"], tab["task"]] for tab in self.client.rows("tabs/")}


_FIELDS = {"task": ("tab", "lane"), "message": ("tab", "state", "hold")}


def _row(kind, facts):
    return {f"{kind} {facts['id']}": [facts[name] for name in _FIELDS[kind]]} if kind in _FIELDS else {}
