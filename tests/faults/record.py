"""All that a run saw from outside. The checker reads nothing else."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from maiterm.host import crew

# Every write carries a mark of its own, which is how it is found again. A message's mark is the first in its text.
MESSAGE_MARK = re.compile(r"<m\d+>")
WRITE_MARK = re.compile(r"<w\d+>")


STOPS = ("do:fail", "do:crash", "do:limit 1")
SHIFT = 0  # stands for a tab: the shift's agents share one transcript


def is_recovery(text):
    return "Continue with task #" in text


def mark_of(text):
    """A recovery has none, though the title of the task that it names may."""
    found = MESSAGE_MARK.search(text)
    return found[0] if found and not is_recovery(text) else ""


@dataclass
class Record:
    # What clients were told
    acknowledged: list[str] = field(default_factory=list)  # marks of the operator's writes; agents' are in transcripts
    surprises: list[str] = field(default_factory=list)  # replies that were neither a success nor a request to retry
    cursors: dict[str, list[int]] = field(default_factory=dict)  # by subscriber, as they came
    replicas: dict[str, dict] = field(default_factory=dict)  # by subscriber: {"task 7": [its fields]}
    allowed: list[str] = field(default_factory=list)  # the commands on whose card Allow was pressed
    stalls: list[dict] = field(default_factory=list)  # each sighting of a stall's card
    # What reached the agents
    transcripts: dict[int, list[dict]] = field(default_factory=dict)  # by tab
    # Fetched afresh at the end
    tasks: list[dict] = field(default_factory=list)
    messages: list[dict] = field(default_factory=list)
    alerts: list[int] = field(default_factory=list)  # the messages that Decisions shows
    fresh: dict[str, dict] = field(default_factory=dict)  # by subscriber: what its replica should be
    night: list[dict] = field(default_factory=list)  # the shift's tasks: task, lane, merges
    failing_tips: list[str] = field(default_factory=list)  # commits of the shift's branch that fail its check
    # The run itself
    faults: list[dict] = field(default_factory=list)  # kind, began, ended
    frozen: list[list[float]] = field(default_factory=list)  # from and until when the agents were stopped
    left_behind: list[str] = field(default_factory=list)

    def note_crashes(self, home):
        for log in home.rglob("*.log"):
            self.surprises += [line for line in log.read_text().splitlines() if crew.CRASHED in line]

    def stalls_after(self, tab, at):
        """The sightings of those that began after that moment."""
        mine = [each for each in self.stalls.copy() if each["tab"] == tab]
        return [each for each in mine if datetime.fromisoformat(each["since"]).timestamp() >= at]

    def entries(self, *kinds):
        return [
            (tab, entry) for tab, entries in self.transcripts.items() for entry in entries if entry["kind"] in kinds
        ]
