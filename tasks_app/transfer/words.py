"""Other boards' words for lanes and priorities."""

import re
from functools import lru_cache

from maiterm.common.errors import Invalid
from maiterm.common.text import match_key
from tasks_app import lanes

# Beside the words that the tools take from agents.
_LANES = {
    "backlog": "pinned, draft, drafts, icebox, someday, later, ideas",
    "todo": "ready, planned, next, up next, reopened",
    "active": "hooked, in development",
    "blocked": "on hold, stuck",
    "review": "code review, needs review, under review",
    "done": "resolved, fixed, shipped",
    "dropped": "won't do, won't fix, abandoned, rejected, duplicate, not planned",
}
# These mean a lane only as a status. As a heading or a section, "Testing" is more likely a part of the work.
_STATUSES = {
    "backlog": "triage, idea, postponed",
    "todo": "selected for development, ready for development, unstarted, to be done",
    "active": "ongoing, working on it",
    "review": "testing, in testing, in test, qa, in qa, ready for review, ready for qa, in code review",
    "done": "implemented, released, merged",
    "dropped": "declined, obsolete, superseded, invalid, cannot reproduce, not a bug, works as designed, not a problem",
}
_PRIORITIES = (
    "highest, critical, urgent, blocker",
    "high, major",
    "medium, normal",
    "low, minor",
    "lowest, trivial",
)
_NUMBERED_PRIORITY = re.compile(r"p?0?([0-4])(?:[.,]0+)?")
_POINT_ZERO = re.compile(r"(?<=\d)\.0+$")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_NO_VALUE = {"-", "–", "—", "n/a", "#n/a", "na", "none", "null", "nan", "no priority"}


@lru_cache(maxsize=4096)
def fold(word: str) -> str:
    """`In Progress`, `in_progress` and `inProgress` are one word."""
    return _NOT_A_LETTER.sub("", match_key(word))


_LANE_OF = {fold(word): lane for lane, words in _LANES.items() for word in words.split(",")}
_STATUS_OF = {fold(word): lane for lane, words in _STATUSES.items() for word in words.split(",")}
_PRIORITY_OF = {fold(word): priority for priority, words in enumerate(_PRIORITIES) for word in words.split(",")}


def lane_named(word: str) -> str | None:
    try:
        return _LANE_OF.get(fold(word)) or lanes.lane_named(fold(word))
    except Invalid:
        return None


def status_named(word: str) -> str | None:
    return lane_named(word) or _STATUS_OF.get(fold(word))


def priority_named(word: str) -> int | None:
    numbered = _NUMBERED_PRIORITY.fullmatch(match_key(word))
    return int(numbered[1]) if numbered else _PRIORITY_OF.get(fold(word))


def plain_id(text: str) -> str:
    """Spreadsheets and data frames write 12 as 12.0."""
    return _POINT_ZERO.sub("", text)


def means_nothing(word: str) -> bool:
    """Whether this is what people and programs put in a cell that has no value."""
    return not word or word.lower() in _NO_VALUE
