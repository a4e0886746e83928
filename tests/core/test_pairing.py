import pytest

from maiterm.common.errors import Refused
from maiterm.common.home import Home
from maiterm.configuration import public_url
from maiterm.core.actions.tokens import CODE_LIFETIME
from maiterm.core.web import throttle


def new_code(api):
    return api.post("pairing-links/").json()["url"].partition("#")[2]


def pair(client, code):
    return client.post("/api/v1/pair/", {"code": code, "name": "Phone"}, content_type="application/json")


def test_a_code_pairs_one_device_whose_token_is_listed_and_revocable(api, client):
    code = new_code(api)
    device = pair(client, code).json()
    assert pair(client, code).status_code == 403
    as_device = {"Authorization": f"Bearer {device['token']}"}
    assert "Phone" in [token["name"] for token in client.get("/api/v1/tokens/", headers=as_device).json()["results"]]
    api.delete(f"tokens/{device['id']}/")
    assert client.get("/api/v1/tokens/", headers=as_device).status_code == 401


def test_a_code_is_short_lived_and_signs_nobody_in(clock, api, client):
    code = new_code(api)
    assert client.get(f"/sign-in/{code}/").status_code == 403
    clock.shift(CODE_LIFETIME)
    assert pair(client, code).status_code == 403


def test_the_link_warns_until_there_is_a_public_url(api, settings):
    assert "MAITERM_PUBLIC_URL" in api.post("pairing-links/").json()["warning"]
    settings.PUBLIC_URL = "https://box.example"
    link = api.post("pairing-links/").json()
    assert (link["url"].partition("#")[0], link["warning"]) == ("https://box.example/phone/", "")


@pytest.mark.parametrize(
    "guess",
    [
        lambda client: pair(client, "wrong"),
        lambda client: client.get("/sign-in/wrong/"),
        lambda client: client.post("/admin/login/", {"username": "operator", "password": "wrong"}),
    ],
)
def test_guessing_is_throttled_for_a_while(clock, operator, client, guess):
    assert 429 not in [guess(client).status_code for _ in range(throttle.FAILURES)]
    assert guess(client).status_code == 429
    clock.shift(throttle.SECONDS + 1)
    assert guess(client).status_code != 429


def test_the_public_url_is_an_origin():
    assert public_url("https://Box.Example:443/") == "https://box.example"
    with pytest.raises(Refused, match="no path"):
        public_url("https://box.example/maiterm")


def test_settings_are_kept_in_the_data_folder_and_the_environment_wins(tmp_path, monkeypatch):
    (tmp_path / "settings.env").write_text('# mine\nMAITERM_A="kept"\nexport MAITERM_B=kept\n')
    monkeypatch.setenv("MAITERM_B", "given")
    assert {"MAITERM_A": "kept", "MAITERM_B": "given"}.items() <= Home(tmp_path).settings().items()
    (tmp_path / "settings.env").write_text("DATABASE_URL=x\n")
    with pytest.raises(Refused, match="line 1"):
        Home(tmp_path).settings()
