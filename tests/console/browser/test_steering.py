"""The demo agent, steered from the tab page and from a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import press_guarded
from tests.support.installation import kill
from tests.support.phone import button, handset, pair

pytestmark = pytest.mark.browser


@pytest.fixture(params=["console", "phone"])
def chat_of(request, maiterm, visit, windows):
    def open_chat(tab):
        if request.param == "console":
            return visit(f"/admin/tabs/{tab.id}/?dock=chat")
        page = pair(handset(windows), maiterm)
        page.goto(f"{page.url.partition('#')[0]}#/tabs/{tab.id}/chat")
        return page

    return open_chat


def say(page, text):
    page.get_by_label("Write to the agent").fill(text)
    button(page, "Say").click()
    expect(page.get_by_label("Write to the agent")).to_have_value("")


def test_a_chat_says_what_holds_your_words_and_gets_past_each_dialog(maiterm, chat_of, request):
    tab = maiterm.run("demo", "--quiet", "--slow-start", "0", project=request.node.name[-40:])
    page = chat_of(tab)
    say(page, "do:say <b>Ripe</b>")
    expect(page.locator(".unsaid")).to_contain_text("Not delivered yet")
    press_guarded(button(page.locator(".keys"), "Enter"))
    expect(page.locator(".reply")).to_have_text("<b>Ripe</b>")
    expect(page.locator(".unsaid")).to_have_count(0)

    say(page, "do:request rm <pears>")
    (card := page.locator("article", has_text="rm <pears>")).get_by_role("textbox").fill("Not the pears")
    press_guarded(button(card, "Deny"))
    tab.wait_for_screen("Not the pears")
    page.close()  # an open chat may ask for the closing tab's screen, and Chromium logs the refusal
    tab.do("close")


def test_words_that_wait_are_shown_with_no_host_to_read_from(start, chat_of, windows):
    windows.expect_error("status of 409")
    page = chat_of(start().tab)
    say(page, "Count the pears")
    expect(page.locator(".unsaid")).to_contain_text("Count the pears")
    expect(button(page.locator(".unsaid"), "Withdraw")).to_be_visible()


def test_the_reply_to_an_answer_restarts_an_exited_agent(maiterm, start, windows):
    worker = start(terminal=True)
    worker.ask(*worker.create("Prune"), "Which tree?", options=["The pear", "The plum"])
    kill(worker.tab.agent_pid())
    worker.tab.wait_until("exited")
    page = pair(handset(windows), maiterm)
    press_guarded(button(page, "The plum"))
    expect(button(page, "Restart it and tell it")).to_be_visible()
    button(page, "Restart it and tell it").tap()
    worker.tab.wait_until("idle")
    worker.tab.wait_for_screen("Answer: The plum")


def test_a_phone_that_only_answers_is_offered_nothing_else(maiterm, worker, windows):
    page = pair(handset(windows), maiterm, answers_only=True)
    worker.watch("true", name="Count the crates")
    worker.ask(*worker.create("Prune"), "Which tree?", options=["The pear", "The plum"])
    expect(page.locator("article")).to_contain_text("Which tree?")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(2)
    press_guarded(button(page, "The plum"))
    expect(page.locator("#answered")).to_contain_text("The plum")
    page.get_by_role("link", name="Device").tap()
    expect(page.locator("main")).to_contain_text("to answer questions only")


def test_a_dialog_is_answered_from_its_card_in_decisions(maiterm, windows):
    page = pair(handset(windows), maiterm)
    tab = maiterm.run("demo", "--quiet", "--slow-start", "0", project="untrusted")
    expect(page.locator("article")).to_contain_text("Do you trust")
    press_guarded(button(page.locator("article .keys"), "Enter"))
    tab.wait_until("idle")
    expect(page.locator("article")).to_have_count(0)
    tab.do("close")
