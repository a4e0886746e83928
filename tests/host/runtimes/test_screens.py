"""screens/ holds captures of the real CLIs, named `runtime-what-it-shows`: a line of JSON, then the capture."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from maiterm.host import leftovers
from maiterm.host.runtimes.base import Box
from maiterm.host.runtimes.screen import Cell, Screen, squeezed
from maiterm.host.screens import Look
from maiterm.host.turns import Pasted

SCREENS = Path(__file__).with_name("screens")
NAMES = sorted(path.stem for path in SCREENS.glob("*.ansi"))
BOX_BY_FIRST_WORD = {"idle": Box.EMPTY, "busy": Box.EMPTY, "draft": Box.DRAFT, "dialog": Box.DIALOG}
WITH_A_BOX = [name for name in NAMES if name.split("-")[1] in BOX_BY_FIRST_WORD]


def recorded(name):
    facts, _, capture = (SCREENS / f"{name}.ansi").read_text().partition("\n")
    return Screen(capture, **json.loads(facts))


@pytest.fixture
def read(runtime):
    return lambda name: runtime(name.split("-")[0]).read(recorded(name))


@pytest.mark.parametrize("name", WITH_A_BOX)
def test_an_empty_box_a_draft_and_a_dialog_are_told_apart(read, name):
    assert read(name).box is BOX_BY_FIRST_WORD[name.split("-")[1]]


@pytest.mark.parametrize("name", sorted({*NAMES} - {*WITH_A_BOX}))
def test_no_other_screen_passes_for_an_input_box(read, name):
    assert read(name).box not in (Box.EMPTY, Box.DRAFT)


@pytest.mark.parametrize("name", [name for name in NAMES if "-busy" in name])
def test_a_running_turn_never_reads_as_idle(read, name):
    assert read(name).busy


@pytest.mark.parametrize("name", [name for name in NAMES if "-idle" in name])
def test_an_idle_agent_never_reads_as_busy(read, name):
    assert not read(name).busy


def test_only_the_clis_own_dialog_passes_for_a_usage_limit(runtime, read):
    assert [name for name in NAMES if read(name).limit] == ["gemini-dialog-usage-limit"]
    asking = recorded("gemini-dialog-permission")
    assert "touch" in asking.capture
    quoting = replace(asking, capture=asking.capture.replace("touch", "Usage limit reached for"))
    assert not runtime("gemini").read(quoting).limit


def test_an_api_error_is_read_off_the_screen_where_no_hook_reports_it(read):
    failures = {name: read(name).failure for name in NAMES if read(name).failure}
    assert failures.keys() == {name for name in NAMES if "api-error" in name and not name.startswith("claude")}
    assert all("mockfailure" in squeezed(failure) for failure in failures.values())


@pytest.mark.parametrize("name", [name for name in NAMES if "-draft-ours" in name])
def test_our_own_text_is_known_however_the_box_wraps_scrolls_or_folds_it(runtime, read, name):
    def known(body):
        text = f"⟦FOLLOW-UP⟧ Added by the user at noon.\n{body}⟦END mt-0123456789ab⟧"
        pasted = Pasted(1, "mt-0123456789ab", runtime(name.split("-")[0]).pastes(text), last_key_at=0)
        return leftovers.in_box(pasted, Look(recorded(name), read(name), pieces_pasted=len(pasted.pieces)))

    long = "Count the crates é, every one of them, and then count them all again, slowly.\n" * 14
    assert known(long if "-long" in name else "Count the crates, é 日本語 a@b.\n")
    assert not known("Something else.\n")


def test_claude_shows_that_only_its_background_agent_works(read):
    assert read("claude-idle-background-agent").busy is False


def test_gemini_without_a_title_is_idle_after_esc(runtime):
    assert runtime("gemini").read(replace(recorded("gemini-idle-after-interrupt"), title="")).busy is False


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("gemini")])
def test_gemini_reads_the_same_once_its_terminal_has_lost_focus_and_the_cursor_has_left(runtime, read, name):
    assert runtime("gemini").read(replace(recorded(name), cursor_x=0, cursor_y=39)) == read(name)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "demo"])
@pytest.mark.parametrize("capture", ["", "\n\n", "$ ", "╹", "─" * 40 + "\n"])
def test_a_blank_or_torn_screen_holds(runtime, name, capture):
    assert runtime(name).read(Screen(capture, 3, 9, True, "")).box not in (Box.EMPTY, Box.DRAFT)


def test_the_numbers_of_a_colour_are_not_taken_for_attributes():
    screen = Screen("\x1b[38;5;2ma\x1b[48;2;7;2;7mb\x1b[2;7mc\nd\x1b[22me\x1b[mf", 0, 0, True, "")
    assert screen.cells == [
        [Cell("a"), Cell("b"), Cell("c", dim=True, inverse=True)],
        [Cell("d", dim=True, inverse=True), Cell("e", inverse=True), Cell("f")],
    ]


def test_a_hyperlink_shows_as_its_text():
    assert Screen("\x1b]8;;http://127.0.0.1/\x1b\\docs\x1b]8;;\x1b\\", 0, 0, True, "").lines == ["docs"]
