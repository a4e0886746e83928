import json
import posixpath
import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from maiterm.core.models import OneTimeCode

REFRESH = {"headers": {"X-Refresh": "1"}}


@pytest.fixture
def signed_in(client, operator):
    client.force_login(operator)
    return client


def static_file(url):
    return Path(finders.find(url.removeprefix("/static/"))).read_bytes()


def show_code(client):
    return re.search(r"/phone/#([\w-]+)", client.post("/admin/pair/").text)[1]


def test_the_phone_page_is_public_strict_and_sets_no_cookie(client):
    response = client.get("/phone/")
    assert (response.status_code, dict(response.cookies)) == (200, {})
    assert "script-src 'self';" in response["Content-Security-Policy"]
    assert "require-trusted-types-for 'script'" in response["Content-Security-Policy"]


def test_the_manifest_has_icons_of_the_sizes_it_names(client):
    manifest = client.get("/phone/manifest.webmanifest").json()
    assert (manifest["start_url"], manifest["display"]) == ("/phone/", "standalone")
    assert {icon["sizes"] for icon in manifest["icons"]} == {"192x192", "512x512"}
    for icon in manifest["icons"]:
        png = static_file(icon["src"])
        assert icon["sizes"] == f"{int.from_bytes(png[16:20])}x{int.from_bytes(png[20:24])}"


def test_the_worker_keeps_every_module_that_the_page_imports(client):
    kept = json.loads(re.search(r"FILES = (.*);", client.get("/phone/worker.js").text)[1])
    imported = {
        posixpath.normpath(posixpath.join(posixpath.dirname(path), name.decode()))
        for path in set(kept) - {"/phone/"}
        for name in re.findall(rb'^import .*"(.+)";', static_file(path), re.MULTILINE)
    }
    assert "/static/console/js/stream.js" in imported
    assert imported <= set(kept)


def test_the_pairing_page_needs_a_sign_in(client, db):
    assert client.post("/admin/pair/").url.startswith("/admin/login/")
    assert not OneTimeCode.objects.exists()


def test_looking_at_the_pairing_page_makes_no_code(signed_in):
    assert "Show a pairing code" in signed_in.get("/admin/pair/").text
    assert not OneTimeCode.objects.exists()


def test_the_code_stays_up_until_it_is_used_and_then_its_device_is_listed(signed_in, api):
    code = show_code(signed_in)
    assert 'id="code"' in signed_in.get("/admin/pair/", **REFRESH).text
    assert api.post("pair/", {"code": code, "name": "<b>Pixel</b>"}).status_code == 201
    page = signed_in.get("/admin/pair/", **REFRESH).text
    assert 'id="code"' not in page
    assert "&lt;b&gt;Pixel" in page
    assert page.count(">Revoke<") == 1  # the API client's own token is no device


def test_an_expired_code_is_taken_down(clock, signed_in):
    show_code(signed_in)
    clock.shift(timedelta(minutes=10))
    assert 'id="code"' not in signed_in.get("/admin/pair/", **REFRESH).text


def test_the_page_says_when_no_phone_can_reach_the_server(signed_in, settings):
    assert "No phone can reach" in signed_in.get("/admin/pair/").text
    settings.PUBLIC_URL = "https://maiterm.example.com"
    assert "No phone can reach" not in signed_in.get("/admin/pair/").text
