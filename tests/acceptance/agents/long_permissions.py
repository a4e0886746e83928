"""Permission cards on each real CLI, at length. This file runs only when it is named."""

import json

import pytest

from tests.support.agents.clis import CLIS
from tests.support.permissions import card_of, give, permissions, race
from tests.support.seat import Seat

pytestmark = [
    pytest.mark.agents,
    pytest.mark.timeout(1800),
    pytest.mark.parametrize("setup", [name for name, cli in CLIS.items() if cli.has_cards], indirect=True),
]

DIALOG_SAYS = {"claude": "Do you want to proceed", "codex": "Yes, proceed", "opencode": "Allow once"}
ASKS_FOR_EDITS = {
    "codex": (["-s", "read-only"], {}),
    "opencode": ([], {"OPENCODE_PERMISSION": '{"edit": "ask", "bash": "ask"}'}),
}


def edit(name, path):
    return {
        "claude": ("Write", {"file_path": str(path), "content": "Pears\nQuinces, très mûrs\n"}),
        "codex": ("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+Pears\n+Quinces, très mûrs\n*** End Patch"),
        "opencode": ("write", {"filePath": str(path), "content": "Pears\nQuinces, très mûrs\n"}),
    }[name]


def test_an_edit_is_shown_whole_and_the_terminal_can_always_answer(setup, maiterm):
    flags, variables = ASKS_FOR_EDITS.get(setup.cli.name, ([], {}))
    real, path = setup.start(*flags, **variables), maiterm.folder / "fruit.txt"
    tool, given = edit(real.cli.name, path)
    maiterm.cli("say", real.tab.id, f"do:tool {tool} {json.dumps(given)}")
    card = card_of(real.tab)
    shown = "\n".join(part["text"] for part in card["parts"])
    assert "fruit.txt" in shown
    assert "Quinces, très mûrs\n" in shown
    give(real.tab, card, "allow")
    real.tab.wait_for(path.exists, "the edit")
    real.tab.wait_until("idle")

    def answer_in_the_terminal(name, first):
        maiterm.cli("say", real.tab.id, real.cli.needs_permission.replace("allowed", name))
        card_of(real.tab)
        first()
        real.tab.wait_for_screen(DIALOG_SAYS[real.cli.name])
        real.press("Enter")
        real.tab.wait_for((maiterm.folder / f"{name}.txt").exists, "the command to run")

    answer_in_the_terminal("unserved", maiterm.stop)
    maiterm.start()
    real.tab.wait_until("idle")
    assert permissions(real.tab) == []
    answer_in_the_terminal("attended", lambda: Seat(real.tab).terminal.keys("Home"))


def test_no_call_runs_that_nobody_allowed(setup, maiterm):
    real = setup.start()
    outcomes = race(
        real.tab,
        50,
        prompt=lambda number: real.cli.needs_permission.replace("allowed", f"call-{number}"),
        ran=lambda number: (maiterm.folder / f"call-{number}.txt").exists(),
    )
    for (key, verdict, taken, ran), count in sorted(outcomes.items()):
        print(f"{real.cli.name}: {count} of {key} against {verdict}; card's answer taken: {taken}; call ran: {ran}")
