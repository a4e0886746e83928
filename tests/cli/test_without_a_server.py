import subprocess
import sys

import pytest

from maiterm.common.home import Connection, Home
from maiterm.host import hook
from tests.support.servers import unused_port

NEEDING_THE_SERVER = [
    *("tabs", "tabs close 1", "tabs reload 1", "resume --all", "resume 1", "watch", "services", "open", "preferences"),
    *("tasks", "tasks show 1", "tasks add x", "tasks move 1 done", "tasks note 1 x", "preferences overlord off"),
    *("follow-ups", "follow-ups add x --in 5", "follow-ups send 1", "follow-ups remove 1", "doctor"),
    *("decisions", "decisions answer 1 x", "decisions dismiss 1", "decisions allow 1", "decisions decline 1"),
]


@pytest.mark.parametrize("ran_before", [False, True])
@pytest.mark.parametrize("line", NEEDING_THE_SERVER)
def test_a_command_says_in_one_line_that_the_server_is_down(line, ran_before, tmp_path, monkeypatch, failure):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "tmux").write_text("#!/bin/sh\necho tmux 3.4")
    (tmp_path / "tmux").chmod(0o755)
    if ran_before:
        Home(tmp_path).save_connection(Connection(f"http://127.0.0.1:{unused_port()}", "token", "token"))

    assert failure(*line.split()) == "maiterm: The server is not running. Start it with: maiterm up --detach\n"


@pytest.mark.parametrize("arguments", [["-m", "maiterm.cli", "--help"], ["-S", hook.__file__]])
def test_help_and_the_hook_import_nothing_heavy(arguments):
    command = [sys.executable, "-I", "-X", "importtime", *arguments]
    done = subprocess.run(command, env={}, input="{}", capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "os" in imported
    assert not imported & {"django", "celery", "textual"}
