"""What became of a prompt, by lines that are cut down from the real CLIs' logs."""

from types import SimpleNamespace

import pytest

from maiterm.host import conversations
from maiterm.host.receipts import Verdict, judge
from maiterm.host.runtimes import transcripts
from maiterm.host.turns import Turn

REFERENCE = "mt-0123456789ab"
TEXT = f"⟦FOLLOW-UP⟧ Count.\n⟦END {REFERENCE}⟧"
ID = "9ccec424-c4ba-486d-9c1b-a147db691a84"
TAKEN = Verdict(taken=True)

CLAUDE_PROMPT = {"parentUuid": None, "type": "user", "message": {"role": "user", "content": TEXT}}
CLAUDE_BLOCKED = {"type": "system", "content": f"UserPromptSubmit operation blocked by hook:No.Original prompt: {TEXT}"}
CLAUDE_STOPPED = {"type": "system", "content": "Operation stopped by hook:No."}
CODEX_PROMPT = {"payload": {"type": "message", "role": "user", "content": [{"type": "input_text", "text": TEXT}]}}
CODEX_ENDED = {"payload": {"type": "task_complete"}}
GEMINI_PROMPT = {"type": "user", "content": [{"text": TEXT}]}
GEMINI_STOPPED = {"type": "info", "content": "Agent execution stopped: No."}


@pytest.mark.parametrize(
    ("name", "lines", "verdict"),
    [
        ("claude", [], None),
        ("claude", [{"type": "queue-operation", "operation": "enqueue", "content": TEXT}], None),
        ("claude", [CLAUDE_PROMPT], TAKEN),
        ("claude", [{"type": "assistant"}, {"attachment": {"type": "queued_command", "prompt": TEXT}}], TAKEN),
        ("claude", [CLAUDE_BLOCKED], Verdict(False, "No.")),
        ("claude", [CLAUDE_PROMPT, CLAUDE_STOPPED], Verdict(False, "No.")),
        ("claude", [CLAUDE_PROMPT, {"type": "assistant"}, CLAUDE_STOPPED], TAKEN),
        ("codex", [CODEX_PROMPT, CODEX_ENDED], TAKEN),
        ("codex", [CODEX_ENDED], Verdict(False)),
        ("codex", [CODEX_ENDED, CODEX_PROMPT], TAKEN),
        ("gemini", [GEMINI_PROMPT], TAKEN),
        ("gemini", [{"type": "user", "content": [{"text": f"Did {REFERENCE} arrive?"}]}], None),
        ("gemini", [{"type": "warning", "content": "Agent execution blocked: No."}], Verdict(False, "No.")),
        ("gemini", [GEMINI_PROMPT, GEMINI_STOPPED], Verdict(False, "No.")),
        ("gemini", [GEMINI_PROMPT, {"type": "gemini", "content": "Yes."}, GEMINI_STOPPED], TAKEN),
    ],
)
def test_a_prompt_is_taken_once_it_is_logged_and_not_refused(runtime, users_file, environment, name, lines, verdict):
    earlier = users_file("log", lines=[CLAUDE_BLOCKED, CODEX_ENDED, GEMINI_STOPPED]).read_text()
    log = users_file("log", earlier, lines=lines)
    assert judge(runtime(name).entries(str(log), offset=len(earlier), environment=environment), REFERENCE) == verdict


@pytest.mark.parametrize(
    ("name", "lines", "kept"),
    [
        ("claude", [CLAUDE_PROMPT, CLAUDE_STOPPED], 0),
        ("claude", [CLAUDE_PROMPT, CLAUDE_STOPPED, CLAUDE_PROMPT], 1),
        ("claude", [CLAUDE_PROMPT, CLAUDE_BLOCKED], 1),
        ("claude", [CLAUDE_PROMPT, {"type": "assistant"}, CLAUDE_STOPPED], 1),
        ("gemini", [GEMINI_PROMPT, GEMINI_STOPPED], 0),
        ("gemini", [GEMINI_PROMPT, GEMINI_STOPPED, GEMINI_PROMPT], 1),
        ("gemini", [GEMINI_PROMPT, {"type": "gemini", "content": "Yes."}, GEMINI_STOPPED], 1),
    ],
)
def test_a_prompt_that_a_hook_stopped_is_no_part_of_the_conversation(name, lines, kept):
    logged = [line | {"uuid": f"line {number}", "id": f"line {number}"} for number, line in enumerate(lines)]
    reader = SimpleNamespace(valid_session=bool, conversation=lambda *_, **__: getattr(transcripts, name)(logged))
    record = SimpleNamespace(session_id=ID, working_folder="", variables={})
    found = conversations.read(SimpleNamespace(runtime=reader, record=record, turn=Turn()))
    assert [turn["prompt"] for turn in found["turns"]] == [TEXT] * kept


def test_a_session_that_was_never_prompted_cannot_be_resumed(runtime, users_file, environment, tmp_path):
    def resumable(name):
        return runtime(name).has_session(ID, folder=tmp_path, environment=environment)

    users_file(".gemini/projects.json", {"projects": {str(tmp_path.resolve()): "app"}})
    gemini = [{"sessionId": ID}, {"type": "user", "content": [{"text": "<session_context>"}]}]
    claude = [{"type": "worktree-state"}]
    for prompted in (False, True):
        users_file(f".gemini/tmp/app/chats/session-1-{ID[:8]}.jsonl", lines=gemini + [GEMINI_PROMPT] * prompted)
        users_file(f".claude/projects/-app/{ID}.jsonl", lines=claude + [CLAUDE_PROMPT] * prompted)
        assert (resumable("gemini"), resumable("claude")) == (prompted, prompted)


def test_claudes_folder_is_its_sessions_and_not_its_shells(runtime, environment):
    payload = {"hook_event_name": "Stop", "cwd": "/my.app/src", "transcript_path": f"/c/projects/-my-app/{ID}.jsonl"}
    assert runtime("claude").event(payload, environment=environment).folder == "/my.app"
