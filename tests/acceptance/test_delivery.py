"""A follow-up reaches the demo agent once, at the right moment, through a real server, host and tmux."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.installation import ApiError

pytestmark = pytest.mark.processes


@pytest.fixture
def tab(shared):
    opened = shared.demo()
    yield opened
    assert not opened.transcript.misplaced_pastes()
    opened.do("close")


def arrives_once(tab, follow_up, words):
    tab.wait_for_follow_up(follow_up)
    (prompt,) = tab.wait_for(lambda: tab.transcript.prompts(words), "the prompt")
    return prompt


def ask_and_answer(shared, tab, answer):
    task = int(re.search(r"#(\d+)", tab.mcp("createTasks", tasks=[{"title": f"Choose for {tab.id}"}]))[1])
    tab.mcp("updateTasks", updates=[{"id": task, "ask": {"kind": "decision", "text": "Which fruit?"}}])
    shared.post(f"questions/{shared.get(f'tasks/{task}/')['question']['id']}/answer/", text=answer)


@pytest.mark.parametrize("keys", [[], ["Home"]])
def test_a_draft_holds_it_and_is_left_alone(tab, keys):
    tab.keys("half a line", *keys)
    tab.wait_for_screen("half a line")
    follow_up = tab.follow_up("Look at CI")
    tab.wait_for_follow_up(follow_up, "due", held_by="draft")
    tab.keys("Enter")
    arrives_once(tab, follow_up, "Look at CI")
    assert tab.transcript.prompts()[0] == "half a line"


def test_a_dim_suggestion_is_no_draft_and_is_not_submitted(tab):
    tab.prompt("do:suggest run the tests")
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the suggestion")
    assert "run the tests" not in arrives_once(tab, tab.follow_up("Look at CI"), "Look at CI")


def test_no_key_is_sent_to_a_permission_dialog(shared, tab):
    tab.prompt("do:permission")
    tab.wait_until("dialog")
    follow_up = tab.follow_up("Look at CI")
    ask_and_answer(shared, tab, "Pears")
    tab.wait_for_follow_up(follow_up, "due", held_by="dialog")
    tab.keys("n")
    arrives_once(tab, follow_up, "Look at CI")
    tab.wait_for(lambda: tab.transcript.prompts("Pears"), "the answer")
    assert [key["text"] for key in tab.transcript.entries("key") if key["where"] == "dialog"] == ["n"]


def test_it_waits_for_the_turn_while_an_answer_does_not_and_arrives_after_esc(shared, tab):
    tab.prompt("do:slow 600")
    tab.wait_until("busy")
    follow_up = tab.follow_up("Look at CI")
    tab.wait_for_follow_up(follow_up, "due", held_by="busy")
    ask_and_answer(shared, tab, "Pears")
    tab.wait_for(lambda: tab.transcript.prompts("Pears"), "the answer")
    tab.keys("Escape")
    arrives_once(tab, follow_up, "Look at CI")
    assert [entry["mid_turn"] for entry in tab.transcript.entries("prompt")] == [False, True, False]


def test_an_unknown_screen_holds_it_and_a_ticking_clock_does_not(tab):
    tab.prompt("do:clock do:picker")
    tab.wait_for(lambda: tab.transcript.prompts() and "/help" not in tab.screen(), "the picker")
    follow_up = tab.follow_up("Look at CI")
    tab.wait_for_follow_up(follow_up, "due", held_by="recognise")
    tab.keys("Escape")
    arrives_once(tab, follow_up, "Look at CI")


def test_a_slow_agent_and_a_double_click_give_one_copy_with_its_paragraphs(shared, tab):
    text = "/first paragraph\n\n!second, with a tab\tand naïve 漢字\n\nthird\\"
    tab.prompt("do:late-hook 3")
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the turn's end")
    follow_up = shared.post(f"tabs/{tab.id}/follow-ups/", prompt=text, in_minutes=5)["id"]

    def click(_):
        with suppress(ApiError):
            shared.post(f"follow-ups/{follow_up}/send/")

    with ThreadPoolExecutor() as clicks:
        list(clicks.map(click, range(2)))
    assert text in arrives_once(tab, follow_up, "first paragraph")
    arrives_once(tab, tab.follow_up("The next"), "The next")
    assert len(tab.transcript.entries("paste")) == 2


def test_keys_in_the_agents_pane_hold_it_and_keys_in_a_side_pane_do_not(shared, tab):
    terminal = shared.terminal()
    terminal.enter(f"maiterm attach {tab.id}")
    terminal.wait_for_screen("/help")
    tab.keys("x")  # until the human's first key is in, however slowly the test runs
    tab.wait_for_screen("x")
    follow_up = tab.follow_up("Look at CI")

    def while_typing(key, condition):
        return lambda: terminal.keys(key) or condition(shared.get(f"follow-ups/{follow_up}/"))

    tab.wait_for(while_typing("BSpace", lambda row: "typing" in (row["held_by"] or "")), "the hold")
    shared.tmux("split-window", "-h", "-t", tab.pane, "cat")
    tab.wait_for(while_typing("z", lambda row: row["state"] == "delivered"), "the delivery")
    assert "z" not in tab.transcript.texts("key")


def test_it_arrives_once_after_the_server_is_killed(shared, tab):
    tab.prompt("do:slow 600")
    tab.wait_until("busy")
    follow_up = tab.follow_up("Look at CI")
    tab.wait_for_follow_up(follow_up, "due", held_by="busy")
    shared.kill_server()
    tab.keys("Escape")
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the turn's end")
    tab.prompt("/compact")
    tab.wait_for(lambda: len(tab.transcript.texts("briefing")) == 2, "the cached briefing")
    shared.start()
    arrives_once(tab, follow_up, "Look at CI")


def test_a_host_killed_after_enter_types_nothing_again_and_the_late_receipt_counts(shared, tab):
    tab.prompt("do:late-hook 3")
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the turn's end")
    keys = len(tab.transcript.entries("key"))
    follow_up = tab.follow_up("Look at CI")
    tab.wait_for(lambda: len(tab.transcript.entries("key")) > keys, "Enter")
    shared.kill_host()
    arrives_once(tab, follow_up, "Look at CI")
    assert len(tab.transcript.entries("paste")) == 1


def test_a_host_killed_before_enter_leaves_it_unconfirmed_and_never_types_it_again(shared):
    shared.add_shell_runtime()
    tab = shared.run("shell", "echo ready; cat >/dev/null")  # its box never shows a draft, so the host waits
    first = tab.follow_up("Look at CI")
    tab.wait_for_screen("Look at CI")
    shared.kill_host()
    tab.wait_for_follow_up(first, "unconfirmed")
    tab.follow_up("The next")
    tab.wait_for_screen("The next")
    assert tab.screen().count("Look at CI") == 1
    shared.kill_host()
    tab.do("close")


def test_one_that_came_due_while_all_was_stopped_says_how_late_and_a_cancelled_one_never_comes(shared, tab):
    late = shared.post(f"tabs/{tab.id}/follow-ups/", prompt="Look at CI", in_minutes=5)["id"]
    tab.keys("x")
    tab.wait_for_screen("x")
    cancelled = tab.follow_up("Never mind")
    tab.wait_for_follow_up(cancelled, "due", held_by="draft")
    shared.api("DELETE", f"follow-ups/{cancelled}/")
    shared.stop()
    tab.keys("BSpace")
    shared.make_due(late, late=175 * 60)
    shared.start()
    assert re.search(r"2 h 5[56] min late", arrives_once(tab, late, "Look at CI"))
    assert len(tab.transcript.entries("paste")) == 1


def test_a_message_that_is_left_in_the_box_is_known_as_ours_and_goes_in_with_one_click(shared, tab):
    def card():
        return next((each for each in shared.rows("decisions/") if "Left behind." in str(each["parts"])), None)

    def buttons():
        return {action["name"]: action["path"] for action in card()["actions"]}

    arrives_once(tab, tab.follow_up("do:ignore-enter"), "ignore-enter")
    left = tab.follow_up("Left behind.")
    behind = tab.follow_up("Next in line.")
    tab.wait_for_follow_up(behind, "due", held_by="an earlier message is still in the input box")
    tab.wait_for(lambda: card() and "submit" in buttons(), "the button")

    tab.type("x")
    tab.wait_for_follow_up(behind, "due", held_by="draft")
    assert "submit" not in buttons()
    tab.keys("BSpace")
    tab.wait_for(lambda: "submit" in buttons(), "the button again")

    shared.post(buttons()["submit"])
    assert arrives_once(tab, left, "Left behind.").count("Left behind.") == 1
    arrives_once(tab, behind, "Next in line.")
    assert card() is None
