"""The seven lanes, and the groups of them that rules speak of."""

import re

from django.db import models

from maiterm.common.errors import Invalid
from maiterm.common.text import shorten


class Lane(models.TextChoices):
    """In the board's order."""

    BACKLOG = "backlog", "Backlog"
    TODO = "todo", "To-do"
    ACTIVE = "active", "Active"
    BLOCKED = "blocked", "Blocked"
    REVIEW = "review", "Review"
    DONE = "done", "Done"
    DROPPED = "dropped", "Dropped"


IN_FLIGHT = ("active", "blocked", "review", "todo")
UNFINISHED = (*IN_FLIGHT, "backlog")
FINISHED = ("done", "dropped")
RANKED = (*UNFINISHED, *FINISHED)  # the order of a list, so that a cut loses what matters least
FLOW = ("backlog", "todo", "active", "blocked", "review", "done")  # what the steppers walk
STARTING = ("todo", "active", "backlog")  # where a human may add a task
LABELS: dict[str, str] = dict(Lane.choices)

PRIORITIES = range(5)
USUAL_PRIORITY = 2  # where a task with none sorts

_PRIORITY_SPAN = 10**11  # more seconds than any date has since 1970
_LANE_SPAN = 10 * _PRIORITY_SPAN

_SYNONYMS = {
    "backlog": "parked deferred",
    "todo": "pending open new notstarted",
    "active": "inprogress doing started wip",
    "blocked": "waiting",
    "review": "inreview",
    "done": "completed complete finished closed",
    "dropped": "cancelled canceled retracted",
}
_BY_WORD = {word: lane for lane, words in _SYNONYMS.items() for word in (lane, *words.split())}


def lane_named(word: str) -> str:
    if lane := _BY_WORD.get(re.sub(r"[\s_-]", "", word.lower())):
        return lane
    raise Invalid("invalid", f"status “{shorten(word, 40)}” is not a lane. Use one of: {', '.join(Lane.values)}.")


def step_from(lane: str, *, forward: bool) -> str | None:
    """The next lane of the flow. No step reaches Dropped, and a step back from it returns to To-do."""
    if lane == Lane.DROPPED:
        return None if forward else Lane.TODO.value
    index = FLOW.index(lane) + (1 if forward else -1)
    return FLOW[index] if 0 <= index < len(FLOW) else None


def rank_of(lane: str, priority: int | None, moved_at: float) -> int:
    """One sortable number: the lane, then the priority, then for finished work the latest first."""
    recency = _PRIORITY_SPAN - 1 - max(0, int(moved_at)) if lane in FINISHED else 0
    return ranks(lane)[0] + (USUAL_PRIORITY if priority is None else priority) * _PRIORITY_SPAN + recency


def ranks(first: str, last: str = "") -> tuple[int, int]:
    """The lowest and highest rank of a lane, or of a run of lanes."""
    return RANKED.index(first) * _LANE_SPAN, (RANKED.index(last or first) + 1) * _LANE_SPAN - 1
