"""A device that was paired to answer questions only."""

import json

import pytest

from approvals_app.push import jobs
from maiterm.common.protocol import CHANGES_PATH
from maiterm.core.database import in_thread
from tests.api.test_every_door import METHODS, guarded_paths
from tests.support.clients import Api
from tests.support.push_service import PushService
from tests.support.sockets import PATIENCE, admits, opened
from tests.support.tasks import Worker


@pytest.fixture
def phone(api, operator):
    code = api.post("pairing-links/", {"answers_only": True}).json()["url"].partition("#")[2]
    phone = Api(operator)
    phone.paired = api.post("pair/", {"code": code, "name": "Spare"}).json()
    phone.credentials(HTTP_AUTHORIZATION=f"Bearer {phone.paired['token']}")
    return phone


def ask_three_things(tab, host_end):
    agent = Worker(tab)
    agent.update(agent.add(), ask={"kind": "decision", "text": "Which tree?"})
    for tool, given in {"Bash": {"command": "ls"}, "AskUserQuestion": {"questions": [{"question": "Ripe?"}]}}.items():
        host_end.request("permission.open", tab=tab.pk, key=tool, tool=tool, input=json.dumps(given), ring=True)


def test_it_reaches_these_routes_and_no_other(phone):
    routes = [(method, path) for path in guarded_paths() for method in METHODS if path.startswith("/api/v1/")]
    replies = {f"{method} {path[8:]}": phone.generic(method, path) for method, path in routes}
    assert {route for route, reply in replies.items() if reply.status_code not in (302, 403)} == {
        *("GET decisions/", "GET decisions/answered/", "POST questions/1/answer/", "POST permissions/1/answer/"),
        *("GET push/key/", "PUT push/subscription/", "GET push/destinations/"),
        *("DELETE push/destinations/1/", "POST push/destinations/1/test/"),
    }


def test_it_sees_and_answers_questions_and_cannot_allow_a_command_by_answering_it(phone, api, tab, host_end):
    ask_three_things(tab, host_end)
    cards = phone.get("decisions/").json()["results"]
    offered = [(card["text"], [action["name"] for action in card["actions"]]) for card in cards]
    assert offered == [("Which tree?", ["answer"]), ("Ripe?", ["answer"])]
    assert phone.post(cards[0]["actions"][0]["path"], {"text": "The pear"}).status_code == 200
    [command] = [card for card in api.get("decisions/").json()["results"] if card["text"] == "Bash"]
    reply = phone.post(f"permissions/{command['id']}/answer/", {"digest": command["digest"], "text": "Yes"})
    assert reply.json()["code"] == "no_question"


def test_it_rings_for_questions_alone(phone, tab, host_end, django_capture_on_commit_callbacks):
    with PushService() as service:
        phone.put("push/subscription/", service.subscription())
        ask_three_things(tab, host_end)
        with django_capture_on_commit_callbacks(execute=True):
            jobs.sweep_dispatches()
        assert sorted(notice["body"] for notice in service.notices()) == ["Ripe?", "Task: Which tree?"]


def test_it_can_unpair_itself_and_touch_no_other_device(phone, api):
    with PushService() as service:
        other = api.put("push/subscription/", service.subscription()).json()["id"]
    assert phone.get("push/destinations/").json()["results"] == []
    paths = [f"push/destinations/{other}/", f"tokens/{api.token.pk}/", f"tokens/{phone.paired['id']}/"]
    assert [phone.delete(path).status_code for path in paths] == [403, 403, 204]


@pytest.mark.django_db(transaction=True)
async def test_it_gets_no_screen_and_learns_only_that_something_changed(phone, tab):
    assert not await admits(f"/ws/v1/tabs/{tab.pk}/screen/", token=phone.paired["token"])
    async with opened(CHANGES_PATH, token=phone.paired["token"]) as socket:
        await in_thread(Worker(tab).add, "Secret")
        assert await socket.receive_json_from(PATIENCE) == {"kind": "changed"}
