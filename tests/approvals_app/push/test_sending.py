import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from approvals_app.push import jobs, sending, web_push
from approvals_app.push.models import Destination
from maiterm.celery import app
from maiterm.delivery.actions.outbox import raise_alert
from maiterm.delivery.models import Message
from tests.factories import TabFactory, operator_of
from tests.support.clients import Api
from tests.support.push_service import PushService

pytestmark = pytest.mark.usefixtures("clock")


def watch(agent, name):
    agent.call("createFollowUp", prompt="Go on.", script=f"test -e {name}", name=name)


def status(api):
    return api.get("push/destinations/").data["results"][0]["status"]


def test_a_question_is_pushed_signed_and_encrypted_as_it_commits(
    api, service, subscribed, ask, settings, django_capture_on_commit_callbacks
):
    settings.PUBLIC_URL = "https://maiterm.example.com:8443"
    with django_capture_on_commit_callbacks(execute=True):
        question = ask("Which database, «Zoë»?")
    assert service.notices() == [
        {
            "title": "Waiting on your decision: main",
            "body": "Choose a store: Which database, «Zoë»?",
            "tag": f"question-{question}",
            "kind": "question",
            "id": question,
        }
    ]
    [post] = service.posts
    assert b"database" not in post.body
    claims = post.claims(api.get("push/key/").data["key"])
    assert (claims["aud"], claims["sub"]) == (f"http://{service.address}", "https://maiterm.example.com")
    assert (post.headers["Urgency"], post.headers["TTL"]) == ("high", "86400")
    assert status(api) == "The service accepted the last one just now."


def test_the_longest_notice_fits_in_a_push(service, subscribed, ask, sweep):
    ask("🙂" * 4000, title="🙂" * 300)
    sweep()
    assert len(service.posts[0].body) <= 4096


def test_what_the_broker_lost_is_sent_by_the_sweep_and_only_once(service, subscribed, ask, sweep):
    ask()
    assert not service.posts
    sweep()
    sweep()
    assert len(service.notices()) == 1


@pytest.mark.parametrize("alert", [Message.Alert.STALLED, Message.Alert.EXPIRED, Message.Alert.UNCONFIRMED])
def test_a_message_in_trouble_is_pushed(api, tab, service, subscribed, sweep, alert):
    made = api.post(f"tabs/{tab.pk}/follow-ups/", {"prompt": "Look at CI.", "in_minutes": 5}).data
    api.post(f"follow-ups/{made['id']}/send/")
    raise_alert(message=Message.objects.get(), alert=alert, detail="A dialog is open.")
    sweep()
    assert [(each["title"], each["body"]) for each in service.notices()] == [
        (f"{alert.label}: main", "A dialog is open.")
    ]


def test_a_hand_off_rings_no_phone(api, agent, project, host, service, subscribed, sweep):
    TabFactory(project=project, host=host, name="helper")
    agent.call("createTasks", tasks=[{"title": "Write docs", "assign_to": "helper"}])
    assert [each["kind"] for each in api.get("decisions/").data["results"]] == ["hand_off"]
    sweep()
    assert not service.posts


def test_only_the_owner_of_the_host_is_told(project, service, ask, sweep):
    assert Api(operator_of(project)).put("push/subscription/", service.subscription()).status_code == 200
    ask()
    sweep()
    assert not service.posts


def test_a_user_who_was_deactivated_is_told_nothing(operator, service, subscribed, ask, sweep):
    ask()
    operator.is_active = False
    operator.save()
    sweep()
    assert not service.posts


def test_waiting_scripts_share_one_notice(api, agent, service, subscribed, sweep):
    api.post("push/destinations/", {"url": service.apprise_url})
    watch(agent, "first")
    watch(agent, "second")
    sweep()
    assert [each["body"] for each in service.notices()] == ["main (2 scripts)"]
    watch(agent, "third")
    sweep()
    assert [each["tag"] for each in service.notices()] == ["scripts", "scripts"]
    assert len({post.headers["Topic"] for post in service.posts if post.path.startswith("/push/")}) == 1
    assert len(service.webhooks()) == 1

    for card in api.get("script-approvals/").data["results"]:
        api.post(f"script-approvals/{card['id']}/allow/", {"digest": card["digest"]})
    watch(agent, "fourth")
    sweep()
    assert len(service.webhooks()) == 2


def test_a_failure_is_retried_later_and_shown_until_then(api, clock, service, subscribed, ask, sweep):
    service.status, service.headers = 429, {"Retry-After": "120"}
    ask()
    sweep()
    assert status(api) == "The push service answered 429. It will be tried again."
    service.status = 201
    clock.shift(timedelta(seconds=119))
    sweep()
    assert len(service.posts) == 1
    clock.shift(timedelta(seconds=1))
    sweep()
    assert len(service.posts) == 2
    assert "accepted" in status(api)


def test_retries_come_to_an_end(api, clock, service, subscribed, ask, sweep):
    service.status = 500
    ask()
    for _ in range(12):
        sweep()
        clock.shift(timedelta(hours=4))
    assert len(service.posts) == 9
    assert status(api) == "The push service answered 500."


@pytest.mark.parametrize("url", ["", "https://box.local", "https://box.office.example.org"])
def test_apple_gets_a_sender_whose_name_it_can_resolve(api, service, subscribed, ask, sweep, settings, url):
    settings.PUBLIC_URL, key = url, api.get("push/key/").data["key"]
    service.refusal = lambda post: (
        "" if post.claims(key)["sub"].endswith("@example.com") else '{"reason":"BadJwtToken"}'
    )
    ask()
    sweep()
    assert status(api) == "The service accepted the last one just now."
    assert len(service.posts) == 1 + bool(url)


@pytest.mark.parametrize(
    ("body", "shown"),
    [('{"reason":"BadJwtToken"}', " (BadJwtToken)"), ("wrong key\n", " (wrong key)"), ("<html>No</html>", "")],
)
def test_a_push_services_reason_is_shown(api, service, subscribed, ask, sweep, body, shown):
    service.refusal = lambda post: body
    ask()
    sweep()
    assert status(api) == f"The push service answered 403{shown}. It will be tried again."


def test_a_question_answered_meanwhile_is_not_sent(api, service, subscribed, ask, sweep):
    api.post(f"questions/{ask()}/dismiss/")
    sweep()
    assert not service.posts


@pytest.mark.parametrize("answer", [404, 410])
def test_a_dead_subscription_is_dropped(api, service, subscribed, ask, sweep, answer):
    service.status = answer
    ask()
    sweep()
    assert api.get("push/destinations/").data["results"] == []


def test_a_redirect_is_not_followed(service, subscribed, ask, sweep):
    service.status, service.headers = 307, {"Location": f"http://{service.address}/elsewhere"}
    ask()
    sweep()
    assert [post.path for post in service.posts] == ["/push/phone"]


def test_a_silent_service_times_out(api, service, subscribed, ask, sweep, monkeypatch):
    monkeypatch.setattr(web_push, "TIMEOUT_SECONDS", 0.05)
    service.answering.clear()
    ask()
    sweep()
    assert status(api) == "The push service did not answer in time. It will be tried again."


def test_a_fault_in_a_sender_counts_as_an_attempt(api, subscribed, ask, sweep, monkeypatch):
    monkeypatch.setitem(sending.SENDERS, "web_push", lambda *_: 1 / 0)
    ask()
    sweep()
    assert status(api) == "Sending failed. The server's log says why. It will be tried again."


def test_the_lease_of_a_worker_that_died_runs_out(clock, service, subscribed, ask, sweep):
    ask()
    Destination.objects.update(leased_until=timezone.now() + sending.LEASE)
    sweep()
    assert not service.posts
    clock.shift(sending.LEASE)
    sweep()
    assert len(service.posts) == 1


@pytest.mark.django_db(transaction=True)
def test_a_service_that_hangs_holds_one_thread_and_delays_no_other(api, service, subscribed, ask, monkeypatch):
    def work():
        sending.send_due(subscribed["id"])
        connection.close()

    monkeypatch.setattr(jobs, "enqueue_on_commit", lambda *_: None)  # the test plays the workers
    service.answering.clear()
    ask(title="First")
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    assert service.reached.wait(60)
    with PushService() as other:
        added = api.post("push/destinations/", {"url": other.apprise_url}).data
        ask(title="Second")
        for destination in (subscribed, added):
            sending.send_due(destination["id"])
        assert (len(service.posts), len(other.webhooks())) == (1, 1)
    service.answering.set()
    worker.join(60)
    assert [each["body"].partition(":")[0] for each in service.notices()] == ["First", "Second"]


def test_an_apprise_url_gets_the_question_and_a_link(api, service, ask, sweep, settings):
    settings.PUBLIC_URL = "https://maiterm.example.com"
    api.post("push/destinations/", {"url": service.apprise_url})
    ask()
    sweep()
    [sent] = service.webhooks()
    assert sent["title"] == "Waiting on your decision: main"
    assert sent["message"] == "Choose a store: Which database?\nhttps://maiterm.example.com/phone/"


def test_a_test_is_tried_once_and_its_result_shown(api, clock, service, sweep):
    service.status = 500
    added = api.post("push/destinations/", {"url": service.apprise_url}).data
    assert api.post(f"push/destinations/{added['id']}/test/").data["status"] == "Sending…"
    sweep()
    clock.shift(timedelta(hours=1))
    sweep()
    assert [each["title"] for each in service.webhooks()] == ["A test from maiterm"]
    assert status(api) == "The service refused it, or did not answer."


def test_sending_has_a_queue_of_its_own_so_that_it_delays_no_sweep():
    queues = [app.amqp.router.route({}, job.name)["queue"].name for job in (jobs.send_due, jobs.sweep_dispatches)]
    assert queues == ["slow", "celery"]
