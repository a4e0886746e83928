"""The guard against accidental answers, and forms that keep what was typed."""

from types import SimpleNamespace

import pytest
from textual.screen import Screen
from textual.widgets import Input

from maiterm.cli.panel import cards
from maiterm.cli.panel.app import Panel
from maiterm.cli.panel.dialogs import Field, Form
from maiterm.common.errors import Refused

CARD = {
    "id": 1,
    "title": "Allow this watch script?",
    "name": "Ripeness",
    "schedule": "Runs every 60 s",
    "script": "echo ripe",
    "footer": "In /srv",
    "also": "",
    "prompt": "Pick them",
    "controls": ["allow", "decline"],
}


@pytest.fixture
def clock(monkeypatch):
    """The card's own timer never runs out here: a test ends its first moments with `settle`."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(cards, "SETTLE_SECONDS", 1000)
    monkeypatch.setattr(cards, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def decided():
    return []


@pytest.fixture
def card(clock, decided):
    async def decide(verb):
        decided.append(verb)

    return lambda: cards.ScriptCard(CARD, decide=decide)


async def settle(pilot, clock):
    pilot.app.screen.settle()
    await pilot.pause()
    clock.now += cards.SETTLE_SECONDS + 1


async def test_a_card_takes_no_answer_in_its_first_moments_nor_from_one_key(card, clock, decided):
    async with Panel(Screen()).run_test(size=(40, 24)) as pilot:
        await pilot.app.push_screen(card())
        await pilot.press("enter", "y", "2", "enter")
        await pilot.click(cards.Choice)
        await settle(pilot, clock)
        await pilot.press("y", "1")
        assert decided == []

        await pilot.press("enter", "enter")
        assert decided == ["allow"]


async def test_a_card_takes_no_click_for_a_moment_after_it_has_moved(card, clock, decided):
    async with Panel(Screen()).run_test(size=(40, 24)) as pilot:
        await pilot.app.push_screen(card())
        await settle(pilot, clock)
        await pilot.click("CollapsibleTitle")
        await pilot.pause()
        await pilot.click(cards.Choice)
        assert decided == []

        await settle(pilot, clock)
        await pilot.click(cards.Choice)
        assert decided == ["allow"]


async def test_a_card_that_was_answered_elsewhere_offers_nothing(card, clock, decided):
    async with Panel(Screen()).run_test(size=(40, 24)) as pilot:
        await pilot.app.push_screen(card())
        await settle(pilot, clock)
        pilot.app.screen.withdraw()
        await pilot.pause()
        await pilot.press("1", "enter")
        assert decided == []


async def test_a_form_that_is_refused_keeps_what_was_typed():
    async def refuse(**_):
        raise Refused("server_down", "The server is [not running.")

    async with Panel(Screen()).run_test(size=(40, 24)) as pilot:
        await pilot.app.push_screen(Form("Add a task", [Field("title", "Title")], refuse))
        await pilot.press(*"Prune", "enter")
        assert pilot.app.screen.query_one(Input).value == "Prune"
        assert "[not running" in str(pilot.app.screen.query_one(".notice").render())
