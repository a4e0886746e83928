from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from maiterm.common.errors import Forbidden, Refused
from maiterm.core.actors import Actor
from maiterm.core.models import Host
from maiterm.delivery import queries
from maiterm.delivery.actions.attempts import unconfirm_forgotten
from maiterm.delivery.actions.sweep import sweep
from tests.factories import TabFactory, operator_of
from tests.support.clients import Agent

pytestmark = pytest.mark.usefixtures("clock")


def claim(host_end, message, attempt=1):
    return host_end.request("message.claim", id=message.pk, attempt=attempt)


def state(message):
    return queries.current(message).state


def alerts(operator):
    return [message.alert for message in queries.alerts_for(operator)]


@pytest.mark.django_db(transaction=True)
def test_of_many_claims_at_once_one_wins(queue, host_end):
    def attempt(_):
        try:
            return bool(claim(host_end, message))
        except Refused:
            return False
        finally:
            connection.close()

    message = queue()
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(attempt, range(8))) == 1


def test_a_tab_takes_one_message_at_a_time_and_is_free_at_enter(queue, host_end):
    first, second = queue(), queue(urgent=True)
    claim(host_end, first)
    with pytest.raises(Refused, match="held"):
        claim(host_end, second)
    host_end.request("message.typed", id=first.pk, attempt=1)
    claim(host_end, second)
    assert (state(first), state(second)) == ("sending", "sending")


def test_a_waiting_message_never_holds_up_an_urgent_one(queue, host_end):
    waiting, _, urgent = queue(), queue(), queue(urgent=True)
    assert [offer["id"] for offer in host_end.section("messages")] == [waiting.pk, urgent.pk]


def test_a_message_cannot_be_claimed_before_its_time(clock, queue, host_end):
    message = queue(due_at=timezone.now() + timedelta(seconds=3))
    with pytest.raises(Refused, match="not_due"):
        claim(host_end, message)
    clock.shift(3)
    assert "Look again." in claim(host_end, message)["text"]


def test_a_release_voids_a_claim_that_is_still_on_its_way(queue, host_end):
    message = queue()
    host_end.request("message.release", id=message.pk, attempt=1)
    with pytest.raises(Refused, match="gone"):
        claim(host_end, message)
    claim(host_end, message, attempt=2)
    host_end.request("message.release", id=message.pk, attempt=1)
    assert state(message) == "sending"


def test_a_lost_host_leaves_it_unconfirmed_and_a_late_receipt_makes_it_delivered(clock, queue, host_end, operator, tab):
    message = queue()
    claim(host_end, message)
    clock.shift(Host.AWAY_AFTER + timedelta(seconds=1))
    sweep(now=timezone.now())
    assert (state(message), alerts(operator), host_end.section("messages")) == ("unconfirmed", ["unconfirmed"], [])
    host_end.request("message.received", tab=tab.pk, references=[message.reference])
    assert (state(message), alerts(operator)) == ("delivered", [])


def test_an_unconfirmed_message_is_typed_again_only_when_the_human_asks(queue, host_end, host, api):
    message = queue()
    claim(host_end, message)
    unconfirm_forgotten(host=host, in_flight=[])
    assert host_end.deliver() == []
    assert [api.post(f"messages/{message.pk}/resend/").status_code for _ in range(2)] == [200, 409]
    assert len(host_end.deliver()) == 1


def test_a_receipt_counts_only_from_the_messages_own_tab(queue, host_end, host):
    message = queue()
    host_end.request("message.received", tab=TabFactory(host=host).pk, references=[message.reference])
    assert state(message) == "due"


def test_it_is_too_late_to_cancel_what_was_claimed(queue, host_end, api):
    message = queue()
    claim(host_end, message)
    assert api.post(f"messages/{message.pk}/cancel/").json()["code"] == "already_sent"


def test_a_held_message_says_what_holds_it_and_so_do_those_behind_it(clock, queue, host_end):
    first, second = queue(), queue()
    host_end.request("message.held", id=first.pk, reason="draft")
    assert "draft" in queries.held_by(queries.current(second))
    clock.shift(Host.AWAY_AFTER)
    assert queries.held_by(queries.current(first)) == "its host, laptop, is away"


def test_closing_a_tab_cancels_what_was_due(queue, api, tab):
    message = queue()
    api.post(f"tabs/{tab.pk}/close/")
    assert state(message) == "cancelled"


def test_a_tab_with_no_terminal_gets_its_messages_in_a_tool_reply_once(queue, host, host_end):
    client = Agent(TabFactory(host=host, runtime="", agent=""))
    message = queue(tab=client.tab)
    assert host_end.section("messages") == []
    assert ["Look again." in client.reply("listTasks").text for _ in range(2)] == [True, False]
    assert state(message) == "delivered"


def test_only_a_hosts_owner_may_have_text_typed_there(queue, project):
    for stranger in (Actor.human(operator_of(project)), Actor.agent(TabFactory(project=project))):
        with pytest.raises(Forbidden):
            queue(actor=stranger)


def test_one_that_is_released_after_its_tab_closed_is_cancelled(queue, host_end, api, tab):
    claim(host_end, message := queue())
    api.post(f"tabs/{tab.pk}/close/")
    host_end.request("message.release", id=message.pk, attempt=1)
    assert state(message) == "cancelled"
