"""A stand-in for the model APIs of Anthropic, OpenAI and Google, which obeys the newest prompt.

do:tool NAME {json}   call the tool whose name ends with NAME
do:hold               stream a reply until `release()`
do:fail [STATUS]      answer with that HTTP error, or with 400
do:limit SECONDS      answer that the plan is used up for that long
do:say TEXT           reply with that text
anything else         reply at once
"""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.agents.model_apis import APIS, Call

_ORDER = re.compile(r"do:(tool (?P<tool>\S+) |say (?P<words>.+)|hold|fail(?: (?P<status>\d+))?|limit (?P<seconds>\d+))")
# The CLIs ask for these with the whole conversation and all their tools.
_HOUSEKEEPING = re.compile("(?i)SUGGESTION MODE|summary of the conversation|CONTEXT CHECKPOINT|state_snapshot")


@dataclass(frozen=True)
class Request:
    """One request of a turn. `prompts` are the conversation's, oldest first; `text` is every string in it."""

    prompts: list[str]
    after_tool: bool
    text: str


@dataclass(frozen=True)
class Failure:
    status: int
    error: dict
    headers: dict


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.proxied = []  # it also stands in for a proxy, which is sent whole URLs
        self.resets_at = {}  # by the prompt that brought a limit about
        self._released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self.shutdown()
        self.server_close()

    def release(self):
        released, self._released = self._released, threading.Event()
        released.set()

    def hold(self):
        return _until(self._released)

    def is_aside(self, api, body):
        return not api.tools(body) or bool(_HOUSEKEEPING.search("".join(api.conversation(body)[0][-1:])))

    def reply_to(self, api, body):
        """A Call, the pieces of a text, or a Failure."""
        prompts, after_tool = api.conversation(body)
        newest = prompts[-1] if prompts else ""
        if self.is_aside(api, body):
            return ["MOCK-ASIDE"]
        released = self._released
        self.requests.append(Request(prompts, after_tool, "\n".join(_strings(body))))
        order = None if after_tool else _ORDER.search(newest)
        if not order:
            return [reply_text(len(self.requests) - 1)]
        if order["tool"]:
            return Call(order["tool"], json.JSONDecoder().raw_decode(newest[order.end() :])[0])
        if order["words"]:
            return [order["words"], "\n\n", reply_text(len(self.requests) - 1)]
        if order["seconds"]:
            resets_at = self.resets_at.setdefault(newest, int(time.time()) + int(order["seconds"]))
            return used_up(resets_at, api.path) if time.time() < resets_at else [reply_text(len(self.requests) - 1)]
        if order[1] == "hold":
            return _until(released)
        status = int(order["status"] or 400)
        return Failure(status, {"type": "invalid_request_error", "code": status, "message": "mock failure"}, {})


def used_up(resets_at, path="/responses"):
    """As each provider says it."""
    error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at, "message": "quota used up"}
    if "messages" in path:
        facts = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
        return Failure(429, error, {f"anthropic-ratelimit-unified-{name}": value for name, value in facts.items()})
    if "responses" in path:
        facts = {"used-percent": 100, "window-minutes": 300, "reset-at": resets_at}
        return Failure(429, error, {f"x-codex-primary-{name}": value for name, value in facts.items()})
    if "completions" in path:
        return Failure(429, error, {"retry-after": resets_at - int(time.time())})
    day = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}
    return Failure(429, {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "quota used up", "details": [day]}, {})


def reply_text(index):
    return f"MOCK-REPLY-{index}-END"


def _until(released):
    yield "MOCK-HOLDING\n\n"
    while not released.wait(0.5):
        yield "."


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def parse_request(self):
        if (parsed := super().parse_request()) and not self.path.startswith("/"):
            self.server.proxied.append(self.path)
        return parsed

    def do_CONNECT(self):
        """Whatever was asked for, the tunnel leads here."""
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def do_GET(self):
        self._send(404, {})

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        api = next((api for api in APIS if path.endswith(api.path)), None)
        with suppress(OSError):  # the client hangs up on Esc
            if path.endswith(("count_tokens", ":countTokens")):
                self._send(200, {"input_tokens": 10, "totalTokens": 10})
            elif not api:
                self._send(404, {})
            elif not (body.get("stream") or "stream" in path):
                self._send(200, api.aside(body))
            elif isinstance(reply := self.server.reply_to(api, body), Failure):
                self._send(reply.status, {"type": "error", "error": reply.error}, reply.headers)
            else:
                self._stream(api.events(body, reply))

    def _send(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
