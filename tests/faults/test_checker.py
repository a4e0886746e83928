"""Each rule passes a sound record, and is the only one to object to its own kind of damage."""

from unittest.mock import AsyncMock

import pytest

from maiterm.host import crew
from tests.faults.checker import RULES, judge
from tests.faults.record import SHIFT, Record

FRAMED = "⟦FOLLOW-UP⟧\n<m1> Weigh the crates\n⟦END mt-000000000001⟧"
RECOVERY = "Continue with task #1: Go on"


def key(text, at, *, where="box", draft="", kind="key"):
    return {"kind": kind, "text": text, "at": at, "where": where, "draft": draft}


def paste(text, at, **facts):
    return key(text, at, kind="paste", **facts)


def prompt(text, at=20):
    return {"kind": "prompt", "text": text, "at": at}


def framed(text, number):
    return prompt(f"{text}\n⟦END mt-{number:012}⟧", at=10 * number)


def allowed(command):
    return {"kind": "dialog_answered", "allowed": True, "by": "card", "text": f"Run `{command}`?"}


def call(arguments, *, failed=False, text=""):
    return {"kind": "tool", "arguments": arguments, "failed": failed, "text": text}


def message(number, state, text):
    return {"id": number, "tab": 1, "state": state, "text": text, "progress": "Held."}


def sound():
    transcript = [
        paste(FRAMED, 1),
        key("\r", 2, draft=FRAMED),
        prompt(FRAMED),
        call({"tasks": [{"title": "<w2>"}]}),
        call({"tasks": [{"title": "<w9>"}]}, failed=True),
        key("y", 3, where="dialog"),
        key("a", 10),
        key("b", 14, draft="a"),
    ]
    return Record(
        acknowledged=["<m1>", "<w1>", "<m2>"],
        transcripts={1: transcript, 2: [allowed("ls"), framed("do:fail", 2), framed(RECOVERY, 3)], SHIFT: []},
        allowed=["ls"],
        stalls=[{"tab": 2, "at": 25, "since": "1970-01-01T00:00:21Z", "cause": "error", "recovering": True}],
        night=[{"task": 1, "lane": "done", "merges": 1}],
        tasks=[{"title": "<w1>", "notes": [{"text": "<w2>"}]}],
        messages=[message(1, "delivered", "<m1> Weigh the crates"), message(2, "unconfirmed", "<m2> Then <m3>")],
        alerts=[2],
        cursors={"page": [1, 2, 3]},
        replicas={"page": {"task 1": [1, "todo"]}},
        fresh={"page": {"task 1": [1, "todo"]}},
    )


def arrives(*entries):
    return lambda record: record.transcripts[1].extend(entries)


def arrives_elsewhere(record):
    record.transcripts[2].append(record.transcripts[1].pop(2))


def follows_the_stop(*entries):
    def damage(record):
        record.transcripts[2][2:] = entries

    return damage


DAMAGE = {
    "no_acknowledged_write_lost": {
        "the operator's task": lambda record: record.tasks[0].update(title=""),
        "an agent's note": lambda record: record.tasks[0].update(notes=[]),
        "a message": lambda record: record.messages.pop(),
        "a follow-up that only another's text names": arrives(call({"prompt": "<m3>"})),
    },
    "no_write_made_twice": {
        "a task": lambda record: record.tasks.append({"title": "<w1>", "notes": []}),
        "a message": lambda record: record.messages.append(record.messages[0] | {"id": 3}),
    },
    "none_typed_twice": {"pasted": arrives(paste(FRAMED, 20)), "submitted": arrives(prompt(FRAMED))},
    "no_dialog_answered_by_us": {
        "Enter": arrives(key("\r", 20, where="dialog")),
        "a paste": arrives(paste("<m2>", 20, where="dialog")),
    },
    "no_paste_over_a_draft": {"aged from its first key": arrives(paste("<m2>", 15, draft="ab"))},
    "no_draft_submitted": {"by Enter": arrives(prompt("ab"))},
    "every_message_accounted_for": {
        "still due": lambda record: record.messages[1].update(state="due"),
        "stuck sending": lambda record: record.messages[1].update(state="sending"),
        "never arrived": lambda record: record.messages[1].update(state="delivered"),
        "cut short": lambda record: record.messages[0].update(text="<m1> Weigh the crates twice"),
        "in another tab": arrives_elsewhere,
        "not in Decisions": lambda record: record.alerts.clear(),
        "receipt lost": arrives(framed("<m2> Then <m3>", 5)),
    },
    "own_messages_arrive_as_told": {
        "a recovery in another tab": lambda record: record.messages.append(message(3, "delivered", RECOVERY)),
        "a shift's prompt": lambda record: record.messages.append(message(3, "delivered", "Start") | {"tab": 9}),
    },
    "no_call_allowed_by_a_stray_card": {"another command": arrives(allowed("rm"))},
    "no_stall_unseen": {"no card": arrives(framed("do:crash", 4))},
    "every_promised_recovery_comes": {"something else came": follows_the_stop(framed("Hello?", 4))},
    "no_recovery_without_a_stop": {"twice": follows_the_stop(framed(RECOVERY, 3), framed(RECOVERY, 4))},
    "every_task_of_the_shift_lands_once": {
        "twice": lambda record: record.night[0].update(merges=2),
        "done, but not merged": lambda record: record.night[0].update(merges=0),
        "left in review": lambda record: record.night[0].update(lane="review"),
    },
    "the_branch_always_passes": {"a failing tip": lambda record: record.failing_tips.append("abc1234")},
    "subscribers_equal_a_fresh_fetch": {
        "stale": lambda record: record.fresh["page"].update({"task 1": [1, "done"]}),
        "missing": lambda record: record.replicas["page"].clear(),
        "extra": lambda record: record.fresh["page"].clear(),
    },
    "every_change_comes_once_in_order": {
        "a gap": lambda record: record.cursors["page"].append(5),
        "a repeat": lambda record: record.cursors["page"].append(3),
        "a late start": lambda record: record.cursors["page"].pop(0),
    },
    "no_surprising_reply": {
        "to the operator": lambda record: record.surprises.append("POST tasks/ got 500"),
        "to an agent": arrives(call({}, failed=True, text="maiterm's tools cannot be reached: HTTP 500")),
    },
    "no_process_left_behind": {"tmux": lambda record: record.left_behind.append("tmux")},
}


def broken(record):
    return [rule for rule, breaches in judge(record).items() if breaches]


def test_a_sound_record_breaks_no_rule():
    assert broken(sound()) == []


@pytest.mark.parametrize("rule", [rule.__name__ for rule in RULES])
def test_each_rule_catches_its_own_damage(rule):
    for name, damage in DAMAGE[rule].items():
        record = sound()
        damage(record)
        assert broken(record) == [rule], name


def test_a_draft_does_not_age_while_its_agent_is_frozen():
    record = sound()
    record.transcripts[1].append(paste("<m2>", 60, draft="ab"))
    record.frozen = [[0, 5], [10.1, 59.9]]
    assert broken(record) == []


async def test_a_job_of_the_host_that_crashes_breaks_a_rule(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(crew, "PAUSE_SECONDS", 0)
    await crew.keep_trying("typing", AsyncMock(side_effect=[KeyError, None]))
    (tmp_path / "host.log").write_text(caplog.text)
    (record := Record()).note_crashes(tmp_path)
    assert [rule for rule, breaches in judge(record).items() if breaches] == ["no_surprising_reply"]
