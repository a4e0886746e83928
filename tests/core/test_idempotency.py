from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from maiterm.core.actions.housekeeping import prune
from maiterm.core.models import Project, Receipt, Token
from tests.factories import operator_of
from tests.support.clients import Api

KEY = {"Idempotency-Key": "one"}


def test_a_retry_gets_the_first_reply_and_does_nothing(api, tab):
    first, again = (api.post(f"tabs/{tab.pk}/fork/", headers=KEY) for _ in range(2))
    assert (first.status_code, first.json()) == (again.status_code, again.json())
    assert [reply.headers.get("Idempotent-Replayed") for reply in (first, again)] == [None, "true"]
    assert tab.project.tabs.count() == 2


def test_a_key_outlives_its_reply(api, tab):
    api.post(f"tabs/{tab.pk}/fork/", headers=KEY)
    prune(now=timezone.now() + timedelta(days=60))
    assert api.post(f"tabs/{tab.pk}/fork/", headers=KEY).json()["code"] == "already_done"
    assert (tab.project.tabs.count(), Receipt.objects.get().reply) == (2, None)
    prune(now=timezone.now() + timedelta(days=91))
    assert not Receipt.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_retries_that_overlap_write_once(operator):
    def create(client):
        try:
            return client.post("projects/", {"name": "orchard"}, headers=KEY).json()
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(create, [Api(operator) for _ in range(6)]))
    assert {reply["id"] for reply in replies} == {Project.objects.get().pk}


def test_a_key_is_for_one_request_of_one_user(api):
    api.post("projects/", {"name": "a"}, headers=KEY)
    assert api.post("projects/", {"name": "b"}, headers=KEY).json()["code"] == "key_reused"
    assert Api(operator_of()).post("projects/", {"name": "b"}, headers=KEY).status_code == 201


def test_a_refused_write_can_be_retried_under_its_key(api, tab):
    assert api.post(f"tabs/{tab.pk}/wake/", headers=KEY).status_code == 409
    api.post(f"tabs/{tab.pk}/suspend/")
    assert api.post(f"tabs/{tab.pk}/wake/", headers=KEY).status_code == 200


def test_a_secret_is_issued_once_and_never_stored(api):
    first, again = (api.post("tokens/", {"name": "ci"}, headers=KEY).json() for _ in range(2))
    assert again["code"] == "already_done"
    assert Token.objects.filter(name="ci").count() == 1
    assert first["token"] not in str(list(Receipt.objects.values()))
