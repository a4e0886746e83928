"""A REST client that behaves as the docs ask: after no reply or a 503 it repeats the request under the same key."""

import json
import time
import uuid
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

REPLY_SECONDS = 30
GIVE_UP_SECONDS = 240


class Client:
    def __init__(self, port, token, record):
        self.port, self.record = port, record
        self.headers = {"Authorization": f"Bearer {token}"}
        self.repeated_writes = []

    def get(self, path):
        return self.request("GET", path)

    def post(self, path, **body):
        return self.request("POST", path, body)

    def rows(self, path):
        rows = []
        while path:
            page = self.get(path)
            rows += page["results"]
            path = (page["next"] or "").partition("/api/v1/")[2]
        return rows

    def request(self, method, path, body=None, *, may_refuse=()):
        """The reply; or None after a refusal, which is a surprise unless its code is in `may_refuse`."""
        headers = self.headers | {"Content-Type": "application/json", "Idempotency-Key": uuid.uuid4().hex}
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError, HTTPException):
                status, text = self._send(method, path, body, headers)
                if status < 300:
                    return json.loads(text or "{}")
                if status != 503 and not any(f'"{code}"' in text for code in may_refuse):
                    self.record.surprises.append(f"{method} {path} got {status} at {time.time():.0f}: {text[:300]}")
                if status < 500:
                    return None
            if method != "GET":
                self.repeated_writes.append(headers["Idempotency-Key"])
            time.sleep(0.5)
        raise TimeoutError(f"{method} {path} had no answer for {GIVE_UP_SECONDS} s.")

    def _send(self, method, path, body, headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=REPLY_SECONDS)) as connection:
            connection.request(method, f"/api/v1/{path}", None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
