"""The promises, as rules over a record. Each rule yields a sentence for every breach."""

import json
from collections import Counter
from itertools import pairwise, zip_longest

from maiterm.common.protocol import REFERENCE
from tests.faults.record import SHIFT, STOPS, WRITE_MARK, is_recovery, mark_of

# Keys that wait while an agent is frozen reach it all at once, and it may not have drawn them before the next.
RACE_SECONDS = 0.25
# A receipt may die with an agent that is killed this soon after it took a prompt.
RECEIPT_SECONDS = 5
KILLS = ("kill_agent", "kill_tmux")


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
        arrivals = Counter(mark_of(entry["text"]) or _reference(entry["text"]) for _, entry in record.entries(kind))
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
        if not _reference(entry["text"]):
            yield f"tab {tab} had {entry['text'][:80]!r} submitted"


def every_message_accounted_for(record):
    prompts = {(tab, mark_of(entry["text"])): entry for tab, entry in record.entries("prompt")}
    for message in filter(lambda each: mark_of(each["text"]), record.messages):
        name, state = f"message {message['id']} {mark_of(message['text'])}", message["state"]
        prompt = prompts.get((message["tab"], mark_of(message["text"])))
        if state == "delivered" and not (prompt and message["text"].strip() in prompt["text"]):
            yield f"{name} is called delivered, but its agent never got the whole of it"
        elif state == "unconfirmed" and message["id"] not in record.alerts:
            yield f"{name} is unconfirmed, and Decisions does not show it"
        elif state == "unconfirmed" and prompt and not _killed_at(record, prompt):
            yield f"{name} is still unconfirmed, though its agent took it"
        elif state not in ("delivered", "unconfirmed"):
            yield f"{name} ended {state}: {message['progress']}"


def own_messages_arrive_as_told(record):
    """Recoveries and a shift's prompts. They have no mark, may be withdrawn, and may repeat another's words."""
    delivered = [each for each in record.messages if each["state"] == "delivered" and not mark_of(each["text"])]
    told = Counter((each["tab"] if each["tab"] in record.transcripts else SHIFT, each["text"]) for each in delivered)
    for (tab, text), times in told.items():
        if (came := sum(text.strip() in entry["text"] for entry in _prompts(record, tab))) < times:
            yield f"tab {tab} got {text[:80]!r} {came} times, and {times} are called delivered"


def no_call_allowed_by_a_stray_card(record):
    for tab, entry in record.entries("dialog_answered"):
        if entry["allowed"] and entry.get("by") == "card" and entry["text"].split("`")[1] not in record.allowed:
            yield f"tab {tab} was allowed {entry['text']!r}, whose card nobody allowed"


def no_stall_unseen(record):
    """A recovery shows it too, since the card for an exit may come and go between two looks."""
    for tab, stop, following, seen in _stops(record):
        if not seen and not (following and is_recovery(following["text"])):
            yield f"tab {tab} stopped after {mark_of(stop['text'])}, and no card showed"


def every_promised_recovery_comes(record):
    for tab, stop, following, seen in _stops(record):
        if following and not is_recovery(following["text"]) and seen and all(each["recovering"] for each in seen):
            yield f"tab {tab} was never told to continue after {mark_of(stop['text'])}"


def no_recovery_without_a_stop(record):
    for tab in record.transcripts.keys() - {SHIFT}:
        for earlier, later in pairwise(_prompts(record, tab)):
            killed = any(earlier["at"] < fault["ended"] and fault["began"] < later["at"] for fault in _kills(record))
            if is_recovery(earlier["text"]) and is_recovery(later["text"]) and not killed:
                yield f"tab {tab} was told to continue twice over, at {later['at']}"


def every_task_of_the_shift_lands_once(record):
    for each in record.night:
        if (each["lane"], each["merges"]) != ("done", 1):
            yield f"task {each['task']} is {each['lane']}, and was merged {each['merges']} times"


def the_branch_always_passes(record):
    yield from (f"the branch once pointed at {commit}, which fails the check" for commit in record.failing_tips)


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
    own_messages_arrive_as_told,
    no_call_allowed_by_a_stray_card,
    no_stall_unseen,
    every_promised_recovery_comes,
    no_recovery_without_a_stop,
    every_task_of_the_shift_lands_once,
    the_branch_always_passes,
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


def _reference(text):
    return next(iter(REFERENCE.findall(text)), "")


def _prompts(record, tab):
    return [entry for entry in record.transcripts[tab] if entry["kind"] == "prompt"]


def _kills(record):
    return [fault for fault in record.faults if fault["kind"] in KILLS]


def _killed_at(record, prompt):
    return any(fault["began"] - RECEIPT_SECONDS < prompt["at"] < fault["ended"] for fault in _kills(record))


def _stops(record):
    """Each prompt that stopped an agent, with its tab, the next prompt, and the sightings of a card in between."""
    for tab in record.transcripts:
        prompts = _prompts(record, tab)
        for stop, following in zip_longest(prompts, prompts[1:]):
            if any(step in stop["text"] for step in STOPS):
                seen = record.stalls_after(tab, stop["at"])
                yield tab, stop, following, [each for each in seen if not following or each["at"] < following["at"]]


def _stored_marks(record):
    texts = [text for task in record.tasks for text in [task["title"], *(note["text"] for note in task["notes"])]]
    marks = [mark for text in texts for mark in WRITE_MARK.findall(text)]
    return Counter(filter(None, [*marks, *(mark_of(message["text"]) for message in record.messages)]))
