"""Which messages reach Decisions, and how often the human is notified."""

from datetime import timedelta

import pytest
from django.utils import timezone

from approvals_app.models import Notification
from maiterm.delivery import queries
from maiterm.delivery.actions.attempts import unconfirm_forgotten
from maiterm.delivery.actions.sweep import STALLED_AFTER, sweep
from maiterm.delivery.models import Message

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def wait(clock, host_end):
    def wait(span):
        sweep(now=timezone.now())
        clock.shift(span)
        host_end.request("ping")
        sweep(now=timezone.now())

    return wait


def alerts(operator):
    return [message.alert for message in queries.alerts_for(operator)]


@pytest.mark.parametrize(("reason", "raised"), [("draft", ["stalled"]), ("busy", [])])
def test_minutes_held_by_anything_but_a_turn_raise_an_alert(wait, queue, host_end, operator, reason, raised):
    host_end.request("message.held", id=queue().pk, reason=reason)
    wait(STALLED_AFTER)
    assert alerts(operator) == raised


def test_a_dismissed_alert_stays_dismissed(wait, queue, operator, api):
    message = queue()
    wait(STALLED_AFTER)
    assert api.get(f"messages/{message.pk}/").json()["controls"] == ["cancel", "dismiss"]
    api.post(f"messages/{message.pk}/dismiss/")
    wait(STALLED_AFTER)
    assert alerts(operator) == []


def test_a_message_that_waits_a_week_expires_and_says_what_held_it(wait, queue, host_end, api, tab):
    message = queue()
    api.post(f"tabs/{tab.pk}/suspend/")
    assert host_end.section("messages") == []
    wait(Message.LIFETIME)
    assert queries.current(message).state == "expired"
    assert "suspended" in queries.current(message).outcome


def test_one_that_joins_the_queue_during_a_long_turn_says_so_and_is_no_stall(wait, queue, host_end, operator):
    host_end.request("message.held", id=queue().pk, reason="busy")
    later, urgent = queue(), queue(urgent=True)
    assert [queries.held_by(queries.current(each)) for each in (later, urgent)] == ["the agent is busy with a turn", ""]
    host_end.request("message.claim", id=urgent.pk, attempt=1)
    wait(STALLED_AFTER)
    assert alerts(operator) == []


def test_a_stall_that_follows_a_turn_is_shown_although_an_earlier_one_ended(wait, queue, host_end, operator):
    message, shown = queue(), []
    for reason in ("draft", "busy", "dialog"):
        host_end.request("message.held", id=message.pk, reason=reason)
        wait(STALLED_AFTER)
        shown.append([each.alert_detail for each in queries.alerts_for(operator)])
    assert shown[1:] == [[], ["Not delivered yet: a dialog is open in the tab."]]


def test_one_that_is_claimed_and_released_again_and_again_stalls_and_notifies_once(wait, queue, host_end, operator):
    message = queue()
    for attempt in range(1, 9):
        wait(timedelta(minutes=1))
        host_end.request("message.claim", id=message.pk, attempt=attempt)
        host_end.request("message.release", id=message.pk, attempt=attempt)
    assert (alerts(operator), Notification.objects.count()) == (["stalled"], 1)
    host_end.request("message.claim", id=message.pk, attempt=9)
    host_end.request("message.typed", id=message.pk, attempt=9)
    assert alerts(operator) == []


def test_each_stop_of_a_woken_turn_is_shown_and_each_cause_notifies_once(queue, host_end, operator):
    message = queue()
    host_end.deliver()
    for detail in ("At a dialog.", "", "At a dialog.", "", "An API error."):
        host_end.request("message.trouble", id=message.pk, detail=detail)
        assert [each.alert_detail for each in queries.alerts_for(operator)] == [detail] * bool(detail)
    assert [each.body for each in Notification.objects.order_by("pk")] == ["At a dialog.", "An API error."]


def test_a_late_word_of_enter_does_not_hide_an_unconfirmed_message(queue, host_end, host, operator):
    message = queue()
    host_end.request("message.claim", id=message.pk, attempt=1)
    unconfirm_forgotten(host=host, in_flight=[])
    host_end.request("message.typed", id=message.pk, attempt=1)
    assert alerts(operator) == ["unconfirmed"]


def test_a_second_attempt_that_goes_unconfirmed_is_shown_too(queue, host_end, host, operator):
    message = queue()
    host_end.request("message.claim", id=message.pk, attempt=1)
    unconfirm_forgotten(host=host, in_flight=[])
    host_end.request("message.release", id=message.pk, attempt=1)
    assert alerts(operator) == []
    host_end.request("message.claim", id=message.pk, attempt=2)
    unconfirm_forgotten(host=host, in_flight=[])
    assert alerts(operator) == ["unconfirmed"]


def test_a_dialog_that_comes_and_goes_does_not_hide_an_unconfirmed_message(queue, host_end, host, operator):
    message = queue()
    host_end.request("message.claim", id=message.pk, attempt=1)
    unconfirm_forgotten(host=host, in_flight=[])
    for detail in ("It stopped at a dialog.", ""):
        host_end.request("message.trouble", id=message.pk, detail=detail)
    assert alerts(operator) == ["unconfirmed"]
