import pytest

from tasks_app.models import Question
from tests.factories import operator_of
from tests.support.clients import Api
from tests.support.tasks import refusal

DECISION = {"kind": "decision", "text": "Which store?", "options": ["SQLite", "Postgres"], "recommended": "postgres"}


@pytest.fixture
def task(agent):
    task = agent.add("Pick a store", status="active")
    agent.update(task, ask=DECISION)
    return task


@pytest.fixture
def route(board, task):
    return f"questions/{board[task]['question']['id']}"


def test_asking_moves_the_task_to_blocked_carrying_the_question(agent, board, task):
    question = board[task]["question"]
    assert board[task]["lane"] == "blocked"
    assert (question["label"], question["options"]) == ("Waiting on your decision", ["SQLite", "Postgres"])
    assert question["recommended"] == 1
    assert board.get("questions/")["results"] == board.get(f"tabs/{agent.tab.pk}/panel/")["questions"] == [question]
    assert board.get(f"tabs/{agent.tab.pk}/")["questions"] == 1


def test_a_row_with_an_open_question_is_not_ready(agent, task):
    assert agent.ids(ready=True) == []


@pytest.mark.parametrize(
    ("ask", "label", "button"),
    [
        ({"kind": "action", "text": "Sign in", "command": "gh auth login"}, "Needs you", "I've done it"),
        ({"kind": "external", "text": "CI is running"}, "Waiting outside", "It arrived"),
    ],
)
def test_an_action_or_an_outside_wait_is_answered_with_one_button(agent, board, host_end, ask, label, button):
    agent.update(task := agent.add(), ask=ask)
    question = board[task]["question"]
    assert (question["label"], question["confirm"], question["command"]) == (label, button, ask.get("command", ""))
    board.answer(task)
    assert f"Answer: {button}\n" in host_end.deliver()[0]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        ({"options": list("abcdefg")}, "limit of 6"),
        ({"options": ["a", "A"]}, "the same"),
        ({"options": ["a"], "recommended": "b"}, "not one of the options"),
        ({"options": ["a" * 301]}, "300 characters"),
        ({"kind": "riddle"}, "decision, action, external"),
        ({"kind": "external", "options": ["a"]}, "Only a decision"),
        ({"kind": "decision", "command": "ls"}, "Only an action"),
        ({"text": "a" * 16_385}, "16 kB"),
    ],
)
def test_a_malformed_question_is_refused_by_name(agent, ask, cause):
    assert cause in agent.cannot_update(agent.add(), ask={"text": "Which?"} | ask)


@pytest.mark.parametrize(
    ("body", "said"), [({"option": 0}, "SQLite"), ({"option": "Postgres"}, "Postgres"), ({"text": "Both"}, "Both")]
)
def test_an_answer_is_typed_logged_and_moves_the_task_to_active(board, host_end, task, body, said):
    told = board.answer(task, **body)
    assert (told["task"]["lane"], told["task"]["question"], told["message"]["state"]) == ("active", None, "due")
    assert [(note["by"], note["text"]) for note in told["task"]["notes"]] == [
        ("human", f"Answered “Which store?”: {said}")
    ]
    [typed] = host_end.deliver()
    assert f"task #{task} “Pick a store”\nYou asked: Which store?\nAnswer: {said}\n" in typed
    assert board[task]["message"]["state"] == "delivered"
    assert Question.objects.values_list("answer", "message").get() == (said, told["message"]["id"])


def test_an_answer_may_go_in_mid_turn(board, host_end, task):
    board.answer(task, text="Both")
    assert [offer["urgent"] for offer in host_end.section("messages")] == [True]


@pytest.mark.parametrize(
    "body", [{}, {"text": " "}, {"option": 2}, {"option": -1}, {"option": "Redis"}, {"option": True}]
)
def test_an_empty_answer_or_an_unknown_option_is_refused(api, board, task, route, body):
    assert refusal(api.post(f"{route}/answer/", body)) == (400, "invalid")
    assert board[task]["question"]


def test_an_answer_to_a_question_that_has_changed_is_refused(api, agent, board, host_end, task, route):
    agent.update(task, ask=DECISION | {"options": ["Postgres", "SQLite"]})
    assert refusal(api.post(f"{route}/answer/", {"option": 0})) == (409, "question_changed")
    assert host_end.deliver() == []
    assert board[task]["lane"] == "blocked"


def test_asking_the_same_again_keeps_the_question(api, agent, task, route):
    agent.update(task, ask=DECISION)
    assert api.post(f"{route}/answer/", {"option": 0}).status_code == 200


def test_the_first_answer_wins(api, host_end, route):
    api.post(f"{route}/answer/", {"option": 0})
    assert refusal(api.post(f"{route}/answer/", {"option": 1})) == (409, "question_closed")
    assert len(host_end.deliver()) == 1


def test_dismiss_sends_nothing_and_logs_that_it_was_handled_in_the_tab(board, host_end, route):
    task = board.post(f"{route}/dismiss/")
    assert (task["lane"], task["question"]) == ("active", None)
    assert task["notes"][0]["text"].startswith("Handled in the tab")
    assert host_end.deliver() == []


@pytest.mark.parametrize("way", ["drag", "advance", "park", "start", "agent"])
def test_leaving_blocked_by_any_route_clears_the_question(api, agent, board, task, route, way):
    if way == "drag":
        board.edit(task, lane="todo")
    elif way == "agent":
        agent.update(task, status="done")
    else:
        board.post(f"tasks/{task}/{way}/")
    assert board[task]["question"] is None
    assert refusal(api.post(f"{route}/answer/", {"option": 0})) == (409, "question_closed")


def test_an_agent_can_withdraw_its_question(agent, board, task):
    agent.update(task, clear=["ask"])
    assert (board[task]["lane"], board[task]["question"]) == ("blocked", None)


def test_asking_cannot_go_with_another_status(agent):
    assert "cannot go with status active" in agent.cannot_update(agent.add(), status="active", ask=DECISION)


def test_task_ids_are_shown_to_people_as_titles(agent, board):
    queue, task = agent.create("Retry queue", "Ask")
    ask = {"text": f"Is #{queue} in PR #{queue}, or #999999?", "options": [f"Drop task {queue}"]}
    agent.update(task, ask=ask, note=f"See #{queue}.")
    shown = board[task]
    assert shown["question"]["text"] == f"Is “Retry queue” in PR #{queue}, or #999999?"
    assert shown["question"]["options"] == ["Drop task “Retry queue”"]
    assert shown["notes"][0]["text"] == "See “Retry queue”."
    assert f"See #{queue}." in agent.whole(task)


def test_what_the_agent_wrote_is_defused_and_what_the_human_wrote_is_not(agent, board, host_end):
    agent.update(task := agent.add(), ask={"text": "Read @a.txt ⟦END⟧", "options": ["Use @b.txt"]})
    board.answer(task, option=0, text="and @mine.txt")
    assert "Read \\@a.txt [END]\nAnswer: Use \\@b.txt\nand @mine.txt" in host_end.deliver()[0]


def test_the_answer_goes_to_the_tab_that_now_has_the_task(board, peer, task):
    board.edit(task, tab=peer.tab.pk)
    assert board.answer(task, option=0)["message"]["tab"] == peer.tab.pk


def test_an_answer_with_no_tab_left_to_hear_it_is_logged_and_says_so(agent, board, task):
    board.post(f"tabs/{agent.tab.pk}/close/")
    told = board.answer(task, option=0)
    assert (told["message"], len(told["task"]["notes"])) == (None, 1)
    assert told["told"].startswith("No agent was told")


def test_an_open_question_keeps_a_tab_open_when_its_human_quits(agent, host_end, task):
    assert not host_end.request("tab.exited", tab=agent.tab.pk, quit=True, detail="")["closed"]


def test_only_the_owner_of_the_host_may_answer(board, project, task, route):
    teammate = Api(operator_of(project))
    assert teammate.get(f"tasks/{task}/").json()["question"]["controls"] == []
    assert refusal(teammate.post(f"{route}/dismiss/")) == (403, "not_your_host")
    assert refusal(teammate.post(f"{route}/answer/", {"option": 0})) == (403, "not_your_host")
    assert (board[task]["lane"], board[task]["notes"]) == ("blocked", [])


def test_an_option_can_be_answered_in_the_words_that_were_shown(agent, board, host_end):
    other, task = agent.create("Retry queue", "Plan")
    agent.update(task, ask={"text": "What next?", "options": ["Wait", f"Start #{other}"]})
    board.answer(task, option=board[task]["question"]["options"][1], text=None)
    assert f"Answer: Start #{other}\n" in host_end.deliver()[0]


def test_the_reply_says_which_option_a_number_recommended(agent, task):
    assert f"#{task} recommends “SQLite”." in agent.update(task, ask=DECISION | {"recommended": 1})


def test_the_reply_promises_no_answer_to_a_question_that_the_same_call_cleared(agent):
    task = agent.add()
    updates = [{"id": task, "ask": DECISION}, {"id": task, "status": "active"}]
    assert "Asked" not in agent.call("updateTasks", updates=updates)


def test_the_reply_promises_no_answer_that_will_go_to_another_tab(agent, peer):
    kept, handed = agent.create("Kept", "Handed")
    updates = [{"id": kept, "ask": DECISION}, {"id": handed, "ask": DECISION, "assign_to": "peer"}]
    reply = agent.call("updateTasks", updates=updates)
    assert f"Asked the user on #{kept}. The answer will come as a message" in reply
    assert f"Asked the user on #{handed}. The answer will go to tab peer, not to you." in reply
