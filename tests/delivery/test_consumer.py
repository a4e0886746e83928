import pytest

from maiterm.common.protocol import CLOSE_REPLACED, HOST_PATH
from maiterm.core import wakeups
from maiterm.core.actions.tokens import issue_host_token
from maiterm.core.actors import SYSTEM
from maiterm.core.database import in_thread
from maiterm.core.models import Host
from maiterm.delivery import link
from tests.support.sockets import PATIENCE, admits, opened

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def token(host):
    return issue_host_token(actor=SYSTEM, host=host)


async def frame_where(socket, wanted):
    while not wanted(frame := await socket.receive_json_from(PATIENCE)):
        pass
    return frame


async def ask(socket, request, **args):
    await socket.send_json_to({"id": 1, "request": request, "args": args})
    return await frame_where(socket, lambda frame: "id" in frame)


async def test_a_host_is_told_of_a_new_message_and_can_claim_it(token, queue):
    async with opened(HOST_PATH, token=token) as socket:
        await ask(socket, "hello", timezone="America/Lima")
        message = await in_thread(queue)
        offered = await frame_where(socket, lambda frame: frame["section"] == "messages" and frame["rows"])
        assert offered["rows"][0]["id"] == message.pk
        assert "Look again." in (await ask(socket, "message.claim", id=message.pk, attempt=1))["result"]["text"]
        assert (await ask(socket, "message.claim", id=message.pk))["error"]["code"] == "invalid"
    host = await in_thread(Host.objects.get)
    assert (host.time_zone, host.online) == ("America/Lima", False)


@pytest.mark.parametrize(("has_receipt", "state"), [(True, "sending"), (False, "unconfirmed")])
async def test_hello_does_not_doubt_a_message_whose_receipt_is_about_to_be_replayed(token, queue, has_receipt, state):
    message = await in_thread(queue)
    async with opened(HOST_PATH, token=token) as socket:
        await ask(socket, "hello")
        await ask(socket, "message.claim", id=message.pk, attempt=1)
    async with opened(HOST_PATH, token=token) as socket:
        await ask(socket, "hello", receipts=[message.reference] * has_receipt)
    await in_thread(message.refresh_from_db)
    assert message.state == state


async def test_a_newer_socket_replaces_the_older_one(token):
    async with opened(HOST_PATH, token=token) as older, opened(HOST_PATH, token=token) as newer:
        await ask(older, "hello")
        await ask(newer, "hello")
        while (output := await older.receive_output(PATIENCE))["type"] != "websocket.close":
            pass
        assert output["code"] == CLOSE_REPLACED
        assert await ask(newer, "ping") == {"id": 1, "result": {}}


async def test_only_a_host_token_is_admitted(api):
    assert not await admits(HOST_PATH, token=api.secret)


@pytest.mark.parametrize(
    ("request_name", "said", "read_again"),
    [("message.held", {"reason": "busy"}, set()), ("message.claim", {"attempt": 1}, {"messages"})],
)
def test_a_message_on_its_way_has_only_what_it_can_change_read_again(
    host, queue, monkeypatch, request_name, said, read_again
):
    message, woken = queue(), set()
    monkeypatch.setattr(wakeups, "wake_host", lambda host_id, section="": woken.add(section))
    link.answer(host, request_name, {"id": message.pk, **said})
    assert woken == read_again


def test_a_host_reads_its_offers_again_only_when_a_message_becomes_due_or_stops_being_so(host, tab, queue, monkeypatch):
    woken = []
    monkeypatch.setattr(wakeups, "wake_host", lambda host_id, section="": woken.append(section))
    message = queue()
    assert set(woken) == {"messages", "patience"}
    for request, said, read_again in [
        ("message.claim", {"id": message.pk, "attempt": 1}, ["messages"]),
        ("message.release", {"id": message.pk, "attempt": 1}, ["messages"]),
        ("message.claim", {"id": message.pk, "attempt": 2}, ["messages"]),
        ("message.typed", {"id": message.pk, "attempt": 2}, []),
        ("message.received", {"tab": tab.pk, "references": [message.reference]}, []),
    ]:
        woken.clear()
        link.answer(host, request, said)
        assert woken == read_again, request
    message.refresh_from_db()
    assert message.state == "delivered"
