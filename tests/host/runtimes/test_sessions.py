import json
import os
from pathlib import Path

import pytest

from maiterm.common.protocol import AgentState

ID = "9ccec424-c4ba-486d-9c1b-a147db691a84"


def write(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", f"projects/-app/{ID}.jsonl"),
        ("codex", "CODEX_HOME", f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{ID}.jsonl"),
    ],
)
def test_a_session_is_looked_for_where_the_launch_kept_it(runtime, environment, tmp_path, name, variable, file):
    write(tmp_path / "elsewhere" / file)
    moved = environment | {variable: str(tmp_path / "elsewhere")}
    assert runtime(name).has_session(ID, folder=tmp_path, environment=moved)
    assert not runtime(name).has_session(ID, folder=tmp_path, environment=environment)


def test_a_gemini_session_resumes_only_from_its_own_folder(runtime, environment, tmp_path):
    config = Path(environment["HOME"], ".gemini")
    write(config / "projects.json", {"projects": {str(tmp_path.resolve() / "app"): "app"}})
    write(config / "tmp/app/chats" / f"session-2026-01-02T03-04-{ID[:8]}.jsonl")
    assert runtime("gemini").has_session(ID, folder=tmp_path / "app", environment=environment)
    assert not runtime("gemini").has_session(ID, folder=tmp_path, environment=environment)


@pytest.fixture
def claude_record(environment):
    path = Path(environment["HOME"], ".claude", "sessions", f"{os.getpid()}.json")
    return lambda status: write(path, {"pid": os.getpid(), "sessionId": ID, "status": status})


@pytest.mark.parametrize(
    ("status", "state"),
    [("busy", AgentState.BUSY), ("shell", AgentState.IDLE), ("waiting", AgentState.DIALOG), ("newer", None)],
)
def test_claudes_status_is_found_by_its_process_or_behind_a_wrapper(runtime, environment, claude_record, status, state):
    claude_record(status)
    assert runtime("claude").status(pid=os.getpid(), session_id="", environment=environment) is state
    assert runtime("claude").status(pid=os.getppid(), session_id=ID, environment=environment) is state


def test_a_record_from_before_a_reboot_is_not_a_live_session(runtime, environment, claude_record):
    record = claude_record("busy")
    assert runtime("claude").session_process(ID, environment=environment) == os.getpid()
    os.utime(record, (1000, 1000))
    assert runtime("claude").session_process(ID, environment=environment) is None
    assert runtime("claude").status(pid=os.getpid(), session_id=ID, environment=environment) is None
