"""Real threads on real connections. SQLite queues its writers, so these prove most on PostgreSQL."""

from datetime import timedelta
from functools import partial

import pytest

from approvals_app.models import Notification
from followups_app import jobs
from followups_app.models import FollowUp, ScriptRun
from maiterm.core.models import Launch
from maiterm.delivery.models import Message
from tests.factories import TabFactory
from tests.support.clients import Agent, Api
from tests.support.follow_ups import SCRIPT
from tests.support.races import at_once

pytestmark = pytest.mark.django_db(transaction=True)


def click(desk, path, method="post", **body):
    return partial(getattr(Api(desk.tab.host.owner), method), path, body)


def test_the_limit_of_ten_holds_under_concurrent_calls(desk):
    for _ in range(6):
        desk.schedule()
    replies = at_once(*[partial(desk.agent.reply, "createFollowUp", prompt="Look", in_minutes=5)] * 8)
    assert [reply.text.partition(":")[0] for reply in replies if reply.is_error] == ["too_many"] * 4
    assert FollowUp.objects.count() == 10


def test_two_sweepers_after_three_hours_down_deliver_once_marked_late(desk):
    desk.schedule(in_minutes=5)
    desk.clock.shift(timedelta(hours=3))
    at_once(jobs.sweep_follow_ups, jobs.sweep_follow_ups)
    [text] = desk.host.deliver()
    assert "2 h 55 min late" in text


def test_send_now_clicked_twice_during_a_sweep_makes_one_copy_and_one_restart(desk):
    follow_up = desk.schedule(in_minutes=1)
    desk.agent_exits()
    desk.clock.shift(timedelta(minutes=1))
    first, second, _ = at_once(*(click(desk, f"follow-ups/{follow_up}/send/") for _ in range(2)), jobs.sweep_follow_ups)
    assert (first.status_code, second.status_code) == (200, 200)
    assert (Message.objects.count(), Launch.objects.count()) == (1, 1)


def test_one_that_is_cancelled_during_a_sweep_is_never_typed(desk):
    for _ in range(5):
        follow_up = desk.schedule(in_minutes=1)
        desk.clock.shift(timedelta(minutes=1))
        removed, _ = at_once(click(desk, f"follow-ups/{follow_up}/", "delete"), jobs.sweep_follow_ups)
        assert removed.status_code == 204
    assert desk.host.deliver() == []


def test_two_sweepers_lease_a_script_once(desk):
    desk.watch(every_seconds=15)
    desk.run("not_yet")
    desk.clock.shift(timedelta(seconds=15))
    at_once(jobs.sweep_follow_ups, jobs.sweep_follow_ups)
    assert ScriptRun.objects.count() == 2


def test_allow_and_decline_at_once_leave_one_answer_and_tell_the_other(desk):
    follow_up = desk.schedule(script=SCRIPT)
    [card] = desk.cards()
    verbs = (
        click(desk, f"script-approvals/{card['id']}/{verb}/", digest=card["digest"]) for verb in ("allow", "decline")
    )
    allow, decline = at_once(*verbs)
    result = (allow.status_code, decline.status_code, desk.row(follow_up)["state"], ScriptRun.objects.count())
    assert result in [(200, 409, "waiting", 1), (409, 200, "due", 0)]
    assert desk.cards() == []


def test_tabs_of_several_projects_that_ask_for_one_script_at_once_share_a_card(desk):
    agents = [Agent(TabFactory(host=desk.tab.host)) for _ in range(4)]
    at_once(*(partial(agent.call, "createFollowUp", prompt="Import", script=SCRIPT) for agent in agents))
    assert Notification.objects.count() == 1
    desk.answer("allow")
    assert len(desk.host.section("runs")) == 4


def test_a_task_that_ends_as_it_is_being_watched_is_never_missed(desk):
    for number in range(5):
        task = desk.post(f"projects/{desk.tab.project_id}/tasks/", title=f"Step {number}")["id"]
        reply, _ = at_once(
            partial(desk.agent.reply, "createFollowUp", prompt="Go on", task_done=task),
            click(desk, f"tasks/{task}/", "patch", lane="done"),
        )
        assert len(desk.host.deliver()) == (0 if reply.text.startswith("act_now:") else 1)
