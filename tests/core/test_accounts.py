"""Users, hosts and devices, on the model pages."""

import re

import pytest
from django.contrib.auth.models import User

from maiterm.core.actions.hosts import add_host
from maiterm.core.actions.tokens import issue_code, pair_device
from maiterm.core.models import Change, Host, OneTimeCode, Token
from maiterm.core.queries.tokens import host_of
from tests.factories import UserFactory, operator_of
from tests.support.clients import Api


@pytest.fixture
def records(client, operator):
    client.force_login(operator)
    return client


@pytest.fixture
def viewer(db):
    user = UserFactory(username="viewer")
    pair_device(code=issue_code(user=user, purpose=OneTimeCode.Purpose.PAIRING), name="Phone")
    return user


def last_entry():
    change = Change.objects.latest("pk")
    return change.by, change.kind, change.action


def test_pairing_and_deactivating_are_logged_under_who_did_it(records, viewer):
    assert last_entry() == ("human:viewer", "token", "paired")
    form = {"username": "viewer", "is_staff": "on", "date_joined_0": "2027-01-01", "date_joined_1": "00:00"}
    records.post(f"/admin/auth/user/{viewer.pk}/change/", form)
    assert last_entry() == ("human:operator", "user", "deactivated")


def test_a_user_who_paired_a_phone_can_be_deleted(records, viewer):
    records.post(f"/admin/auth/user/{viewer.pk}/delete/", {"post": "yes"})
    assert not User.objects.filter(username="viewer").exists()
    assert not Token.objects.exists()
    assert last_entry() == ("human:operator", "user", "deleted")


@pytest.mark.parametrize("model", [Host, Token])
def test_reloading_the_page_of_a_new_secret_makes_no_second_one(records, model):
    page = f"/admin/core/{model._meta.model_name}/add/"

    def form():
        return {"name": "spare", "key": re.search(r'name="key" value="(\w+)"', records.get(page).text)[1]}

    sent = form()
    assert "Copy it now" in records.post(page, sent).text
    assert "was already added" in records.post(page, sent).text
    assert model.objects.count() == Token.objects.count() == 1
    assert "Copy it now" in records.post(page, form()).text


def test_a_spare_host_can_be_removed_and_one_in_use_says_why_not(records, api, operator, tab):
    spare, secret = add_host(owner=operator, name="spare")
    records.post("/admin/core/host/", {"action": "remove", "_selected_action": spare.pk, "confirmed": "yes"})
    assert (list(Host.objects.all()), host_of(secret)) == ([tab.host], None)
    assert Api(operator_of(tab.project)).delete(f"hosts/{tab.host_id}/").status_code == 403
    assert "is connected" in api.delete(f"hosts/{tab.host_id}/").json()["message"]
    Host.objects.update(connection="")
    assert "has 1 tab on record" in api.delete(f"hosts/{tab.host_id}/").json()["message"]


def test_a_signed_out_write_is_refused_in_plain_words(client, db):
    reply = client.post("/api/v1/projects/")
    assert (reply.status_code, reply.json()["message"][:21]) == (401, "You are not signed in")
