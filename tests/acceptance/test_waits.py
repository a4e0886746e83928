"""Conditions, webhooks and repeats from the command line, with a real server, host and demo agent."""

import json
import re
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.installation import MAITERM, Installation

pytestmark = pytest.mark.processes

HOW_TO = Path(__file__).parents[2] / "docs/how-to/conditions.md"


@pytest.fixture(scope="module")
def maiterm(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("waits"))
    (installation.user_home / ".profile").write_text("export FROM_PROFILE=profile-secret UNNAMED=not-passed\n")
    with installation:
        yield installation


def test_a_condition_gets_only_the_variables_that_it_names_and_the_server_gets_none(maiterm):
    tab = maiterm.demo(name="waiter")
    script = 'echo "$MAITERM_VALUE $FROM_PROFILE $FROM_SHELL <$UNNAMED>"; test -e "$MAITERM_VALUE"'
    names = ["--pass-env", "FROM_PROFILE", "--pass-env", "FROM_SHELL"]
    shell = {"FROM_SHELL": "shell-secret"}
    added = maiterm.cli("conditions", "add", "landed", "--script", "-", *names, stdin=script, environment=shell)
    assert added.stderr.startswith("This shell's FROM_SHELL is kept only until maiterm restarts.")
    tried = maiterm.cli("conditions", "try", "landed", "a.csv").stdout
    assert tried == "Not yet: it exited with code 1.\n  │ a.csv [$FROM_PROFILE] [$FROM_SHELL] <>\n"

    (maiterm.folder / "a.csv").touch()
    made = maiterm.cli("follow-ups", "add", "Import it", "--condition", "landed", "--value", "a.csv", "--json")
    tab.wait_for_follow_up(json.loads(made.stdout)["id"])
    [prompt] = tab.transcript.prompts("Import it")
    assert "| a.csv [$FROM_PROFILE] [$FROM_SHELL] <>" in prompt
    stored = b"".join(path.read_bytes() for path in maiterm.home.path.rglob("*") if path.is_file())
    assert not re.search(b"(shell|profile)-secret", stored)

    assert "GONE is set neither" in maiterm.cli("conditions", "edit", "landed", "--pass-env", "GONE").stderr
    assert maiterm.cli("conditions", "try", "landed", "a.csv").stdout.startswith("Broken: it needs GONE")
    maiterm.cli("conditions", "remove", "landed")
    assert "It has: none" in maiterm.cli("conditions", "show", "landed", check=False).stderr
    tab.do("close")


def test_the_how_tos_condition_for_a_url_works(maiterm, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        command = re.search(r"maiterm (conditions add staging .*?\nEOF)", HOW_TO.read_text(), re.DOTALL)[1]
        command = command.replace("https://staging.example.com", f"http://127.0.0.1:{site.server_port}")
        subprocess.run(
            ["sh", "-c", f'"$0" {command}', MAITERM], env=maiterm.environment, cwd=maiterm.folder, check=True
        )
        assert maiterm.cli("conditions", "try", "staging", "health").stdout.startswith("Not yet")
        (tmp_path / "health").write_text("all well")
        assert maiterm.cli("conditions", "try", "staging", "health").stdout.endswith("code 0.\n  │ all well\n")
        site.shutdown()


def test_a_repeat_is_scheduled_sent_paused_and_resumed(maiterm):
    tab = maiterm.demo(name="triager")
    said = maiterm.cli("follow-ups", "add", "Triage", "--repeat", "0 9 29 2 *", "--tab", tab.id).stdout
    assert re.search(r"Repeats at 09:00 on February 29, .* Next: [^;]+; [^;]+; [^;]+\.$", said), said
    number = said.split()[1]
    maiterm.cli("follow-ups", "send", number)
    tab.wait_for(lambda: tab.transcript.prompts("Triage"), "the run")
    maiterm.cli("follow-ups", "pause", number)
    assert "paused; repeats at 09:00" in maiterm.cli("follow-ups").stdout
    assert not json.loads(maiterm.cli("follow-ups", "resume", number, "--json").stdout)["repeat"]["paused"]
    tab.do("close")
