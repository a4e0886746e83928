import pytest

from approvals_app.jobs import prune_approvals
from approvals_app.models import ScriptApproval
from followups_app.jobs import prune_follow_ups
from followups_app.models import FollowUp
from maiterm.core.models import Launch, Tab
from maiterm.delivery.jobs import prune_outbox
from maiterm.delivery.models import Message
from tasks_app.jobs import prune_tasks
from tasks_app.models import MirroredItem, Question


def prune_after(desk, **span):
    desk.wait(**span)
    for job in (prune_outbox, prune_follow_ups, prune_approvals, prune_tasks):
        job()


def test_finished_follow_ups_go_after_thirty_days_with_their_messages_and_launches(desk):
    desk.agent_exits()
    desk.due()
    desk.restart()
    desk.host.deliver()
    for follow_up in (desk.due(), desk.schedule()):
        desk.agent.call("cancelFollowUp", id=follow_up)
    prune_after(desk, days=29)
    assert [model.objects.count() for model in (FollowUp, Message, Launch)] == [3, 2, 1]
    prune_after(desk, days=2)
    assert [model.objects.count() for model in (FollowUp, Message, Launch)] == [0, 0, 0]


def test_an_expired_one_stays_until_it_is_removed_or_its_tab_closes(desk):
    follow_up = desk.due()
    prune_after(desk, days=8)
    desk.post(f"messages/{desk.decisions()[0]['id']}/dismiss/")
    prune_after(desk, days=400)
    assert desk.row(follow_up)["state"] == "expired"
    desk.do("close")
    prune_after(desk, seconds=1)
    assert not FollowUp.objects.exists()


def test_an_old_one_that_was_just_sent_again_and_delivered_can_still_be_read(desk):
    follow_up = desk.due()
    desk.wait(days=40)
    desk.post(f"follow-ups/{follow_up}/send/")
    desk.host.deliver()
    prune_after(desk, days=1)
    assert desk.row(follow_up)["state"] == "delivered"


def test_a_delivered_message_stays_while_its_alert_waits_for_the_human(desk):
    desk.due()
    desk.host.deliver()
    desk.host.request("message.trouble", id=Message.objects.get().pk, detail="It stopped at a dialog.")
    prune_after(desk, days=31)
    assert len(desk.decisions()) == 1


@pytest.mark.parametrize(("verb", "kept"), [("allow", 1), ("decline", 0)])
def test_of_old_approvals_only_an_allowed_one_stays(desk, verb, kept):
    follow_up = desk.schedule(script="true")
    desk.answer(verb)
    desk.agent.call("cancelFollowUp", id=follow_up)
    prune_after(desk, days=31)
    assert ScriptApproval.objects.count() == kept


def test_a_fork_keeps_the_record_of_its_source(desk):
    Tab.objects.update(session_id="first")
    desk.do("fork")
    desk.restart()
    prune_after(desk, days=31)
    assert Launch.objects.get().source == desk.tab


def test_old_closed_questions_go_and_the_open_one_and_the_log_stay(desk):
    task = desk.agent.add()
    desk.agent.update(task, ask={"text": "Which store?"})
    desk.post(f"questions/{desk.decisions()[0]['id']}/answer/", text="SQLite")
    desk.host.deliver()
    desk.agent.update(task, ask={"text": "Which port?"})
    prune_after(desk, days=31)
    assert [question.text for question in Question.objects.all()] == ["Which port?"]
    assert desk.get(f"tasks/{task}/")["notes"][0]["text"].endswith("SQLite")


def test_what_was_mirrored_is_remembered_only_until_its_tab_closes(desk):
    desk.host.request("tab.todos", tab=desk.tab.pk, session_id="s", items=[{"id": "1", "title": "Parse"}])
    prune_after(desk, days=31)
    assert MirroredItem.objects.exists()
    desk.do("close")
    prune_after(desk, seconds=1)
    assert not MirroredItem.objects.exists()
