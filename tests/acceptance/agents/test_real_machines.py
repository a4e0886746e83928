"""Each CLI as a particular user has it: behind a proxy, with keys and hooks of their own, in a small pane."""

from dataclasses import replace

import pytest

from tests.support.agents.clis import REFUSAL
from tests.support.agents.real_agent import START_SECONDS, RealAgent
from tests.support.night import Shift, add_task
from tests.support.repositories import repository

pytestmark = [pytest.mark.agents, pytest.mark.timeout(600)]

BEHIND_THE_PROXY = "http://localhost:8099"  # nothing listens there
PROXY_VARIABLES = ("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")


def test_messages_and_tools_work_with_the_users_own_proxy_keys_and_hooks(setup, maiterm):
    cli = setup.cli = replace(setup.cli, model_url=BEHIND_THE_PROXY)
    setup.environment = cli.set_up()
    cli.add_veto()
    cli.submit_with("ctrl+enter")
    maiterm.patch("preferences/", task_tracking=False)
    real = setup.start(**dict.fromkeys(PROXY_VARIABLES, setup.model.url), no_proxy="intranet.example")

    a_refused_message_is_unconfirmed_and_goes_in_with_one_click(real, maiterm)
    its_tools_are_those_that_it_started_with(real, maiterm)
    only_the_users_own_traffic_goes_through_the_proxy(real, maiterm)
    an_error_is_seen_in_a_small_pane(real, maiterm)


def a_refused_message_is_unconfirmed_and_goes_in_with_one_click(real, maiterm):
    real.cli.veto.touch()
    follow_up = real.tab.follow_up("Count the crates.")
    real.tab.wait_for_follow_up(follow_up, "unconfirmed")
    [card] = maiterm.rows("decisions/")
    assert ("Failed to send" if real.cli.name == "opencode" else REFUSAL) in card["text"]
    assert not real.model.requests

    real.cli.veto.unlink()
    wanted = "submit" if real.cli.name == "claude" else "resend"  # it alone puts the text back in the box
    real.tab.wait_for(lambda: maiterm.rows("decisions/")[0]["actions"][0]["name"] == wanted, f"a button to {wanted}")
    maiterm.post(maiterm.rows("decisions/")[0]["actions"][0]["path"])
    real.tab.wait_for_follow_up(follow_up)
    request = real.finish_turn("Count the crates.")
    assert request.text.count("Count the crates.") == 1
    assert "you are tab “picker”" in request.text, "the briefing must not be lost with the refused prompt"


def its_tools_are_those_that_it_started_with(real, maiterm):
    def file_task(title, *, tracking):
        maiterm.patch("preferences/", task_tracking=tracking)
        return real.wake(f'do:tool createTasks {{"tasks": [{{"title": "{title}"}}]}}').text

    file_task("With a tool that it was never offered", tracking=True)
    before = real.tab.agent_pid()
    real.tab.do("reload")
    real.tab.wait_for(lambda: real.tab.agent_pid() != before, "a new process")
    real.wait_for_start(showing="MOCK-REPLY")
    real.wake("Have you your tools now?")
    assert "createTasks is not available" in file_task("While it is off", tracking=False)
    file_task("Once it is back", tracking=True)
    assert [task["title"] for task in maiterm.rows(f"projects/{real.tab.project}/tasks/")] == ["Once it is back"]


def only_the_users_own_traffic_goes_through_the_proxy(real, maiterm):
    assert any("localhost:8099" in url for url in real.model.proxied)
    assert not any(f":{maiterm.port}" in url for url in real.model.proxied)


def an_error_is_seen_in_a_small_pane(real, maiterm):
    maiterm.tmux("resize-window", "-t", real.tab.current_pane(), "-x", 34, "-y", 16)
    real.tab.wait_for_follow_up(real.tab.follow_up("do:fail"))
    real.tab.wait_for(lambda: "mock failure" in str(maiterm.get("decisions/")), "the API error in Decisions")
    real.tab.wait_for_follow_up(real.tab.follow_up("And again."))


@pytest.mark.parametrize("setup", ["codex"], indirect=True)
def test_a_cli_with_no_key_to_submit_with_is_refused_by_the_settings_name(setup, maiterm):
    setup.cli.submit_with("ctrl+x ctrl+s")
    done = maiterm.cli("run", setup.cli.name, "--detach", environment=setup.environment, check=False)
    assert done.returncode
    assert "submit in " + str(maiterm.user_home) in done.stderr
    assert not [tab for tab in maiterm.rows("tabs/") if tab["state"] == "open"]


@pytest.mark.parametrize("real", ["claude"], indirect=True)  # it alone takes a message a line at a time
def test_a_message_whose_host_died_halfway_through_it_goes_in_whole_with_one_click(real, maiterm):
    def submit_buttons():
        return [each for card in maiterm.rows("decisions/") for each in card["actions"] if each["name"] == "submit"]

    text = "\n".join(f"Count crate {number}." for number in range(150))
    for seen in ("Count crate 1.", "Count crate 60."):  # while the box shows all of it, and once it has scrolled
        follow_up = real.tab.follow_up(text)
        real.tab.wait_for(lambda seen=seen: seen in real.runtime.read(real.look()).draft, seen)
        maiterm.kill_host()
        [button] = real.tab.wait_for(submit_buttons, "the button")
        assert "Count crate 149." not in real.runtime.read(real.look()).draft

        since = len(real.model.requests)
        maiterm.post(button["path"])
        real.tab.wait_for_follow_up(follow_up)
        assert real.finish_turn(text, since=since).prompts[-1].count("Count crate") == 150


@pytest.mark.parametrize("setup", ["claude"], indirect=True)
def test_a_shift_finishes_the_prompt_that_its_host_died_in(setup, maiterm):
    repository(maiterm.folder)
    task = add_task(maiterm, "Count", "\n".join(f"Count crate {number}." for number in range(150)))
    shift = Shift(maiterm, "claude", "--", *setup.cli.arguments, environment=setup.environment)
    real = RealAgent(shift.wait_for(lambda: shift.tab_of(task), "its tab"), setup.cli, setup.model)
    real.tab.wait_for(lambda: "Count crate" in real.tab.screen(), "the first lines", START_SECONDS)
    maiterm.kill_host()
    assert real.finish_turn("Count crate 149.").prompts[-1].count("Count crate") == 150
    assert "resent" in [change["action"] for change in maiterm.rows(f"projects/{real.tab.project}/changes/")]


@pytest.mark.parametrize("real", ["claude"], indirect=True)
def test_a_subagent_in_the_background_holds_no_message_and_a_turn_beside_it_does(real):
    real.submit('do:tool Agent {"description": "Sort", "prompt": "do:hold", "run_in_background": true}')
    real.tab.wait_for_screen("Waiting for 1 background agent")
    real.wake("Meanwhile, count the crates.")

    real.begin_long_turn()
    follow_up = real.tab.follow_up("After the turn.")
    real.tab.wait_for_follow_up(follow_up, "due", held_by="busy")
    real.press("Escape")
    real.tab.wait_for_follow_up(follow_up)
