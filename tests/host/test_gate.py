from dataclasses import replace

import pytest

from maiterm.common.protocol import AgentState, Hold
from maiterm.host import gate
from maiterm.host.runtimes.base import Box, Event, EventKind, Reading
from maiterm.host.runtimes.screen import Screen
from maiterm.host.screens import Look
from maiterm.host.turns import Turn

NOW = 1000.0


def look(box=Box.EMPTY, busy=False, **facts):
    return replace(Look(Screen("", 0, 0, True, ""), Reading(box, busy), quiet_seconds=60), **facts)


def turn(*events, **facts):
    """Each event is a kind, how many seconds ago it came, and whether its hook took the interlock."""
    made = Turn(**{"launched_at": 0, "up": True} | facts)
    for kind, ago, *interlock in events:
        made.hear(Event(kind), at=NOW - ago, interlock=bool(interlock))
    return made


def hold(seen, heard=None, *, mid_turn=False, marked_ago=NOW):
    return gate.hold(seen, heard or turn(), mid_turn=mid_turn, marked_at=NOW - marked_ago, now=NOW)


def test_an_idle_agent_with_an_empty_box_takes_a_message():
    assert hold(look()) is None


@pytest.mark.parametrize("mid_turn", [False, True])
@pytest.mark.parametrize(
    ("seen", "reason"),
    [
        (look(dead=True), Hold.EXITED),
        (look(Box.DIALOG), Hold.DIALOG),
        (look(status=AgentState.DIALOG), Hold.DIALOG),
        (look(Box.DRAFT), Hold.DRAFT),
        (look(Box.UNKNOWN), Hold.UNRECOGNISED),
        (look(copy_mode=True), Hold.COPY_MODE),
        (look(has_keyboard=True, quiet_seconds=1.9), Hold.TYPING),
    ],
)
def test_these_hold_even_an_urgent_message(seen, reason, mid_turn):
    assert hold(seen, mid_turn=mid_turn) is reason


def test_keys_in_another_pane_are_not_typing():
    assert hold(look(has_keyboard=False, quiet_seconds=0)) is None


@pytest.mark.parametrize("box", [Box.STARTING, Box.UNKNOWN])
def test_a_start_that_never_ends_becomes_an_unrecognised_screen(box):
    assert hold(look(box), turn(up=False, launched_at=NOW - 5)) is Hold.STARTING
    assert hold(look(box), turn(up=False, launched_at=NOW - 60)) is Hold.UNRECOGNISED


def test_an_agent_that_is_slow_to_start_is_not_called_idle():
    assert gate.agent_state(look(Box.STARTING), turn(up=False, launched_at=NOW - 60), now=NOW) is AgentState.STARTING


def test_only_an_urgent_message_goes_in_mid_turn():
    assert hold(look(busy=True)) is Hold.BUSY
    assert hold(look(busy=True), mid_turn=True) is None


@pytest.mark.parametrize("seen", [look(busy=False), look(busy=True, status=AgentState.IDLE)])
def test_the_second_source_ends_a_turn_that_no_hook_ended(seen):
    assert hold(seen, turn((EventKind.PROMPT, 20))) is None


def test_hooks_decide_where_there_is_no_second_source():
    assert hold(look(busy=None), turn((EventKind.PROMPT, 900))) is Hold.BUSY
    assert hold(look(busy=None), turn((EventKind.PROMPT, 900), (EventKind.TURN_ENDED, 1))) is None


def test_a_prompt_just_heard_outweighs_a_screen_that_lags():
    assert hold(look(), turn((EventKind.PROMPT, 0.2))) is Hold.BUSY


def test_a_hook_that_comes_late_does_not_undo_a_later_one():
    assert hold(look(busy=None), turn((EventKind.PROMPT, 5), (EventKind.TURN_ENDED, 9))) is Hold.BUSY


def test_a_message_with_no_receipt_holds_the_next_unless_that_is_urgent():
    waiting = turn(awaited={"mt-0123456789ab": [1, 0]})
    assert hold(look(), waiting) is Hold.BUSY
    assert hold(look(), waiting, mid_turn=True) is None


def test_a_passed_interlock_holds_until_a_dialog_would_have_been_drawn():
    assert hold(look(busy=True), mid_turn=True, marked_ago=1) is Hold.BUSY
    assert hold(look(busy=True), mid_turn=True, marked_ago=4) is None


def test_the_mark_lapses_early_only_when_every_tool_has_finished():
    begun = [(EventKind.TOOL, 1.1, "interlock"), (EventKind.TOOL, 1, "interlock")]
    one_done = [*begun, (EventKind.TOOL, 0.5)]
    assert hold(look(busy=True), turn(*one_done), mid_turn=True, marked_ago=1) is Hold.BUSY
    assert hold(look(busy=True), turn(*one_done, (EventKind.TOOL, 0.4)), mid_turn=True, marked_ago=1) is None


def test_an_announced_dialog_is_waited_for_longer():
    assert hold(look(busy=True), turn((EventKind.DIALOG, 6, "interlock")), mid_turn=True, marked_ago=6) is Hold.BUSY


def test_a_mark_from_before_a_reboot_holds_nothing():
    assert hold(look(), marked_ago=-5000) is None


def test_a_box_that_is_drawn_before_the_start_is_announced_takes_nothing_yet():
    assert hold(look(), turn(ready_at=None, up_at=NOW - 5)) is Hold.STARTING
    assert hold(look(), turn((EventKind.SESSION, 0.1), ready_at=None)) is Hold.STARTING
    assert hold(look(), turn((EventKind.SESSION, 2), ready_at=None)) is None
    assert hold(look(), turn(ready_at=None, up_at=NOW - 60)) is None, "its hooks may be switched off"


def test_work_in_the_background_is_not_a_turn():
    seen, heard = look(busy=None, status=AgentState.BUSY), turn((EventKind.PROMPT, 9))
    heard.hear(Event(EventKind.TURN_ENDED, background=True), at=NOW - 8, interlock=False)
    heard.hear(Event(EventKind.TOOL, subagent=True), at=NOW - 0.1, interlock=False)
    assert hold(seen, heard) is None
    heard.hear(Event(EventKind.PROMPT), at=NOW, interlock=False)
    assert gate.hold(seen, heard, mid_turn=False, marked_at=0, now=NOW + 60) is Hold.BUSY
