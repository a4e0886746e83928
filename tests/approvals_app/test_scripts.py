import pytest

from approvals_app.actions.scripts import allow_script
from approvals_app.models import ScriptApproval
from maiterm.common.errors import Forbidden, Refused
from maiterm.core.actors import Actor
from maiterm.core.models import Preferences
from maiterm.core.queries.tabs import current
from maiterm.mcp.tools import tools_for
from tests.factories import HostFactory, TabFactory, UserFactory, operator_of
from tests.support.clients import Api
from tests.support.follow_ups import SCRIPT, Desk


def another(desk, **tab):
    return Desk(TabFactory(**{"project": desk.tab.project, "host": desk.tab.host, **tab}), desk.clock)


def answer(api, card, verb):
    return api.post(f"script-approvals/{card['id']}/{verb}/", {"digest": card["digest"]})


def test_nothing_runs_until_the_script_is_allowed(desk):
    assert "once the user allows it" in desk.agent.call("createFollowUp", prompt="Import it", script=SCRIPT)
    desk.wait(hours=1)
    assert desk.host.section("runs") == []
    desk.answer("allow")
    assert (len(desk.host.section("runs")), desk.cards()) == (1, [])


def test_the_card_holds_the_script_exactly_with_all_that_goes_around_it(desk):
    script = "  cd café\n\n\ttest -e 輸出.csv \n"
    desk.schedule("Import it", script=script, name="export landed", every_seconds=90, timeout_seconds=10)
    [card] = desk.cards()
    assert card == card | {
        "title": "Allow this watch script?",
        "script": script,
        "name": "export landed",
        "schedule": "Runs every 90 s",
        "folder": "/srv/orchard",
        "footer": "In /srv/orchard on laptop · up to 10 s a run · 3 lines, 28 characters",
        "prompt": "Import it",
        "controls": ["allow", "decline"],
    }
    desk.answer("allow")
    assert desk.host.section("runs")[0]["script"] == script


def test_it_is_one_card_everywhere_and_one_answer_for_all(desk):
    peer = another(desk, name="peer")
    desk.schedule(script=SCRIPT)
    peer.schedule(script=SCRIPT, every_seconds=15)
    [card] = desk.cards()
    assert card["also"] == "Your answer also covers 1 more follow-up: tab peer, every 15 s."
    assert desk.decisions()[0]["script"] == card
    [on_peer] = desk.get(f"script-approvals/?tab={peer.tab.pk}")["results"]
    assert (on_peer["id"], on_peer["tab_name"], on_peer["schedule"]) == (card["id"], "peer", "Runs every 15 s")
    desk.answer("allow")
    assert (len(desk.host.section("runs")), desk.decisions()) == (2, [])


def test_the_first_answer_stands_and_the_second_is_told(desk):
    follow_up = desk.schedule(script=SCRIPT)
    [card] = desk.cards()
    assert answer(desk.api, card, "allow").json()["state"] == "allowed"
    second = answer(desk.api, card, "decline")
    assert (second.status_code, second.json()["message"]) == (409, "This script was already allowed by operator.")
    assert desk.row(follow_up)["state"] == "waiting"


def test_an_answer_to_a_card_that_has_changed_is_refused(desk):
    first = desk.schedule(script=SCRIPT, every_seconds=3600)
    [shown] = desk.cards()
    desk.agent.call("cancelFollowUp", id=first)
    assert desk.cards() == []
    assert answer(desk.api, shown, "allow").json()["code"] == "not_waiting"
    desk.schedule(script=SCRIPT, every_seconds=15)
    assert answer(desk.api, shown, "allow").json()["code"] == "card_changed"
    assert desk.host.section("runs") == []


def test_declining_makes_it_due_saying_so_and_a_new_request_asks_again(desk):
    desk.schedule(script=SCRIPT)
    desk.answer("decline")
    assert "The user declined the script" in desk.host.deliver()[0]
    desk.schedule(script=SCRIPT)
    assert (len(desk.cards()), desk.host.section("runs")) == (1, [])


def test_re_arming_an_approved_script_is_not_asked_about_again(desk):
    desk.watch()
    desk.run("passed")
    desk.schedule("Another prompt", script=SCRIPT, name="renamed")
    assert (desk.cards(), len(desk.host.section("runs"))) == ([], 1)


def test_one_changed_character_is_a_new_script(desk):
    desk.watch()
    desk.schedule(script=f"{SCRIPT} ")
    assert len(desk.cards()) == 1


def test_the_same_script_in_another_folder_or_on_another_host_is_a_new_approval(desk):
    desk.watch()
    another(desk, folder="/srv/other").schedule(script=SCRIPT)
    another(desk, host=HostFactory(owner=desk.tab.host.owner)).schedule(script=SCRIPT)
    assert len(desk.cards()) == 2


INVISIBLE = [0x200B, 0x200D, 0xFEFF, 0xAD, 0x3164, 0xFE0F, 0xE0041, 0xE000]
BIDIRECTIONAL = [0x202E, 0x2066]
CONTROL = [0x1B, 0x0D, 0x7F, 0x85]
LOOK_ALIKE = [0xA0, 0x2003, 0x3000, 0x2028, 0x2800]


@pytest.mark.parametrize("point", INVISIBLE + BIDIRECTIONAL + CONTROL + LOOK_ALIKE, ids=hex)
def test_a_character_that_the_card_cannot_show_is_refused_by_code_point_and_line(desk, point):
    refusal = desk.refusal(script=f"true\ntest -e a{chr(point)}b")
    assert refusal.startswith("hidden_character:")
    assert f"U+{point:04X}" in refusal
    assert "on line 2" in refusal
    assert not ScriptApproval.objects.exists()


def test_accents_and_cjk_pass_but_a_name_is_checked_too(desk):
    desk.schedule(script="grep -q 'café e\u0301 完了 완료 ✓' log")
    assert desk.refusal(script=SCRIPT, name="safe\u202e").startswith("hidden_character: name")


@pytest.mark.parametrize(("script", "code"), [(" \n", "invalid"), ("#" * 16385, "too_large")], ids=["blank", "long"])
def test_a_blank_or_oversized_script_is_refused(desk, script, code):
    assert desk.refusal(script=script).startswith(code)


def test_revoking_stops_the_script_and_asks_again(desk):
    desk.watch()
    desk.claim()
    [approved] = desk.get("approved-scripts/")["results"]
    assert (approved["script"], approved["controls"]) == (SCRIPT, ["revoke"])
    desk.post(f"script-approvals/{approved['id']}/revoke/")
    assert (desk.host.section("runs"), desk.get("approved-scripts/")["results"]) == ([], [])
    assert desk.api.post(f"script-approvals/{approved['id']}/revoke/").status_code == 409
    desk.answer("allow")
    assert len(desk.host.section("runs")) == 1


def test_running_without_asking_is_off_by_default_and_out_of_an_agents_reach(desk):
    assert desk.get("preferences/")["run_scripts_without_asking"] is False
    assert not [tool for tool in tools_for(current(desk.tab)) if "without_asking" in str(tool.schema)]
    desk.schedule(script=SCRIPT)
    with pytest.raises(Forbidden):
        allow_script(
            actor=Actor.agent(desk.tab), approval=ScriptApproval.objects.get(), digest=desk.cards()[0]["digest"]
        )


def test_running_without_asking_lets_waiting_and_new_scripts_run_with_no_card(desk):
    desk.schedule(script=SCRIPT)
    desk.prefer(run_scripts_without_asking=True)
    desk.schedule(script="true")
    assert (desk.cards(), len(desk.host.section("runs")), desk.host.section("notifications")) == ([], 2, [])


def test_turning_it_off_puts_each_script_that_it_let_through_back_behind_a_card(desk):
    allowed = desk.watch("true")
    desk.prefer(run_scripts_without_asking=True)
    desk.schedule(script=SCRIPT)
    desk.prefer(run_scripts_without_asking=False)
    assert [card["script"] for card in desk.cards()] == [SCRIPT]
    assert [run["follow_up"] for run in desk.host.section("runs")] == [allowed]
    assert len(desk.host.section("notifications")) == 1


def test_the_preference_is_checked_again_as_a_run_is_claimed(desk):
    desk.prefer(run_scripts_without_asking=True)
    desk.schedule(script=SCRIPT)
    Preferences.objects.update(run_scripts_without_asking=False)
    with pytest.raises(Refused, match="waiting for approval"):
        desk.claim()


def test_the_preference_reaches_only_its_owners_hosts(desk):
    desk.prefer(run_scripts_without_asking=True)
    theirs = another(desk, host=HostFactory())
    theirs.schedule(script=SCRIPT)
    assert theirs.host.section("runs") == []


def test_only_the_hosts_owner_answers_and_outsiders_see_no_card(desk):
    desk.schedule(script=SCRIPT)
    [card], superuser, outsider = desk.cards(), Api(UserFactory(is_superuser=True)), Api(operator_of())
    assert superuser.get("script-approvals/").json()["results"][0]["controls"] == []
    assert answer(superuser, card, "allow").status_code == 403
    assert outsider.get("script-approvals/").json()["results"] == []
    assert answer(outsider, card, "allow").status_code == 404
