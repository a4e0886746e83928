"""The tasks that every board is given. The seed is fixed, so each run has the same ones."""

import random
from typing import NamedTuple

_VERBS = ["Fix", "Add", "Test", "Trim", "Move", "Log"]
_PARTS = ["retry queue", "login form", "price cache", "mail relay", "search index", "audit trail"]


class Row(NamedTuple):
    number: int  # from 1
    title: str
    description: str
    lane: str
    waits_on: int | None


def rows(count):
    """60% to-do, 10% active and 30% done. Every fifth waits on an earlier one."""
    chance = random.Random(7)
    made = []
    for number in range(1, count + 1):
        part = chance.choice(_PARTS)
        title = f"{chance.choice(_VERBS)} the {part} path {number:05}"
        lane = chance.choices(["todo", "active", "done"], [6, 1, 3])[0]
        waits_on = None if number % 5 else chance.randrange(1, number)
        made.append(Row(number, title, f"The {part} misbehaves under load. Find out why.", lane, waits_on))
    return made


def free_to_start(rows):
    """The numbers of to-do tasks that wait on nothing, latest first."""
    return [row.number for row in reversed(rows) if row.lane == "todo" and not row.waits_on]
