"""Starting a CLI is slow, so each test takes one through several promises in a row."""

import pytest

pytestmark = [pytest.mark.agents, pytest.mark.timeout(600)]

DRAFT = "half a thought"
LONG_PROMPT = "\n".join(["!touch ran.txt", "/clear", "", "  é 日本語 " + "word " * 200 + "end", "a last backslash \\"])


def test_each_follow_up_reaches_the_model_once_and_only_when_it_is_safe(real, maiterm):
    steps = [
        it_is_briefed_and_files_a_task,
        its_own_follow_up_comes_back,
        a_long_prompt_arrives_word_for_word,
        a_draft_holds_it,
        a_running_turn_holds_it,
        it_arrives_after_esc,
        a_permission_dialog_holds_it,
        word_of_a_cleared_question_waits_for_the_turn,
        it_survives_a_killed_server,
    ]
    expected = [words for step in steps if (words := step(real, maiterm))]
    real.say("That is all.")
    typed = real.typed_messages()
    assert len(typed) == len(expected)
    assert all(words in message for words, message in zip(expected, typed, strict=True))


def it_is_briefed_and_files_a_task(real, maiterm):
    assert "you are tab “picker”" in real.say("Hello.").text
    assert real.cli.own_hook_mark.exists(), "the user's own hook must run beside ours"
    real.call("createTasks", tasks=[{"title": "Weigh the crates"}])
    [task] = maiterm.rows(f"projects/{real.tab.project}/tasks/")
    assert (task["title"], task["tab"]) == ("Weigh the crates", real.tab.id)


def its_own_follow_up_comes_back(real, maiterm):
    real.call("createFollowUp", prompt="Look at the deploy.", in_minutes=30)
    [follow_up] = maiterm.rows(f"tabs/{real.tab.id}/follow-ups/")
    since = len(real.model.requests)
    maiterm.make_due(follow_up["id"])
    real.tab.wait_for_follow_up(follow_up["id"])
    assert real.finish_turn("Look at the deploy.", since=since).prompts[-1].startswith("⟦FOLLOW-UP⟧")
    return "Look at the deploy."


def a_long_prompt_arrives_word_for_word(real, maiterm):
    arrives(real, real.tab.follow_up(LONG_PROMPT), LONG_PROMPT)
    assert not (maiterm.folder / "ran.txt").exists()
    return LONG_PROMPT


def a_draft_holds_it(real, maiterm):
    real.paste(DRAFT)
    real.press("Home")
    follow_up = held(real, "After the draft.", by="draft")
    assert DRAFT in real.tab.screen()
    real.press("End")
    real.tab.keys("-N", str(len(DRAFT)), "BSpace")
    arrives(real, follow_up, "After the draft.")
    assert not real.model_has_heard(DRAFT)
    return "After the draft."


def a_running_turn_holds_it(real, maiterm):
    real.begin_long_turn()
    follow_up = held(real, "After the turn.", by="busy")
    real.model.release()
    return arrives(real, follow_up, "After the turn.")


def it_arrives_after_esc(real, maiterm):
    real.begin_long_turn()
    follow_up = held(real, "After the interruption.", by="busy")
    real.press(*real.cli.interrupt)
    return arrives(real, follow_up, "After the interruption.")


def a_permission_dialog_holds_it(real, maiterm):
    real.submit(real.cli.needs_permission)
    real.tab.wait_until("dialog")
    follow_up = held(real, "After the dialog.", by="dialog")
    real.press("Escape")
    arrives(real, follow_up, "After the dialog.")
    assert not (maiterm.folder / "allowed.txt").exists()
    return "After the dialog."


def word_of_a_cleared_question_waits_for_the_turn(real, maiterm):
    [task] = maiterm.rows(f"projects/{real.tab.project}/tasks/")
    real.call("updateTasks", updates=[{"id": task["id"], "ask": {"text": "Pounds or kilos?"}}])
    real.begin_long_turn()
    maiterm.patch(f"tasks/{task['id']}/", lane="review")
    real.tab.wait_for(lambda: any("busy" in (each["held_by"] or "") for each in maiterm.rows("messages/")), "the hold")
    real.model.release()
    words = "“Weigh the crates” to Review without answering your question"
    assert real.finish_turn(words).prompts[-1].startswith("⟦QUESTION CLEARED⟧")
    return words


def it_survives_a_killed_server(real, maiterm):
    real.begin_long_turn()
    follow_up = held(real, "After the crash.", by="busy")
    agent = real.tab.agent_pid()
    maiterm.kill_server()
    real.model.release()
    maiterm.start()
    arrives(real, follow_up, "After the crash.")
    assert real.tab.agent_pid() == agent
    real.call("createTasks", tasks=[{"title": "Made after the crash"}])
    assert len(maiterm.rows(f"projects/{real.tab.project}/tasks/")) == 2
    return "After the crash."


def held(real, prompt, *, by):
    follow_up = real.tab.follow_up(prompt)
    real.tab.wait_for_follow_up(follow_up, "due", held_by=by)
    assert prompt not in real.tab.screen()
    return follow_up


def arrives(real, follow_up, prompt):
    real.tab.wait_for_follow_up(follow_up)
    real.finish_turn(prompt)
    return prompt
