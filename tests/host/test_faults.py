"""What kind of failure stopped a turn, by lines that are cut down from the real CLIs' logs."""

import json
import time
from pathlib import Path

import pytest

from maiterm.common.home import Home
from maiterm.host import faults
from maiterm.host.records import Record
from maiterm.host.runtimes.base import Box, Reading
from maiterm.host.tabs import Tab
from maiterm.host.turns import Prompt, Turn

SOON, LATER = 4_000_000_000, 4_000_300_000
WORDS = "You've hit your usage limit"


@pytest.fixture
def after(tmp_path):
    def after(runtime, lines=(), hook=None, screen=""):
        log = tmp_path / "log.jsonl"
        log.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        tab = Tab(
            Home(tmp_path), "key", Record(1, "", runtime, "", ""), turn=Turn(prompt=Prompt(str(log), 0), state_at=1)
        )
        if hook:
            tab.turn.hear(tab.runtime.event(hook, environment={}), at=time.monotonic(), interlock=False)
        faults.notice(tab, Reading(Box.EMPTY, failure=screen))
        return tab

    return after


def claude(code, text):
    return {"hook_event_name": "StopFailure", "error": code, "last_assistant_message": text}


def codex(code, text):
    return {"payload": {"type": "task_complete", "error": {"message": text, "codex_error_info": code}}}


def opencode(**error):
    return {"hook_event_name": "session.error", "properties": {"error": error}}


def test_a_limit_ends_when_the_clis_own_record_says(after):
    quota = {"type": "assistant", "isApiErrorMessage": True, "quotaLimits": {"status": "rejected", "resetsAt": SOON}}
    windows = {
        "primary": {"used_percent": 100, "resets_at": SOON},
        "secondary": {"used_percent": 100, "resets_at": LATER},
    }
    assert faults.current(after("claude", [quota], claude("rate_limit", "resets 2:30am"))).resets_at == SOON
    tab = after("codex", [{"payload": {"rate_limits": windows}}, codex("usage_limit_exceeded", WORDS)])
    assert faults.current(tab).resets_at == LATER
    assert faults.at_its_limit(tab)


def test_esc_at_claude_codes_own_continue_is_the_humans_word(after):
    quota = {"type": "assistant", "isApiErrorMessage": True, "quotaLimits": {"status": "rejected", "resetsAt": SOON}}
    tab = after("claude", [quota], claude("rate_limit", WORDS))
    assert not faults.current(tab).needs_human
    with Path(tab.turn.prompt.log).open("a") as log:
        print(json.dumps({"subtype": "informational", "content": "Automatic continue cancelled · …"}), file=log)
    assert faults.current(tab).needs_human


def test_a_limit_with_no_time_holds_messages_for_an_hour(after):
    tab = after("gemini", [{"type": "error", "content": "[API Error: You have exhausted your daily quota.]"}])
    assert faults.at_its_limit(tab)
    tab.turn.fault_on -= 3600
    assert not faults.at_its_limit(tab)


@pytest.mark.parametrize(
    ("runtime", "lines"),
    [
        ("claude", [{"type": "assistant", "message": {"content": WORDS}}]),
        ("codex", [{"payload": {"type": "task_complete", "last_agent_message": WORDS}}]),
        ("gemini", [{"type": "gemini", "content": f"[API Error: {WORDS}]"}]),
    ],
)
def test_words_that_an_agent_wrote_are_no_fault_even_where_they_look_like_one(after, runtime, lines):
    assert faults.current(after(runtime, lines, screen=WORDS * (runtime != "claude"))) is None


@pytest.mark.parametrize(
    ("runtime", "lines", "hook", "needs_human"),
    [
        ("claude", [], claude("server_error", "API Error: 500"), False),
        ("claude", [], claude("rate_limit", "Rate limit reached for this API key"), False),
        ("claude", [], claude("billing_error", "No funds"), True),
        ("claude", [], claude("invalid_request", "Prompt is too long"), True),
        ("codex", [codex("other", "stream disconnected")], None, False),
        ("codex", [codex("other", "unexpected status 401")], None, True),
        ("codex", [codex("context_window_exceeded", "Out of room")], None, True),
        ("codex", [codex("usage_limit_exceeded", "Quota exceeded.")], None, True),
        ("gemini", [{"type": "error", "content": "[API Error: API key not valid.]"}], None, True),
        ("opencode", [], opencode(name="APIError", data={"message": "No", "statusCode": 500}), False),
        ("opencode", [], opencode(name="APIError", data={"message": "No", "statusCode": 401}), True),
    ],
)
def test_an_error_that_asking_again_cannot_mend_needs_a_human(after, runtime, lines, hook, needs_human):
    fault = faults.current(after(runtime, lines, hook))
    assert (fault.limit, fault.needs_human) == (False, needs_human)
