"""Steering the demo agent through real processes."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.installation import ApiError, kill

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


def test_a_key_goes_only_to_the_dialog_that_was_seen(shared):
    tab = shared.run("demo", "--quiet", "--slow-start", "0")
    tab.wait_until("dialog")
    seen = shared.get(f"tabs/{tab.id}/screen/")
    assert "Do you trust" in seen["text"]
    [enter] = [action for action in seen["actions"] if action["name"] == "key_enter"]
    shared.post(enter["path"], **enter["body"])
    tab.wait_until("idle")
    with pytest.raises(ApiError, match="screen_changed"):
        shared.post(enter["path"], **enter["body"])
    with pytest.raises(ApiError, match="no_dialog"):
        shared.post(enter["path"], key="y", digest=shared.get(f"tabs/{tab.id}/screen/")["digest"])
