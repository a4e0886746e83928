import json
from pathlib import Path

import pytest

from maiterm.host.runtimes.base import EventKind, Todos

KINDS = {
    EventKind.SESSION: """claude-SessionStart codex-SessionStart gemini-SessionStart gemini-PreCompress-manual""",
    EventKind.PROMPT: "claude-UserPromptSubmit codex-UserPromptSubmit gemini-BeforeAgent opencode-chat.message",
    EventKind.TOOL: """claude-PreToolUse claude-PostToolUse codex-PreToolUse codex-PostToolUse gemini-AfterTool
        opencode-permission.replied""",
    EventKind.DIALOG: "claude-PermissionRequest codex-PermissionRequest gemini-Notification opencode-permission.asked",
    EventKind.TURN_FAILED: "claude-StopFailure",
    EventKind.TURN_ENDED: """claude-Stop codex-Stop codex-Interrupt gemini-AfterAgent opencode-session.idle
        opencode-session.error""",
    EventKind.SESSION_ENDED: "claude-SessionEnd",
}


@pytest.fixture
def event(runtime, payloads, environment):
    return lambda name, **more: runtime(name.split("-")[0]).event(payloads[name] | more, environment=environment)


def test_every_recorded_payload_means_what_it_should(event, payloads):
    def expected(name):
        return next((kind for kind, names in KINDS.items() if name.startswith(tuple(names.split()))), None)

    assert {name: event(name) and event(name).kind for name in payloads} == {name: expected(name) for name in payloads}


@pytest.mark.parametrize("name", KINDS[EventKind.PROMPT].split())
def test_a_prompt_hook_carries_the_text_and_the_session_and_can_deliver_a_missed_briefing(event, runtime, name):
    assert event(name).prompt == "⟦FOLLOW-UP⟧ line one\nline two é 日本語"
    assert runtime(name.split("-")[0]).valid_session(event(name).session_id)
    assert event(name).takes_briefing
    assert not event(name).needs_briefing


def test_every_fresh_context_is_owed_a_briefing(event, payloads):
    fresh = {name for name in payloads if "-SessionStart-" in name} | {"gemini-PreCompress-manual"}
    assert {name for name in payloads if event(name) and event(name).needs_briefing} == fresh


def test_gemini_is_briefed_with_a_prompt_because_it_drops_what_session_start_prints(event, runtime, payloads):
    assert not event("gemini-SessionStart-resume").takes_briefing
    printed = json.loads(runtime("gemini").briefing_output(payloads["gemini-BeforeAgent"], "Hello"))
    assert printed == {"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": "Hello"}}


def test_the_end_of_an_old_session_does_not_move_the_tab_back_to_it(event):
    assert event("claude-SessionEnd-clear").session_id == ""


def test_an_api_error_says_what_went_wrong(event):
    error = {"error": {"name": "APIError", "data": {"message": "Overloaded"}}}
    failed = event("opencode-session.error", properties=error)
    assert (failed.kind, failed.detail) == (EventKind.TURN_FAILED, "Overloaded")
    assert event("claude-StopFailure").detail == "API Error: 400 mock failure"


class TestClaudesOwnTasks:
    @pytest.fixture
    def store(self, environment, payloads):
        def write(task_id, **fields):
            folder = Path(environment["HOME"], ".claude", "tasks", payloads["claude-Stop-with-cron"]["session_id"])
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{task_id}.json").write_text(json.dumps({"id": task_id, **fields}))
            return folder

        return write

    def test_a_new_task_is_reported(self, event):
        created = {"id": "1", "title": "First", "detail": "d1", "status": "pending"}
        assert event("claude-PostToolUse-TaskCreate").todos == Todos([created])

    def test_an_update_is_reported_even_though_the_file_is_gone(self, event):
        completed = event("claude-PostToolUse-TaskUpdate", tool_input={"taskId": "2", "status": "completed"})
        assert completed.todos == Todos([{"id": "2", "status": "completed"}])

    def test_an_update_takes_its_title_from_the_store(self, event, store):
        store("2", subject="Second", status="pending")
        assert event("claude-PostToolUse-TaskUpdate").todos.items == [
            {"id": "2", "title": "Second", "status": "in_progress"}
        ]

    def test_an_update_that_failed_changes_nothing(self, event):
        assert event("claude-PostToolUse-TaskUpdate", tool_response={"success": False, "taskId": "2"}).todos is None

    def test_the_store_is_read_in_order_after_a_turn_and_never_passes_for_the_whole_list(self, event, store):
        store("10", subject="Tenth")
        (store("2", subject="Second") / "3.json").write_text('{"id": "3", "sub')
        expected = Todos([{"id": "2", "title": "Second"}, {"id": "10", "title": "Tenth"}], whole=False)
        assert event("claude-Stop-with-cron").todos == expected

    def test_an_emptied_store_deletes_nothing(self, event):
        assert event("claude-Stop-with-cron").todos is None

    def test_an_item_of_a_rewritten_list_keeps_its_id_when_it_moves(self, event):
        before = event("claude-PostToolUse-TodoWrite").todos
        listed = [{"content": "Zero", "status": "pending"}, {"content": "One", "status": "completed"}]
        after = event("claude-PostToolUse-TodoWrite", tool_input={"todos": listed}).todos
        assert after.whole
        assert after.items[1] == {"id": before.items[0]["id"], "title": "One", "status": "completed"}

    def test_a_subagents_list_does_not_replace_the_agents(self, event):
        assert event("claude-PostToolUse-TodoWrite", agent_id="a1").todos is None
