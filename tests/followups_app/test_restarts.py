import pytest

from maiterm.core.models import Launch


def launches(desk):
    return [launch["reason"] for launch in desk.host.section("launches")]


def exempt(desk, value=True):
    assert desk.api.patch(f"tabs/{desk.tab.pk}/", {"exempt": value}).status_code == 200


def test_an_exited_agent_is_restarted_by_default_and_then_gets_the_follow_up(desk):
    follow_up = desk.schedule(in_minutes=1)
    desk.agent_exits()
    assert launches(desk) == []
    desk.wait(minutes=1)
    assert launches(desk) == ["restart"]
    assert desk.row(follow_up)["held_by"] == "the agent has exited, and it is being restarted"
    desk.restart()
    assert len(desk.host.deliver()) == 1
    assert desk.row(follow_up)["outcome"] == "The agent was restarted for it."


def test_an_agent_that_exits_with_several_due_is_restarted_once(desk):
    desk.due()
    desk.due()
    assert launches(desk) == []
    desk.agent_exits()
    desk.due()
    assert Launch.objects.count() == 1


def test_with_the_preference_off_it_waits_until_the_human_starts_the_agent(desk):
    desk.prefer(restart_agent=False)
    desk.agent_exits()
    follow_up = desk.due()
    assert launches(desk) == []
    assert "switched off" in desk.row(follow_up)["held_by"]
    desk.host.request("tab.report", tab=desk.tab.pk, agent="idle")
    assert desk.row(follow_up)["held_by"] is None


def test_turning_the_preference_on_restarts_for_what_is_due(desk):
    desk.prefer(restart_agent=False)
    desk.agent_exits()
    desk.due()
    desk.prefer(restart_agent=True)
    assert launches(desk) == ["restart"]


def test_an_exempt_tab_is_restarted_by_send_now_alone(desk):
    exempt(desk)
    desk.agent_exits()
    follow_up = desk.due()
    assert launches(desk) == []
    assert "exempt from Overlord" in desk.row(follow_up)["held_by"]
    desk.post(f"follow-ups/{follow_up}/send/")
    assert launches(desk) == ["restart"]


def test_send_now_restarts_whatever_the_preference(desk):
    desk.prefer(restart_agent=False)
    follow_up = desk.schedule()
    desk.agent_exits()
    for _ in range(2):
        desk.post(f"follow-ups/{follow_up}/send/")
    assert launches(desk) == ["restart"]
    assert Launch.objects.count() == 1


def test_send_now_to_a_live_agent_is_no_consent_to_restart_it_later(desk):
    desk.prefer(restart_agent=False)
    desk.post(f"follow-ups/{desk.schedule()}/send/")
    desk.agent_exits()
    assert launches(desk) == []


def test_a_failed_restart_is_not_tried_again_and_goes_to_decisions(desk):
    desk.agent_exits()
    follow_up = desk.due()
    desk.restart(ok=False, detail="The session is not on this machine.")
    desk.wait(hours=1)
    assert launches(desk) == []
    row = desk.row(follow_up)
    assert (row["state"], row["held_by"]) == ("due", "the agent has exited, and its one restart failed")
    [alert] = desk.decisions()
    assert alert["title"] == "An agent could not be restarted"
    assert alert["text"] == row["outcome"] == "The agent could not be restarted. The session is not on this machine."


def test_send_now_tries_a_failed_restart_again_and_tells_of_a_second_failure(desk):
    desk.agent_exits()
    follow_up = desk.due()
    desk.restart(ok=False, detail="First.")
    desk.post(f"follow-ups/{follow_up}/send/")
    assert desk.decisions() == []
    desk.restart(ok=False, detail="Second.")
    assert desk.decisions()[0]["text"].endswith("Second.")


def test_an_agent_that_dies_again_before_delivery_is_not_restarted_in_a_loop(desk):
    desk.agent_exits()
    follow_up = desk.due()
    desk.restart()
    desk.agent_exits()
    assert launches(desk) == []
    assert "already restarted once" in desk.row(follow_up)["held_by"]


def test_the_human_is_told_when_the_restarted_agent_stops_at_a_dialog(desk):
    desk.agent_exits()
    desk.due()
    desk.restart(agent="dialog")
    assert "waiting at a dialog" in desk.decisions()[0]["text"]
    desk.host.deliver()
    assert desk.decisions() == []


def test_a_restart_that_the_host_holds_says_why(desk):
    desk.agent_exits()
    follow_up = desk.due()
    desk.host.request("launch.held", id=desk.host.section("launches")[0]["id"], detail="The folder is gone.")
    assert desk.row(follow_up)["held_by"].endswith("its restart is held (The folder is gone)")
    assert "The folder is gone." in desk.decisions()[0]["text"]


@pytest.mark.parametrize(
    "reason_goes",
    [
        lambda desk, follow_up: desk.api.delete(f"follow-ups/{follow_up}/"),
        lambda desk, _: desk.prefer(restart_agent=False),
        lambda desk, _: desk.prefer(follow_ups=False),
        lambda desk, _: exempt(desk),
        lambda desk, _: desk.do("suspend"),
        lambda desk, _: desk.do("close"),
        lambda desk, _: desk.wait(days=7),
        lambda desk, _: desk.host.request("tab.report", tab=desk.tab.pk, agent="idle"),
    ],
    ids=["removed", "preference", "off", "exempt", "suspended", "closed", "expired", "started by hand"],
)
def test_a_pending_restart_is_withdrawn_when_its_reason_goes(desk, reason_goes):
    desk.agent_exits()
    reason_goes(desk, desk.due())
    assert [launch.state for launch in Launch.objects.all()] == ["cancelled"]


def test_a_withdrawn_restart_does_not_use_up_the_attempt(desk):
    desk.agent_exits()
    desk.due()
    exempt(desk)
    exempt(desk, False)
    assert launches(desk) == ["restart"]


def test_waking_a_tab_starts_its_agent_once_and_leaves_the_attempt_unused(desk):
    desk.due()
    desk.do("suspend")
    desk.agent_exits()
    desk.do("wake")
    assert launches(desk) == ["wake"]
    desk.restart()
    assert launches(desk) == []
    desk.agent_exits()
    assert launches(desk) == ["restart"]


def test_the_agent_is_not_restarted_before_the_follow_ups_time(desk):
    desk.schedule(in_minutes=1)
    desk.wait(seconds=57)
    desk.agent_exits()
    desk.wait(seconds=2)
    assert launches(desk) == []
    desk.wait(seconds=1)
    assert launches(desk) == ["restart"]


def test_the_agent_is_not_restarted_for_one_that_expired_while_the_server_was_off(desk):
    follow_up = desk.schedule(in_minutes=1)
    desk.agent_exits()
    desk.wait(days=8)
    assert (desk.row(follow_up)["state"], Launch.objects.count()) == ("expired", 0)


def test_sending_it_again_from_decisions_restarts_the_agent_as_send_now_does(desk):
    desk.agent_exits()
    desk.due()
    desk.restart(ok=False)
    desk.wait(days=7)
    desk.post(f"messages/{desk.decisions()[0]['id']}/resend/")
    assert launches(desk) == ["restart"]


def test_taking_over_a_tab_logs_the_restart_that_it_withdraws(desk):
    desk.agent_exits()
    desk.due()
    desk.host.request("tab.open", folder="/srv", runtime="demo", session_id=desk.tab.session_id)
    log = desk.get(f"projects/{desk.tab.project_id}/changes/")["results"]
    assert "restart_cancelled" in [change["action"] for change in log]
