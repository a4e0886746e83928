import subprocess
import sys

import pytest

from approvals_app.push.actions import MOST_URLS
from approvals_app.push.models import Destination
from tests.factories import UserFactory, operator_of
from tests.support.clients import Api
from tests.support.push_service import decoded


def test_the_key_is_made_on_first_use_and_then_kept(api):
    key = api.get("push/key/").data["key"]
    assert len(decoded(key)) == 65
    assert Api(UserFactory()).get("push/key/").data["key"] == key


def test_a_device_has_one_subscription(api, service, subscribed):
    assert api.put("push/subscription/", service.subscription("renewed")).data["id"] == subscribed["id"]
    assert Destination.objects.get().address.endswith("/renewed")


def test_a_browser_that_is_paired_anew_is_not_rung_twice(operator, service, subscribed):
    again = Api(operator)
    again.put("push/subscription/", service.subscription())
    assert Destination.objects.get().token == again.token


def test_revoking_a_device_drops_its_subscription_and_what_waited(api, service, subscribed, ask, sweep):
    ask()
    api.delete(f"tokens/{api.token.pk}/")
    sweep()
    assert not Destination.objects.exists()
    assert not service.posts


def test_someone_who_may_now_only_look_can_still_revoke_their_subscribed_device(db, service):
    phone = Api(user := operator_of())
    assert phone.put("push/subscription/", service.subscription()).status_code == 200
    user.groups.clear()
    assert phone.delete(f"tokens/{phone.token.pk}/").status_code == 204
    assert not Destination.objects.exists()


def test_a_session_cannot_subscribe(client, operator, service):
    client.force_login(operator)
    response = client.put("/api/v1/push/subscription/", service.subscription(), content_type="application/json")
    assert (response.status_code, response.json()["code"]) == (403, "needs_token")


@pytest.mark.parametrize(
    "wrong",
    [
        {"endpoint": "http://push.invalid/a"},
        {"endpoint": "file:///a"},
        {"endpoint": "https://push.invalid/a b"},
        {"keys": {"p256dh": "AAAA", "auth": "A" * 22}},
        {"keys": {"p256dh": "é", "auth": "é"}},
    ],
)
def test_a_malformed_subscription_is_refused_by_name(api, service, wrong):
    response = api.put("push/subscription/", service.subscription() | wrong)
    assert response.status_code == 400
    assert response.data["message"].startswith(*wrong)


def test_a_url_is_never_shown_again(api, client, operator, service):
    added = api.post("push/destinations/", {"url": service.apprise_url, "name": "Desk"})
    assert (added.status_code, added.data["name"]) == (201, "Desk (JSON)")
    client.force_login(operator)
    for response in (added, api.get("push/destinations/"), client.get("/admin/pair/")):
        assert b"Desk" in response.content
        assert b"s3cret" not in response.content


@pytest.mark.parametrize("url", ["hello", "nosuch://a/b", "json://", "json://[", "https://"])
def test_what_apprise_cannot_use_is_refused(api, url):
    response = api.post("push/destinations/", {"url": url})
    assert (response.status_code, response.data["code"]) == (400, "invalid")


def test_a_url_that_names_a_file_is_refused(api, service, tmp_path):
    (template := tmp_path / "card.json").write_text("{}")
    url = f"workflows://{service.address}/flow/signature"
    response = api.post("push/destinations/", {"url": f"{url}?template={template}"})
    assert "names a file" in response.data["message"]


def test_urls_are_neither_repeated_nor_endless(api, service):
    for number in range(MOST_URLS):
        assert api.post("push/destinations/", {"url": f"{service.apprise_url}{number}"}).status_code == 201
    assert api.post("push/destinations/", {"url": f"{service.apprise_url}0"}).data["code"] == "already_added"
    assert api.post("push/destinations/", {"url": service.apprise_url}).data["code"] == "too_many_urls"


def test_destinations_are_private_even_from_a_superuser(api, project, service):
    theirs = Api(operator_of(project)).post("push/destinations/", {"url": service.apprise_url}).data["id"]
    assert api.get("push/destinations/").data["results"] == []
    assert api.post(f"push/destinations/{theirs}/test/").status_code == 404
    assert api.delete(f"push/destinations/{theirs}/").status_code == 404


def test_view_only_staff_cannot_add_one(db, service):
    assert Api(UserFactory()).post("push/destinations/", {"url": service.apprise_url}).data["code"] == "view_only"


def test_a_server_that_sends_nothing_loads_neither_library(tmp_path):
    code = (
        "import sys, maiterm.asgi, maiterm.urls, approvals_app.push.jobs\n"
        "print(*{'apprise', 'pywebpush', 'aiohttp'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], env={"MAITERM_HOME": tmp_path}, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
