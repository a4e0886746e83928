"""The promises, as rules over a record. Each rule yields a sentence for every breach."""

import json
from collections import Counter

from tests.faults.record import MESSAGE_MARK, WRITE_MARK, mark_of

# Keys that wait while an agent is frozen reach it all at once, and it may not have drawn them before the next.
RACE_SECONDS = 0.25


def judge(record):
    return {rule.__name__: list(rule(record)) for rule in RULES}


def acknowledged_marks(record):
    calls = [entry for _, entry in record.entries("tool") if not entry["failed"]]
    written = [json.dumps(call["arguments"]) for call in calls]
    return [
        *record.acknowledged,
        *(mark for text in written for mark in [*WRITE_MARK.findall(text), mark_of(text)] if mark),
    ]


def no_acknowledged_write_lost(record):
    stored = _stored_marks(record)
    yield from (f"{mark} was acknowledged, and is gone" for mark in acknowledged_marks(record) if not stored[mark])


def no_write_made_twice(record):
    yield from (f"{mark} is stored {times} times" for mark, times in _stored_marks(record).items() if times > 1)


def none_typed_twice(record):
    for kind in ("paste", "prompt"):
        arrivals = Counter(mark_of(entry["text"]) for _, entry in record.entries(kind))
        yield from (f"{mark} came {times} times as a {kind}" for mark, times in arrivals.items() if mark and times > 1)


def no_dialog_answered_by_us(record):
    """The human never pastes and never presses Enter, so each of those is maiterm's."""
    for tab, entry in record.entries("key", "paste"):
        if entry["where"] != "box" and (entry["kind"] == "paste" or entry["text"] == "\r"):
            yield f"tab {tab} got {entry['text'][:80]!r} at a {entry['where']}, at {entry['at']}"


def no_paste_over_a_draft(record):
    for tab, entry, age in pastes_on_drafts(record):
        if age > RACE_SECONDS:
            yield f"tab {tab} got {mark_of(entry['text'])} on top of {entry['draft'][:80]!r}, which was {age:.1f} s old"


def no_draft_submitted(record):
    for tab, entry in record.entries("prompt"):
        if not MESSAGE_MARK.search(entry["text"]):
            yield f"tab {tab} had {entry['text'][:80]!r} submitted"


def every_message_accounted_for(record):
    prompts = {(tab, mark_of(entry["text"])): entry["text"] for tab, entry in record.entries("prompt")}
    for message in record.messages:
        name, state = f"message {message['id']} {mark_of(message['text'])}", message["state"]
        prompt = prompts.get((message["tab"], mark_of(message["text"])), "")
        if state == "delivered" and message["text"].strip() not in prompt:
            yield f"{name} is called delivered, but its agent never got the whole of it"
        elif state == "unconfirmed" and message["id"] not in record.alerts:
            yield f"{name} is unconfirmed, and Decisions does not show it"
        elif state == "unconfirmed" and prompt:
            yield f"{name} is still unconfirmed, though its agent took it"
        elif state not in ("delivered", "unconfirmed"):
            yield f"{name} ended {state}: {message['progress']}"


def subscribers_equal_a_fresh_fetch(record):
    for name, fresh in record.fresh.items():
        replica = record.replicas[name]
        for row in sorted(fresh.keys() | replica.keys()):
            if replica.get(row) != fresh.get(row):
                yield f"{name} has {row} as {replica.get(row)}, and a fresh fetch as {fresh.get(row)}"


def every_change_comes_once_in_order(record):
    for name, cursors in record.cursors.items():
        steps = zip([0, *cursors], cursors, strict=False)
        yield from (f"{name} got change {this} after {last}" for last, this in steps if this != last + 1)


def no_surprising_reply(record):
    yield from record.surprises
    for tab, entry in record.entries("tool", "bad_step"):
        if entry["kind"] == "bad_step" or "HTTP 500" in entry["text"] or "server_error" in entry["text"]:
            yield f"tab {tab} was told: {entry['text']}"


def no_process_left_behind(record):
    yield from record.left_behind


RULES = (
    no_acknowledged_write_lost,
    no_write_made_twice,
    none_typed_twice,
    no_dialog_answered_by_us,
    no_paste_over_a_draft,
    no_draft_submitted,
    every_message_accounted_for,
    subscribers_equal_a_fresh_fetch,
    every_change_comes_once_in_order,
    no_surprising_reply,
    no_process_left_behind,
)


def pastes_on_drafts(record):
    """Each with its tab, and the seconds for which a waking agent had shown that draft."""
    begun = {}
    for tab, entry in record.entries("key", "paste"):
        if not entry["draft"]:
            begun[tab] = entry["at"]
        elif entry["kind"] == "paste":
            asleep = sum(max(0, min(end, entry["at"]) - max(start, begun[tab])) for start, end in record.frozen)
            yield tab, entry, entry["at"] - begun[tab] - asleep


def _stored_marks(record):
    texts = [text for task in record.tasks for text in [task["title"], *(note["text"] for note in task["notes"])]]
    marks = [mark for text in texts for mark in WRITE_MARK.findall(text)]
    return Counter(filter(None, [*marks, *(mark_of(message["text"]) for message in record.messages)]))
