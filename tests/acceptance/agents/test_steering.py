"""Each real CLI, from its start to an interrupted turn, by a phone-sized browser and with no key in its terminal."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

from maiterm.host.runtimes.base import Box
from tests.support.agents.real_agent import START_SECONDS, RealAgent
from tests.support.browser import Windows, chromium, press_guarded
from tests.support.installation import ApiError
from tests.support.phone import button, handset, pair

pytestmark = [pytest.mark.agents, pytest.mark.timeout(600)]

REASON = "Leave the pears alone"


@dataclass
class Phone:
    page: Page
    real: RealAgent

    def say(self, text):
        self.page.get_by_label("Write to the agent").fill(text)
        button(self.page, "Say").tap()
        expect(self.page.get_by_label("Write to the agent")).to_have_value("")

    def call(self, tool, **arguments):
        self.say(f"do:tool {tool} {json.dumps(arguments)}")

    def card(self, words):
        expect(card := self.page.locator("article", has_text=words)).to_be_visible()
        return card

    def press(self, words, *keys):
        pad = self.page.locator("#screen", has_text=words)
        expect(pad).to_be_visible(timeout=START_SECONDS * 1000)
        for key in keys:
            seen = pad.get_attribute("data-key")
            with self.page.expect_response("**/keys/") as pressed:
                press_guarded(pad.locator(f"[data-name=key_{key.lower()}]"))
            assert pressed.value.ok, pressed.value.text()
            expect(self.page.locator(f'[data-key="{seen}"]')).to_have_count(0)

    def model_gets(self, words):
        self.real.tab.wait_for(lambda: any(words in each.text for each in self.real.model.requests), words)
        self.real.tab.wait_until("idle")


@pytest.fixture
def page(maiterm):
    with chromium() as browser, Windows(browser) as windows:
        yield pair(handset(windows), maiterm)


def test_an_agent_is_steered_from_a_phone_alone(setup, maiterm, page):
    phone = start(setup, maiterm, page)
    steps = [it_replies, *([cards_decide] if setup.cli.has_cards else [keys_decide])]
    steps += [its_questions_are_answered] * hasattr(setup.cli, "question_tool")
    steps += [a_plan_is_approved] * (setup.cli.name == "claude")
    for step in [*steps, three_interrupts_stop_one_turn]:
        step(phone, maiterm)


def start(setup, maiterm, page):
    """A launch has to have been made once on the machine. That one never gets past its first dialog."""
    setup.cli.distrust()
    first = maiterm.run(setup.cli.name, *setup.cli.arguments, environment=setup.environment)
    first.do("close")
    page.get_by_role("link", name="Tabs", exact=True).tap()
    page.get_by_text("Start an agent", exact=True).tap()
    press_guarded(button(page, "Start"))
    page.locator("a.tab").tap()
    page.get_by_role("link", name="Chat", exact=True).tap()
    [row] = maiterm.rows("tabs/")
    phone = Phone(page, RealAgent(replace(first, tab=row["id"]), setup.cli, setup.model))
    for words, keys in setup.cli.first_dialogs:
        phone.press(words, *keys)
    phone.real.wait_for_start()
    return phone


def it_replies(phone, maiterm):
    phone.say("How are the <b>pears</b>?")
    expect(phone.page.locator(".reply")).to_contain_text("MOCK-REPLY")
    expect(phone.page.locator(".prompt")).to_have_text("How are the <b>pears</b>?")
    phone.real.tab.wait_until("idle")


def cards_decide(phone, maiterm):
    phone.say(phone.real.cli.needs_permission)
    phone.card("touch allowed.txt")
    press_guarded(button(phone.card("touch allowed.txt"), "Allow"))
    phone.real.tab.wait_for((maiterm.folder / "allowed.txt").exists, "the command to run")
    phone.real.tab.wait_until("idle")

    phone.say(phone.real.cli.needs_permission.replace("allowed", "denied"))
    (card := phone.card("touch denied.txt")).get_by_role("textbox").fill(REASON)
    press_guarded(button(card, "Deny"))
    phone.model_gets(REASON)
    assert not (maiterm.folder / "denied.txt").exists()


def keys_decide(phone, maiterm):
    phone.say(phone.real.cli.needs_permission)
    phone.press("touch allowed.txt", "Enter")
    phone.real.tab.wait_for((maiterm.folder / "allowed.txt").exists, "the command to run")
    phone.real.tab.wait_until("idle")

    phone.say(phone.real.cli.needs_permission.replace("allowed", "denied"))
    phone.press("touch denied.txt", "Escape")
    phone.say(REASON)
    phone.model_gets(REASON)
    assert not (maiterm.folder / "denied.txt").exists()


def its_questions_are_answered(phone, maiterm):
    options = [{"label": label, "description": "A fruit"} for label in ("Pears", "Plums")]
    asked = [{"question": text, "header": "Fruit", "options": options, "multiSelect": False} for text in ("A?", "B?")]
    phone.call(phone.real.cli.question_tool, questions=asked)
    phone.card("Question 1 of 2")
    press_guarded(button(phone.card("Question 1 of 2"), "Plums"))
    (card := phone.card("Question 2 of 2")).get_by_role("textbox").fill("Quinces")
    press_guarded(button(card, "Answer"))
    phone.model_gets('"A?"="Plums", "B?"="Quinces"')


def a_plan_is_approved(phone, maiterm):
    phone.call("EnterPlanMode")
    phone.model_gets("Entered plan mode")
    plan = Path(re.search(r"/\S+/plans/\S+\.md", phone.real.model.requests[-1].text)[0])
    plan.parent.mkdir(exist_ok=True)
    plan.write_text("Prune the pears.")
    phone.call("ExitPlanMode")
    press_guarded(button(phone.card("Prune the pears."), "Allow"))
    phone.model_gets("User has approved")


def three_interrupts_stop_one_turn(phone, maiterm):
    def interrupt(_):
        with suppress(ApiError):
            phone.real.tab.do("interrupt")

    phone.say("do:hold")
    phone.real.tab.wait_for_screen("MOCK-HOLDING")
    button(phone.page, "Interrupt").tap()
    with ThreadPoolExecutor() as pool:
        list(pool.map(interrupt, range(2)))
    phone.real.tab.wait_until("idle")
    assert phone.real.runtime.read(phone.real.look()).box in (Box.EMPTY, Box.DRAFT)  # and no menu
    phone.say("That is all.")
    phone.model_gets("That is all.")
