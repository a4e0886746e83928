"""Each of these ends in one line that says what to do, and never in a traceback or a claim of success."""

import io
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from maiterm.common.home import Connection, Home
from tests.support.servers import unused_port


@pytest.mark.parametrize(
    ("variable", "value", "line", "said"),
    [
        ("MAITERM_HOME", "~no-such-user/data", "tabs", "Set MAITERM_HOME"),
        ("MAITERM_SSH", 'ssh "unclosed', "host --ssh box", "MAITERM_SSH is not a command"),
        ("MAITERM_SSH", "", "host --ssh box", "MAITERM_SSH is not a command"),
        ("MAITERM_SSH", "echo", "host --ssh box", "is not maiterm's answer"),
        ("MAITERM_HOST_TOKEN", "token", "host --server http://[", "is not a server's address"),
    ],
)
def test_a_bad_setting_or_address_is_named(failure, monkeypatch, variable, value, line, said):
    monkeypatch.setenv(variable, value)
    assert said in failure(*line.split())


def test_a_settings_file_in_another_encoding_is_named(failure, tmp_path):
    (tmp_path / "settings.env").write_text("MAITERM_SSH=ssh", encoding="utf-16")
    assert "settings.env is not UTF-8" in failure("host", "--ssh", "box")


def test_a_detail_that_is_not_text_is_refused(failure, tmp_path, monkeypatch):
    Home(tmp_path).save_connection(Connection(f"http://127.0.0.1:{unused_port()}", "token", "token"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"caf\xe9"), encoding="utf-8"))
    assert "Standard input is not utf-8 text" in failure("tasks", "edit", "1", "--detail", "-")


@pytest.mark.parametrize(("status", "body"), [(301, b""), (502, b""), (404, b'{"detail": "Not Found"}')])
def test_a_proxys_or_another_programs_reply_is_not_taken_for_the_servers(failure, tmp_path, status, body):
    class Other(BaseHTTPRequestHandler):
        def do_DELETE(self):
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.handle_request, daemon=True).start()
        Home(tmp_path).save_connection(Connection(f"http://127.0.0.1:{other.server_port}", "token", "token"))
        assert f"(HTTP {status}). Check whether it was done" in failure("follow-ups", "remove", "1")
