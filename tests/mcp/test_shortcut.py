import json

import pytest
from channels.testing import HttpCommunicator

from maiterm.asgi import application
from maiterm.core.actions.tokens import issue_tab_token
from maiterm.mcp import endpoint, shortcut
from tests.support.recorded_calls import RECORDED, as_sent_by
from tests.support.sockets import PATIENCE

HEADERS = {
    "host": "127.0.0.1:8737",
    "content-type": "application/json",
    "accept": "application/json, text/event-stream",
}


def call(number=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}).encode()


def encoded(headers):
    return [(name.encode(), value.encode()) for name, value in (HEADERS | headers).items()]


async def post(token, body, headers):
    sent = encoded(headers | {"authorization": f"Bearer {token}"})
    response = await HttpCommunicator(application, "POST", "/mcp", body, sent).get_response(PATIENCE)
    return response["status"], dict(response["headers"])[b"content-type"], json.loads(response["body"])


@pytest.fixture
def token(transactional_db, tab):
    return issue_tab_token(tab=tab)


async def test_the_shortcut_answers_as_the_sdk_would(token, monkeypatch):
    bodies = [
        call(name="listTasks"),
        call("seven", name="listTasks", arguments={"status": "é"}, _meta={"progressToken": 1}),
        call(name="noSuchTool", arguments={}),
    ]
    versions = [{"mcp-protocol-version": version} if version else {} for version in shortcut._VERSIONS]
    cases = [(body, headers) for body in bodies for headers in versions]
    recorded = [as_sent_by(client, name) for client in RECORDED for name in ("listTasks", "noSuchTool")]
    cases += [(call(**params), headers) for headers, params in recorded]
    assert all(shortcut.usual_call({"headers": encoded(headers)}, body) for body, headers in cases)
    ours = [await post(token, *case) for case in cases]
    monkeypatch.setattr(endpoint, "usual_call", lambda scope, body: None)
    assert ours == [await post(token, *case) for case in cases]


async def test_with_any_meta_or_routing_header_the_answer_is_the_sdks(token, monkeypatch):
    cases = []
    for headers, params in (as_sent_by(client, "listTasks") for client in list(RECORDED)[:2]):
        keys = ["progressToken", "traceparent", *shortcut._ENVELOPE, "io.modelcontextprotocol/logLevel"]
        odd = [None, True, 1.5, "x", [], {}, {"roots": 1}]
        metas = [*odd, *(params["_meta"] | {key: value} for key in keys for value in odd)]
        metas += [{key: value for key, value in params["_meta"].items() if key != left_out} for left_out in keys]
        cases += [(call(name="listTasks", _meta=meta), headers) for meta in metas]
        cases += [(call(**params), headers | {name: "other"}) for name in ("mcp-name", "mcp-method")]
    taken = [(body, headers) for body, headers in cases if shortcut.usual_call({"headers": encoded(headers)}, body)]
    ours = [await post(token, *case) for case in taken]
    monkeypatch.setattr(endpoint, "usual_call", lambda scope, body: None)
    assert 0 < len(taken) < len(cases)
    assert ours == [await post(token, *case) for case in taken]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"{", {}),
        (b"[" * 100_000, {}),
        (b"[%s]" % call(name="listTasks"), {}),
        (call(None, name="listTasks"), {}),
        (call(True, name="listTasks"), {}),
        (call(name=7), {}),
        (call(name="listTasks", arguments=[]), {}),
        (call(name="listTasks", arguments={"limit": float("nan")}), {}),
        (call(name="listTasks", arguments={"search": "\ud800"}), {}),
        (call(name="listTasks", task={}), {}),
        (call(name="listTasks"), {"mcp-protocol-version": "2026-07-28"}),
        (call(name="listTasks"), {"content-type": "text/plain"}),
        (call(name="listTasks"), {"accept": "text/html"}),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_an_unusual_request_is_left_to_the_sdk(body, headers):
    assert shortcut.usual_call({"headers": encoded(headers)}, body) is None
