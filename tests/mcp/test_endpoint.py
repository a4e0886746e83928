import asyncio
import json
import threading

import pytest
from channels.testing import HttpCommunicator
from django.db import OperationalError

from maiterm.asgi import application
from maiterm.common.limits import REPLY_BYTES
from maiterm.core.actions.tokens import issue_tab_token
from maiterm.core.actors import SYSTEM
from maiterm.core.database import in_thread
from maiterm.core.models import Tab
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.models import Message
from maiterm.mcp import briefing, tools
from maiterm.mcp.arguments import record, typed
from tasks_app.messages import DELETED
from tests.support.sockets import PATIENCE

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def offer(name, handler, offered=lambda tab: True):
    tools.register(tools.Tool(name, "", record(text=typed("string")), handler, offered))


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setattr(tools, "_tools", [])
    monkeypatch.setattr(briefing, "_parts", [briefing.Part(1, lambda tab: f"Hello {tab.name}.", lambda tab: "")])
    offer("echo", lambda tab, text: f"{tab.name}: {text}")
    offer("hidden", lambda tab: "ran", offered=lambda tab: False)


@pytest.fixture
def token(transactional_db, tab):
    return issue_tab_token(tab=tab)


def posting(token, method, **params):
    headers = {
        "host": "127.0.0.1:8737",
        "authorization": f"Bearer {token}",
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
    }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    return HttpCommunicator(application, "POST", "/mcp", body, encoded)


async def rpc(token, method, **params):
    response = await posting(token, method, **params).get_response(PATIENCE)
    return json.loads(response["body"]).get("result", response["status"])


async def test_the_token_alone_says_which_tab_calls(registry, token):
    assert (await rpc(token, "initialize", **HELLO))["instructions"] == "Hello main."
    assert [tool["name"] for tool in (await rpc(token, "tools/list"))["tools"]] == ["echo"]
    result = await rpc(token, "tools/call", name="echo", arguments={"text": "hi"})
    assert result["content"] == [{"type": "text", "text": "main: hi"}]
    assert "structuredContent" not in result


async def test_no_other_kind_of_token_is_taken(token, api):
    assert [await rpc(secret, "tools/list") for secret in ("", api.secret, f"{token}x")] == [401] * 3


def test_a_hidden_tool_cannot_be_called(registry, agent):
    assert agent.refused("hidden") == "unknown_tool: hidden is not available in this tab. Available: echo."


def test_no_reply_passes_the_limit(registry, agent):
    reply = agent.call("echo", text="é" * REPLY_BYTES)
    assert len(reply.encode()) <= REPLY_BYTES
    assert "reply cut" in reply


def test_a_full_disk_is_named(registry, agent):
    def write(tab):
        raise OperationalError("database or disk is full")

    offer("write", write)
    assert agent.refused("write").startswith("disk_full:")


def test_every_schema_is_flat():
    schemas = json.dumps([tool.schema for tool in tools._tools])
    assert "properties" in schemas
    assert not [mark for mark in ("$ref", "anyOf", "oneOf", '"type": [') if mark in schemas]


async def test_tools_that_wait_for_a_host_hold_up_no_other_call(registry, token):
    answered = threading.Event()
    wait = tools.Tool("log", "", record(), lambda tab: str(answered.wait(PATIENCE)), lambda tab: True, waits=True)
    tools.register(wait)
    waiting = [asyncio.create_task(rpc(token, "tools/call", name="log")) for _ in range(12)]
    for _ in range(3):
        await rpc(token, "tools/call", name="echo", arguments={"text": "hi"})
    answered.set()
    assert {result["content"][0]["text"] for result in await asyncio.gather(*waiting)} == {"True"}


async def test_writers_that_wait_hold_up_no_read(registry, token):
    unlocked = threading.Event()
    write = tools.Tool("write", "", record(), lambda tab: str(unlocked.wait(PATIENCE)), lambda tab: True)
    tools.register(write, tools.Tool("read", "", record(), lambda tab: "Read.", lambda tab: True, read_only=True))
    waiting = [asyncio.create_task(rpc(token, "tools/call", name="write")) for _ in range(12)]
    for _ in range(3):
        await rpc(token, "tools/call", name="read")
    unlocked.set()
    assert {result["content"][0]["text"] for result in await asyncio.gather(*waiting)} == {"True"}


@pytest.fixture
def waiting_message(token, tab):
    Tab.objects.update(runtime="")
    return Message.objects.filter(pk=queue_message(actor=SYSTEM, tab=tab, kind=DELETED, text="Gone", by_human=False).pk)


async def test_a_message_is_delivered_only_once_its_reply_has_left(registry, token, waiting_message):
    call = posting(token, "tools/call", name="echo", arguments={"text": "hi"})
    await call.send_input({"type": "http.request", "body": call.body})
    await call.send_input({"type": "http.disconnect"})
    await call.wait(PATIENCE)
    assert (await in_thread(waiting_message.get)).state == "due"
    call = posting(token, "tools/call", name="echo", arguments={"text": "hi"})
    await call.send_input({"type": "http.request", "body": call.body})
    await call.wait(PATIENCE)
    assert b"Gone" in [await call.receive_output() for _ in range(2)][1]["body"]
    assert (await in_thread(waiting_message.get)).state == "delivered"
