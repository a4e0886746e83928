"""All that a run saw from outside. The checker reads nothing else."""

import re
from dataclasses import dataclass, field

# Every write carries a mark of its own, which is how it is found again. A message's mark is the first in its text.
MESSAGE_MARK = re.compile(r"<m\d+>")
WRITE_MARK = re.compile(r"<w\d+>")


def mark_of(text):
    found = MESSAGE_MARK.search(text)
    return found[0] if found else ""


@dataclass
class Record:
    # What clients were told
    acknowledged: list[str] = field(default_factory=list)  # marks of the operator's writes; agents' are in transcripts
    surprises: list[str] = field(default_factory=list)  # replies that were neither a success nor a request to retry
    cursors: dict[str, list[int]] = field(default_factory=dict)  # by subscriber, as they came
    replicas: dict[str, dict] = field(default_factory=dict)  # by subscriber: {"task 7": [its fields]}
    # What reached the agents
    transcripts: dict[int, list[dict]] = field(default_factory=dict)  # by tab
    # Fetched afresh at the end
    tasks: list[dict] = field(default_factory=list)
    messages: list[dict] = field(default_factory=list)
    alerts: list[int] = field(default_factory=list)  # the messages that Decisions shows
    fresh: dict[str, dict] = field(default_factory=dict)  # by subscriber: what its replica should be
    # The run itself
    faults: list[dict] = field(default_factory=list)  # kind, began, ended
    frozen: list[list[float]] = field(default_factory=list)  # from and until when the agents were stopped
    left_behind: list[str] = field(default_factory=list)

    def entries(self, *kinds):
        return [
            (tab, entry) for tab, entries in self.transcripts.items() for entry in entries if entry["kind"] in kinds
        ]
