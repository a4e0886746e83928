"""A row that fails is set aside and shown, and holds up no other."""

import pytest

from followups_app.actions import firing
from maiterm.delivery import link
from maiterm.delivery.models import Message
from tests.support.follow_ups import Desk


@pytest.fixture
def desk(clock, tab):
    return Desk(tab, clock)


@pytest.fixture
def failing(monkeypatch):
    """The prompts that cannot be queued."""
    prompts, queue = {"Bad"}, firing.queue_message

    def queue_or_fail(**message):
        if message["text"] in prompts:
            raise ValueError("a bad row")
        return queue(**message)

    monkeypatch.setattr(firing, "queue_message", queue_or_fail)
    return prompts


def test_a_follow_up_that_fails_holds_up_no_later_one_and_goes_once_it_can(desk, failing):
    bad = desk.schedule("Bad", in_minutes=1)
    desk.due("Good")
    assert ["Good" in text for text in desk.host.deliver()] == [True]
    desk.wait(minutes=2)
    [card] = desk.decisions()
    assert card["text"] == f"maiterm failed to fire follow-up {bad} (ValueError: a bad row)."
    assert len(desk.host.section("notifications")) == 1
    failing.clear()
    desk.wait(seconds=2)
    assert desk.host.deliver() == []
    desk.post(card["actions"][0]["path"])
    desk.wait(seconds=2)
    assert (len(desk.host.deliver()), desk.decisions()) == (1, [])


def test_its_card_goes_with_the_row(desk, failing):
    desk.api.delete(f"follow-ups/{desk.due('Bad')}/")
    desk.wait(seconds=2)
    assert desk.decisions() == []


def test_a_message_of_an_unknown_kind_stops_no_delivery(desk):
    desk.due("Lost")
    Message.objects.update(kind="from_a_plug_in")
    desk.due("Good")
    assert len(desk.host.deliver()) == 1
    assert [card["kind"] for card in desk.decisions()] == ["snag"]


def test_a_section_that_fails_stops_no_other(desk, monkeypatch):
    monkeypatch.setitem(link._sections, "notifications", lambda host: 1 / 0)
    desk.due()
    assert len(desk.host.deliver()) == 1
