"""Steering the demo agent through real processes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from maiterm.common.protocol import TAB_TOKEN_VARIABLE
from tests.support.installation import ApiError, kill
from tests.support.permissions import card_of, give, permissions, race
from tests.support.seat import Seat

pytestmark = pytest.mark.processes


def last_turn(tab):
    return (tab.installation.get(f"tabs/{tab.id}/conversation/")["turns"] or [{}])[-1]


def test_words_arrive_are_read_back_and_restart_an_exited_agent(shared):
    tab = shared.demo()
    shared.cli("say", tab.id, "do:say The pears are ripe.")
    tab.wait_for(lambda: last_turn(tab).get("reply"))
    assert last_turn(tab) == {"prompt": "do:say The pears are ripe.", "reply": "The pears are ripe.", "at": None}
    assert "│ The pears are ripe." in shared.cli("tabs", "log", tab.id).stdout

    kill(tab.agent_pid())
    tab.wait_until("exited")
    shared.post(f"tabs/{tab.id}/say/", text="do:say Back again.")
    tab.wait_for(lambda: last_turn(tab)["reply"] == "Back again.")


def test_three_interrupts_at_once_press_one_key(shared):
    tab = shared.demo()
    tab.prompt("do:slow 600")
    tab.wait_until("busy")

    def interrupt(_):
        with suppress(ApiError):
            return tab.do("interrupt")["told"]

    with ThreadPoolExecutor() as pool:
        assert "The turn has stopped." in list(pool.map(interrupt, range(3)))
    tab.wait_until("idle")
    with pytest.raises(ApiError, match="no_turn"):
        tab.do("interrupt")
    assert tab.transcript.path.read_text().count(r'"text": "\u001b"') == 1

    for _ in range(2):  # the next turn takes its own, however soon; the one after takes no retry of that
        tab.wait_until("idle")
        tab.prompt("do:slow 600")
        tab.wait_until("busy")
        reply = shared.api("POST", f"tabs/{tab.id}/interrupt/", headers={"Idempotency-Key": "one click"})
        assert reply["told"] == "The turn has stopped."
    assert tab.transcript.path.read_text().count(r'"text": "\u001b"') == 2
    tab.do("close")


def test_a_key_goes_only_to_the_dialog_that_was_seen(shared):
    tab = shared.run("demo", "--quiet", "--slow-start", "0")
    tab.wait_until("dialog")
    seen = shared.get(f"tabs/{tab.id}/screen/")
    assert f"tabs press {tab.id} {seen['digest']} " in shared.cli("tabs", "screen", tab.id).stdout
    assert "Do you trust" in seen["text"]
    [enter] = [action for action in seen["actions"] if action["name"] == "key_enter"]
    shared.cli("tabs", "press", tab.id, seen["digest"], "Enter")
    tab.wait_until("idle")
    with pytest.raises(ApiError, match="screen_changed"):
        shared.post(enter["path"], **enter["body"])
    with pytest.raises(ApiError, match="no_dialog"):
        shared.post(enter["path"], key="y", digest=shared.get(f"tabs/{tab.id}/screen/")["digest"])


def verdicts(tab):
    return [(each["allowed"], each.get("by", "key")) for each in tab.transcript.entries("dialog_answered")]


def test_a_card_goes_when_the_terminal_answers_and_its_late_allow_cannot_reach_the_next_request(shared):
    tab = shared.demo()
    shared.post(f"tabs/{tab.id}/say/", text="do:request echo pretend\ndo:request rm pears")
    first = card_of(tab)
    assert first["permission"] == {"tool": "Shell", "input": {"command": "echo pretend"}, "digest": first["digest"]}
    tab.keys("y")
    second = card_of(tab, other_than=first)
    with pytest.raises(ApiError, match="already_answered"):
        give(tab, first, "allow")
    with pytest.raises(ApiError, match="card_changed"):
        shared.post(f"permissions/{second['id']}/allow/", digest=first["digest"])
    tab.wait_for(lambda: [each["kind"] for each in shared.rows(f"decisions/?tab={tab.id}")] == ["permission"])

    shared.cli("decisions", "deny", second["reference"], "Not the pears")
    tab.wait_for_screen("Not the pears")
    assert verdicts(tab) == [(True, "key"), (False, "card")]
    assert permissions(tab) == []


def test_the_dialog_works_without_the_host_and_the_next_host_takes_its_card_away(shared):
    tab = shared.demo()
    tab.prompt("do:request")
    card_of(tab)
    shared.kill_host()
    tab.keys("y")
    tab.wait_for_screen("Allowed.")
    tab.wait_until("idle")
    assert permissions(tab) == []


def test_answers_that_race_allow_only_what_somebody_allowed(shared):
    tab = shared.demo()
    race(tab, 4, prompt=lambda number: f"do:request {number}", ran=lambda number: verdicts(tab)[number][0])
    assert len(verdicts(tab)) == 4


def test_the_card_is_told_when_a_key_in_the_terminal_may_have_been_first(shared):
    tab = shared.demo()
    tab.prompt("do:request")
    with Seat(tab) as seat, ThreadPoolExecutor() as pool:
        answer = pool.submit(give, tab, card_of(tab), "deny")
        while not answer.done():
            seat.terminal.keys("x")
        assert "if they answered first, theirs counts" in answer.result()["told"]


def test_an_agents_shell_steers_nobody(shared):
    tab = shared.demo()
    tab.prompt("do:request")
    card = card_of(tab)
    commands = [("say", tab.id, "Go"), ("tabs", "press", tab.id, "digest", "y")]
    commands += [("tabs", verb, tab.id) for verb in ("interrupt", "log", "screen")]
    for command in [*commands, ("decisions", "allow", card["reference"], "--digest", card["digest"])]:
        done = shared.cli(*command, environment={TAB_TOKEN_VARIABLE: tab.token}, check=False)
        assert "an agent's shell" in done.stderr, command
    tab.do("close")
