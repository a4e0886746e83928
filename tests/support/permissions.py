"""Permission cards of a real installation, and a race between a card and the terminal."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import ApiError


def permissions(tab):
    return [each for each in tab.installation.rows(f"decisions/?tab={tab.id}") if each["kind"] == "permission"]


def card_of(tab, other_than=None):
    def cards():
        return [each for each in permissions(tab) if not other_than or each["id"] != other_than["id"]]

    return tab.wait_for(cards, "a permission card")[0]


def give(tab, card, name, **typed):
    [action] = [each for each in card["actions"] if each["name"] == name]
    return tab.installation.post(action["path"], **action["body"], **typed)


def race(tab, rounds, *, prompt, ran):
    """Answer each call both ways at once, with every pair of answers in turn. Returns how often each thing happened.

    `prompt(n)` makes the agent ask for its nth call, and `ran(n)` says whether that was carried out.
    """
    pairs = [("Escape", "allow"), ("Enter", "deny"), ("Escape", "deny"), ("Enter", "allow")]
    card, outcomes = None, []
    for number in range(rounds):
        tab.installation.post(f"tabs/{tab.id}/say/", text=prompt(number))
        earlier, card = card, card_of(tab, other_than=card)
        if earlier:
            with pytest.raises(ApiError, match="already_answered"):
                give(tab, earlier, "allow")
        key, verdict = pairs[number % len(pairs)]
        outcomes.append((key, verdict, _answer_both_ways(tab, card, key, verdict)))
        tab.wait_for(lambda: not permissions(tab), "the card to go")
        tab.wait_until("idle")

    for number, (key, verdict, taken) in enumerate(outcomes):
        allowed = key == "Enter" or (verdict == "allow" and taken)
        assert allowed or not ran(number), f"Call {number} ran after {key} and {verdict}."
    assert any(map(ran, range(rounds))), "No call ran, so this shows nothing."
    return Counter((*outcome, ran(number)) for number, outcome in enumerate(outcomes))


def _answer_both_ways(tab, card, key, verdict):
    """Whether the card's answer was taken."""
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(give, tab, card, verdict)
        time.sleep(random.uniform(0, 0.2))  # about as long as the card's answer travels
        tab.keys(key)
    if error := answer.exception():
        assert "already_answered" in str(error)
    return not error
