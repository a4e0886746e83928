"""Stalls of the demo agent, with a real server, host and tmux."""

import os
import signal

import pytest

from maiterm.cli import machine
from tests.support.installation import Installation, kill
from tests.support.stalls import FROM_MAITERM, card, cards, give_work, press

pytestmark = pytest.mark.processes


@pytest.fixture
def maiterm(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation


def at_work(maiterm, name, step=""):
    tab = maiterm.demo(name=name)
    give_work(tab, f"Work of {name}")
    if step:
        tab.prompt(step)
    return tab


def test_each_cause_shows_outlasts_a_restart_and_goes_when_the_agent_moves(maiterm):
    steps = {"idle": "do:say CSV or JSON?", "silent": "do:clock do:hang", "dialog": "do:picker", "error": "do:fail"}
    maiterm.patch("preferences/", stall_minutes=0.1, keep_going=False)
    tabs = {cause: at_work(maiterm, cause, step) for cause, step in steps.items()}
    at_rest = maiterm.demo()
    at_rest.prompt("do:say Usage limit reached.")
    shown = {cause: card(tab, cause) for cause, tab in tabs.items()}
    assert shown["idle"]["stall"]["detail"] == "CSV or JSON?"
    assert tabs["error"].row()["status"] == "API error"
    assert at_rest.row()["unread"]
    status = maiterm.cli("status").stdout
    assert all(each["title"] in status for each in shown.values())
    assert "unread" in status

    maiterm.kill_server()
    maiterm.start()
    press(tabs["error"], "error", "say", text="do:slow 600")
    tabs["error"].wait_for(lambda: not cards(tabs["error"]))
    assert all(card(tabs[cause], cause)["id"] == shown[cause]["id"] for cause in ("idle", "silent", "dialog"))
    assert cards(at_rest) == []

    maiterm.patch("preferences/", stall_minutes=10)
    press(tabs["dialog"], "dialog", "key_escape")
    maiterm.wait_for(lambda: not maiterm.rows("decisions/"), "the cards to go")


def test_a_limit_holds_a_follow_up_until_its_reset_and_lets_the_humans_words_through(maiterm):
    tab = at_work(maiterm, "importer", "do:limit 3600")
    assert card(tab, "usage_limit")["stall"]["recovering"]
    held = maiterm.post(f"tabs/{tab.id}/follow-ups/", prompt="Look at CI", in_minutes=5)["id"]
    maiterm.make_due(held)
    tab.wait_for_follow_up(held, "due", held_by="usage limit")
    maiterm.post(f"tabs/{tab.id}/say/", text="do:limit 1")
    tab.wait_for_follow_up(held)
    [said, woken] = tab.transcript.entries("prompt")[1:]
    assert woken["at"] - said["at"] > 1
    tab.wait_for(lambda: not cards(tab) and not maiterm.rows(f"tabs/{tab.id}/follow-ups/"), "ours to be withdrawn")


def test_after_a_kill_and_after_a_reboot_only_tabs_with_work_go_on(maiterm):
    tab, at_rest = at_work(maiterm, "importer", "do:hang"), maiterm.demo()
    maiterm.cli("services", "add", "web", "sleep 600")
    maiterm.cli("services", "start", "web")
    tab.wait_until("busy")
    os.kill(tab.agent_pid(), signal.SIGKILL)
    tab.wait_for(lambda: tab.transcript.prompts(FROM_MAITERM), "the continue")
    tab.wait_until("idle")

    [keeper] = machine.services(maiterm.home).values()
    maiterm.power_off()
    kill(keeper)
    maiterm.start()
    tab.wait_for(lambda: len(tab.transcript.prompts(FROM_MAITERM)) == 2, "the continue after the reboot")
    assert "Work of importer" in tab.transcript.prompts()[-1]
    maiterm.wait_for(lambda: machine.services(maiterm.home), "the service")
    assert (at_rest.row()["agent"], maiterm.rows("decisions/")) == ("exited", [])

    maiterm.cli("down", "--all")
    maiterm.start()
    tab.wait_until("exited")
    maiterm.wait_for(lambda: maiterm.rows(f"projects/{tab.project}/services/")[0]["state"] == "stopped", "the service")
    assert (tab.row()["stall"], maiterm.rows(f"tabs/{tab.id}/follow-ups/")) == (None, [])
