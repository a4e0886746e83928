from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from channels.testing import HttpCommunicator
from django.utils import timezone

from maiterm.asgi import application
from maiterm.common.errors import Refused
from maiterm.common.limits import REQUEST_BYTES
from maiterm.core.actions import tokens
from maiterm.core.actions.housekeeping import record_heartbeat
from maiterm.core.actors import SYSTEM
from maiterm.core.models import Token
from maiterm.core.queries import health
from maiterm.core.queries.tokens import operator_token, tab_of
from maiterm.core.web.guard import check_origin
from tests.factories import HostFactory, TabFactory, UserFactory, operator_of
from tests.support.clients import Api


@pytest.mark.parametrize(
    ("host", "origin", "code"),
    [
        ("rebound.example:8737", "", "bad_host"),
        ("", "", "bad_host"),
        ("localhost:8737", "http://localhost:3000", "bad_origin"),
        ("localhost:8737", "http://localhost", "bad_origin"),
        ("localhost:8737", "http://rebound.example:8737", "bad_origin"),
        ("localhost:8737", "null", "bad_origin"),
    ],
)
def test_a_foreign_host_or_origin_is_refused(host, origin, code):
    check_origin(host="127.0.0.1:8737", origin="http://localhost:8737")
    with pytest.raises(Refused) as refusal:
        check_origin(host=host, origin=origin)
    assert refusal.value.code == code


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/projects/", "/admin/"])
async def test_the_guard_stands_before_every_route(path):
    async def status(body, *headers):
        request = HttpCommunicator(application, "POST", path, body, [(b"host", b"localhost:1"), *headers])
        return (await request.get_response())["status"]

    assert await status(b"", (b"origin", b"http://localhost:2")) == 403
    assert await status(b" " * (REQUEST_BYTES + 1)) == 413


def link_path(api, **body):
    parts = urlsplit(api.post("sign-in-links/", body).json()["url"])
    return f"{parts.path}?{parts.query}"


def test_a_sign_in_link_works_once(api, client):
    path = link_path(api, page="/admin/board/")
    assert client.get(path).url == "/admin/board/"
    assert client.get("/api/v1/projects/").status_code == 200
    client.logout()
    assert client.get(path).status_code == 403


def test_a_sign_in_link_expires(clock, api, client):
    path = link_path(api)
    clock.shift(tokens.CODE_LIFETIME)
    assert client.get(path).status_code == 403


def test_a_sign_in_link_never_leads_off_the_site(api, client):
    assert client.get(link_path(api, page="//elsewhere.example/")).url == "/admin/"


def test_no_cookie_is_set_on_a_host_name_that_dev_servers_share(api, client):
    for path in (link_path(api), "/admin/login/"):
        response = client.get(path, headers={"host": "localhost:8737"})
        assert response.url.startswith("http://testserver:8737/")
        assert not response.cookies


def test_every_page_has_a_strict_content_security_policy(client, db):
    policy = client.get("/admin/login/").headers["Content-Security-Policy"]
    assert "script-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_token_is_stored_as_a_digest_alone(api):
    assert api.secret not in str(list(Token.objects.values()))


def test_a_tab_token_opens_no_rest_route(api, tab):
    api.credentials(HTTP_AUTHORIZATION=f"Bearer {tokens.issue_tab_token(tab=tab)}")
    response = api.patch("preferences/", {"run_scripts_without_asking": True})
    assert (response.status_code, response.json()["code"]) == (401, "unauthenticated")


@pytest.mark.parametrize("lost", ["projects", "groups"])
def test_a_tabs_token_works_only_while_its_owner_may_change_the_project(project, lost):
    owner = operator_of(project)
    tab = TabFactory(project=project, host=HostFactory(owner=owner))
    secret = tokens.issue_tab_token(tab=tab)
    assert tab_of(secret) == tab
    getattr(owner, lost).clear()
    with pytest.raises(Refused) as refused:
        tab_of(secret)
    assert (refused.value.http_status, refused.value.code) == (403, "not_a_member")


@pytest.mark.parametrize(
    "route", ["tabs/?project", "tabs/?host", "messages/?tab", "decisions/?tab", "decisions/answered/?tab"]
)
def test_an_id_that_no_column_can_hold_is_refused(api, route):
    assert api.get(f"{route}={10**30}").status_code == 400


def test_revoking_a_hosts_token_revokes_its_panels_credential(host):
    tokens.issue_host_token(actor=SYSTEM, host=host)
    replaced, credential = (tokens.issue_machine_token(host=host, name="Side panel") for _ in range(2))
    assert not operator_token(replaced)
    assert operator_token(credential)
    tokens.revoke_token(actor=SYSTEM, token=host.tokens.get(kind="host"))
    assert not operator_token(credential)


def test_an_operator_cannot_revoke_anothers_token(api):
    assert Api(operator_of()).delete(f"tokens/{api.token.pk}/").status_code == 404
    assert api.delete(f"tokens/{api.token.pk}/").status_code == 204
    assert api.get("tokens/").status_code == 401


def test_preferences_reach_only_their_owners_tabs(tab):
    Api(operator_of(tab.project)).patch("preferences/", {"run_scripts_without_asking": True})
    assert not tab.preferences.run_scripts_without_asking


def test_view_only_staff_cannot_change_even_their_preferences(db):
    assert Api(UserFactory()).patch("preferences/", {"overlord": False}).status_code == 403


def test_a_misspelt_field_is_refused_by_name(api):
    response = api.patch("preferences/", {"followups": False})
    assert response.status_code == 400
    assert "followups: Unknown field" in response.json()["message"]


def test_healthz_tells_a_stopped_beat(clock, client, db, monkeypatch):
    monkeypatch.setattr(health, "_started", -1e9)
    record_heartbeat(now=timezone.now())
    assert client.get("/healthz").status_code == 200
    clock.shift(timedelta(minutes=1))
    response = client.get("/healthz")
    assert (response.status_code, response.json()["beat"]) == (503, "stopped")
