import pytest

from maiterm.core.actions.tokens import issue_tab_token
from maiterm.core.models import Launch, Tab
from maiterm.delivery.models import Message
from maiterm.steering import actions, queries
from tests.factories import UserFactory
from tests.support.clients import Api

KEY = {"key": "7", "digest": "seen"}
WRITES = {"say": {"text": "Go on"}, "interrupt": {}, "restart": {}, "keys": KEY}


@pytest.fixture
def asked(monkeypatch):
    """The names of what the host was asked."""
    names = []

    def look_up(host, call, seconds=0):
        names.append(call.name)
        return {"stopped": True, "text": "Trust?\x1b[2J", "digest": "next", "shows": "dialog"}

    for module in (actions, queries):
        monkeypatch.setattr(module, "look_up", look_up)
    return names


def test_only_the_owner_of_the_host_steers_or_reads(tab, asked):
    Tab.objects.update(agent="busy")
    superuser, its_agent = Api(UserFactory(is_superuser=True)), Api(tab.host.owner)
    its_agent.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_tab_token(tab=tab)}")
    for client, status in ((superuser, 403), (its_agent, 401)):
        replies = [client.post(f"tabs/{tab.pk}/{verb}/", body) for verb, body in WRITES.items()]
        replies += [client.get(f"tabs/{tab.pk}/{name}/") for name in ("conversation", "screen")]
        assert {reply.status_code for reply in replies} == {status}
    assert (asked, Message.objects.count()) == ([], 0)


def test_each_write_is_in_the_log_without_the_characters_that_were_pressed(tab, api, asked):
    Tab.objects.update(agent="busy")
    replies = {verb: api.post(f"tabs/{tab.pk}/{verb}/", body).json() for verb, body in WRITES.items()}
    assert "\x1b" not in replies["keys"]["text"]
    log = api.get(f"projects/{tab.project_id}/changes/").json()["results"]
    assert [(each["kind"], each["action"]) for each in reversed(log)] == [
        ("message", "queued"),
        ("tab", "interrupt_asked"),
        ("tab", "key_asked"),
    ]
    assert log[0]["key"] == "a character"


@pytest.mark.parametrize("key", ["", "yy", "C-d", "-l Enter", "é", "\n"])
def test_anything_but_one_plain_key_is_refused(tab, api, asked, key):
    assert (api.post(f"tabs/{tab.pk}/keys/", KEY | {"key": key}).status_code, asked) == (400, [])


@pytest.mark.parametrize(("agent", "launches"), [("exited", 1), ("busy", 0)])
def test_restart_starts_only_an_exited_agent_and_only_once(tab, api, agent, launches):
    Tab.objects.update(agent=agent)
    assert [api.post(f"tabs/{tab.pk}/restart/").status_code for _ in range(2)] == [200, 200]
    assert Launch.objects.count() == launches
