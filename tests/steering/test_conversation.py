"""The CLI's log and the receipt tell of a message in either order."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.delivery.framing import frame
from maiterm.delivery.models import Message
from maiterm.steering import actions, queries

WORDS = "How are the pears?"


@pytest.fixture
def log(monkeypatch):
    turns = []
    found = {"turns": turns, "shortened": False, "tokens": 0, "window": 0}
    screen = {"text": "", "digest": "", "shows": ""}
    monkeypatch.setattr(queries, "look_up", lambda host, call: found if call.name == "conversation" else screen)
    return lambda prompt, reply="": turns.append({"prompt": prompt, "reply": reply, "at": None})


@pytest.fixture
def say(tab):
    """Gives the text as it is typed."""
    Tab.objects.update(agent="busy")

    def say(state, ago=0):
        at = timezone.now() - timedelta(seconds=ago)
        message = actions.say(actor=Actor.human(tab.host.owner), tab=tab, text=WORDS)
        delivered_at = at if state == "delivered" else None
        Message.objects.filter(pk=message.pk).update(state=state, typed_at=at, delivered_at=delivered_at)
        return frame(message, at)

    return say


def shown(api, tab):
    found = api.get(f"tabs/{tab.pk}/conversation/").json()
    return [turn["prompt"] for turn in found["turns"]], [message["state"] for message in found["waiting"]]


@pytest.mark.parametrize(
    ("state", "reply", "expected"),
    [
        ("sending", "", ([], ["sending"])),
        ("unconfirmed", "", ([], ["unconfirmed"])),
        ("due", "", ([], ["due"])),
        ("sending", "Ripe", ([WORDS], [])),
        ("unconfirmed", "Ripe", ([WORDS], [])),
        ("delivered", "", ([WORDS], [])),
    ],
)
def test_a_logged_message_is_shown_once(tab, api, log, say, state, reply, expected):
    log(say(state), reply)
    assert shown(api, tab) == expected
    (browser := Client()).force_login(tab.host.owner)
    assert browser.get(f"/admin/tabs/{tab.pk}/?dock=chat").text.count(f'dir="auto">{WORDS}</p>') == 1


def test_one_whose_receipt_came_first_is_shown_until_the_log_has_had_time(tab, api, log, say):
    say("delivered", ago=60)  # in a conversation that has been cleared since
    log("Earlier", "Yes")
    say("delivered")
    assert shown(api, tab) == (["Earlier", WORDS], [])


def test_one_that_was_answered_and_is_sent_again_can_still_be_withdrawn(tab, api, log, say):
    log(say("due"), "Ripe")
    assert shown(api, tab) == ([WORDS], ["due"])


def test_the_same_words_said_twice_are_shown_twice(tab, api, log, say):
    log(say("delivered"), "Ripe")
    log(WORDS)
    say("sending")
    assert shown(api, tab) == ([WORDS, WORDS], ["sending"])


def test_a_prompt_that_only_quotes_its_reference_does_not_stand_for_it(tab, api, log, say):
    say("unconfirmed")
    log(question := f"Did you get {Message.objects.get().reference}?", "No")
    assert shown(api, tab) == ([question], ["unconfirmed"])


def test_a_prompt_that_joins_two_messages_keeps_the_delivered_one(tab, api, log, say):
    log(f"{say('delivered')}\n{say('sending')}")
    assert WORDS in shown(api, tab)[0][0]
