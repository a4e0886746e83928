import pytest

from maiterm.common.home import Home
from maiterm.common.protocol import AgentState
from maiterm.host.records import Record
from maiterm.host.runtimes.base import Box, Reading
from maiterm.host.runtimes.screen import Screen
from maiterm.host.screens import Look
from maiterm.host.sights import Sights
from maiterm.host.tabs import Tab
from maiterm.host.turns import Turn


def last_sign_of_life(tmp_path, *screens, halted=False):
    """The number of the screen that was one, from 1."""
    tab, sights = (
        Tab(Home(tmp_path), "key", Record(1, "", "demo", "", ""), turn=Turn(moved_at=0, halted=halted)),
        Sights(),
    )
    tab.states.set(AgentState.BUSY)
    for at, text in enumerate(screens, 1):
        sights.note(tab, Look(Screen(text, 0, 0, False, ""), Reading(Box.EMPTY)), at=at)
    return tab.turn.moved_at


def test_new_words_are_a_sign_of_life_and_spinners_and_running_times_are_not(tmp_path):
    screens = ["Tests (1s)", "Tests (5s)\n3 passed", "Tests (1m 9s)\n3 passed\n⠴ Musing (esc to cancel)"]
    assert last_sign_of_life(tmp_path, *screens) == 2


@pytest.mark.parametrize(("halted", "moved_at"), [(False, 1), (True, 0)])
def test_a_new_host_times_a_turn_afresh_unless_it_was_already_silent(tmp_path, halted, moved_at):
    assert last_sign_of_life(tmp_path, "Tests", "Tests", halted=halted) == moved_at
