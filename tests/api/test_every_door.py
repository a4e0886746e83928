"""Walks every route and socket, so that a new one cannot be left open by accident."""

import re

import pytest
from django.core.management import call_command
from django.urls import URLResolver, get_resolver

from maiterm import asgi
from maiterm.core.actions.tokens import issue_host_token, issue_tab_token, revoke_token
from maiterm.core.actors import SYSTEM
from maiterm.core.database import in_thread
from maiterm.core.models import Change
from tests.factories import UserFactory
from tests.support.clients import Api
from tests.support.sockets import admits

METHODS = ("GET", "POST", "PATCH", "PUT", "DELETE")
# They hold no data, or take a one-time code, a password or a webhook's secret in place of a token.
OPEN = re.compile(r"/(healthz|webhooks/.*|sign-in/.*|api/v1/pair/|admin/login/|phone/.*|favicon\.ico|)")


def paths(patterns, prefix="/"):
    for pattern in patterns:
        path = prefix + re.sub(r"\(\?P<\w+>[^)]*\)|<[^>]+>|\.\*", "1", str(pattern.pattern)).strip("^$")
        if isinstance(pattern, URLResolver):
            yield from paths(pattern.url_patterns, path)
        else:
            yield path


def guarded_paths():
    found = [path for path in paths(get_resolver().url_patterns) if not OPEN.fullmatch(path) and path != "/api/1/"]
    assert {"/api/v1/tasks/1/", "/api/v1/script-approvals/1/allow/", "/admin/board/"} <= set(found)
    return found


@pytest.fixture(params=["none", "tab", "host", "revoked"])
def wrong_token(request, tab, api):
    revoke_token(actor=SYSTEM, token=api.token)
    host_token = issue_host_token(actor=SYSTEM, host=tab.host)
    return {"none": "", "tab": issue_tab_token(tab=tab), "host": host_token, "revoked": api.secret}[request.param]


def test_no_route_takes_anything_but_a_live_operators_credential(client, wrong_token):
    headers = {"Authorization": f"Bearer {wrong_token}"} if wrong_token else {}
    for path in guarded_paths():
        for method in METHODS if path.startswith("/api/") else METHODS[:2]:
            response = client.generic(method, path, headers=headers)
            sent_to_sign_in = response.status_code == 302 and response.url.startswith(
                ("/admin/login/", "/admin/logout")
            )
            assert response.status_code == 401 or sent_to_sign_in or path == "/admin/logout/", (method, path)


@pytest.mark.django_db(transaction=True)
async def test_no_socket_takes_a_token_of_the_wrong_kind(wrong_token, tab, operator):
    right = (await in_thread(Api, operator)).secret
    sockets = [path.replace("/1/", f"/{tab.pk}/") for path in paths(asgi.sockets.routes) if path != "/"]
    assert len(sockets) >= 3
    for path in sockets:
        for_hosts = path.endswith("/host/")
        assert await admits(path, token=wrong_token) == (for_hosts and wrong_token.startswith("maiterm_host_")), path
        assert await admits(path, token=right) != for_hosts, path


def test_view_only_staff_change_nothing_by_any_route(tab, agent):
    agent.call("createTasks", tasks=[{"title": "Prune"}])
    agent.call("createFollowUp", prompt="Look", script="true")
    viewer = UserFactory()
    viewer.projects.add(tab.project)
    api = Api(viewer)
    ids = {tab.pk, tab.project_id, *Change.objects.values_list("object_id", flat=True)}
    before = Change.objects.count()
    # Their own sign-in links, devices and notifications are theirs to manage. The docs are a page, and take no token.
    for path in (path for path in guarded_paths() if re.match(r"/api/v1/(?!.*-links|tokens/1|push/|docs/)", path)):
        for method, number in ((method, number) for method in METHODS[1:] for number in ids):
            response = api.generic(method, path.replace("/1/", f"/{number}/"), "{}", "application/json")
            assert 400 <= response.status_code < 500, (method, path)
    assert Change.objects.count() == before


def test_the_schema_is_valid_and_nothing_in_it_is_guessed(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "Idempotency-Key" in (tmp_path / "schema.yaml").read_text()
