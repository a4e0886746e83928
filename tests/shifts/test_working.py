"""A shift from its start to its report."""

from datetime import timedelta

import pytest
from django.utils import timezone

from approvals_app.models import Notification
from maiterm.common.errors import Refused
from maiterm.common.protocol import HOST_STOPPED
from maiterm.delivery.actions.sweep import sweep
from maiterm.delivery.queries import HOST_LOST
from maiterm.embedded.hindsight import Hindsight, reconcile
from tests.support.shifts import RECIPE, SHA
from tests.support.tasks import refusal


def test_the_plan_is_by_priority_then_by_what_waits_and_says_what_is_left_out(night):
    plain, needed, urgent = night.board.add("Plain"), night.board.add("Needed"), night.board.add("Urgent", priority=0)
    after, parked = night.board.add("After", block_on=[needed]), night.board.add("Parked", lane="backlog")
    stranded, theirs = night.board.add("Stranded", block_on=[parked]), night.agent.add("Theirs")
    listed = {task["id"]: task["why_not"] for task in night.plan()["tasks"]}
    assert [task for task, why in listed.items() if not why] == [urgent, needed, plain, after]
    assert "--take-assigned" in listed[theirs]
    assert "Parked" in listed[stranded]
    assert night.get("shifts/")["results"] == []
    night.start(agents=9, take_assigned=True)
    assert set(night.jobs()) == {plain, needed, urgent, theirs}


def test_a_task_is_done_once_merged_and_its_dependent_hears_its_closing_note(night):
    first = night.board.add("Design @schema", detail="With care.")
    second = night.board.add("Import", block_on=[first])
    night.start()
    agent = night.begin(first)
    assert all(words in agent.prompt for words in ("With care.", "make test"))
    assert " @schema" not in agent.prompt
    assert "makes it Done once it is merged" in agent.update(first, status="done", note="Two tables.")
    assert (night.board[first]["lane"], night.stages(), night.kinds()) == ("review", {}, [])

    night.turn(agent, "idle")
    night.report(first, sha=SHA, commits=2, turns=3, tokens=1500)
    merge = night.jobs()[first]
    for _ in range(2):
        night.report(merge, "merged", sha=SHA, detail="Merged.")
    assert night.board[first]["lane"] == "done"
    assert night.get(f"tabs/{agent.tab.pk}/")["state"] == "closed"
    next_agent = night.begin(second)
    assert all(words in next_agent.prompt for words in ("Two tables.", "Its work is in your checkout."))
    night.finish(next_agent, second)
    night.report(second, "merged", sha=SHA)

    night.wait(minutes=5)
    assert (night.shift()["state"], night.kinds(), Notification.objects.count()) == ("finished", ["shift"], 1)
    assert "3 commits, 3 turns, 1,500 tokens" in night.get(f"shifts/{night.id}/report/")["text"]
    assert night.host.section("shifts") == []


def test_a_failing_first_check_starts_nobody(night):
    night.board.add()
    night.start(first_check="error")
    assert (night.shift()["state"], night.jobs(), night.kinds()) == ("finished", {}, ["shift"])


def test_an_agent_that_asks_gives_up_its_place_and_the_answer_takes_the_shift_up_again(night):
    first, second = night.board.add("First"), night.board.add("Second")
    night.start(agents=1, until="23:00")
    asking = night.begin(first)
    assert night.jobs() == {}
    asking.update(first, ask={"text": "Which?"})
    night.turn(asking, "idle")
    night.land(second)
    night.wait(hours=1)
    assert (night.shift()["state"], night.host.deliver()) == ("finished", [])
    assert night.sections()["waiting"] == {first: "Its agent has a question."}
    night.board.answer(first, text="That one.")
    assert night.shift()["state"] == "running"


def test_an_agent_that_just_stops_is_told_once(night):
    task = night.board.add()
    night.start()
    agent = night.begin(task)
    told = []
    for _ in range(3):
        night.turn(agent, "idle")
        night.wait(seconds=20)
        told += night.host.deliver()
        state = night.shift()["state"]
        night.turn(agent, "busy")
    assert (["still Active" in text for text in told], state) == ([True], "finished")


def leave_in_the_box(night, task, why, *, in_box=True):
    """Its first prompt is pasted, and gets no Enter. Returns the message's id."""
    night.report(task)
    night.restart()
    night.host.request("tab.report", tab=night.board[task]["tab"], agent="idle")
    return cut_short(night, why, in_box=in_box)


def cut_short(night, why, *, in_box=True):
    [offer] = night.host.section("messages")
    night.host.request("message.claim", id=offer["id"], attempt=offer["attempt"])
    night.host.request("message.unconfirmed", id=offer["id"], attempt=offer["attempt"], detail=why)
    night.host.request("message.left", id=offer["id"], in_box=in_box)
    return offer["id"]


@pytest.mark.parametrize("why", [HOST_STOPPED, HOST_LOST])
@pytest.mark.parametrize("away", [1, 20])
def test_a_prompt_that_a_dead_host_left_in_the_box_is_submitted_with_no_reminder_behind_it(night, why, away):
    task = night.board.add("Prune")
    night.start()
    message = leave_in_the_box(night, task, why, in_box=False)
    night.wait(seconds=away)
    assert night.get(f"messages/{message}/")["state"] == "unconfirmed"  # for all that is known, the agent has it
    night.host.request("message.left", id=message, in_box=True)
    night.wait(seconds=1)
    assert (["Start on task" in text for text in night.host.deliver()], night.kinds()) == ([True], [])
    night.wait(seconds=20)
    assert ["still Active" in text for text in night.host.deliver()] == [True]


def test_a_prompt_is_only_finished_and_never_pasted_afresh_until_its_owner_asks(night):
    task = night.board.add()
    night.start()
    message = leave_in_the_box(night, task, HOST_STOPPED)
    night.wait(seconds=1)
    night.host.request("message.release", id=message, attempt=2)
    assert [offer.get("only_finish") for offer in night.host.section("messages")] == [True]
    cut_short(night, f"{HOST_STOPPED} Its terminal has changed since.")
    night.wait(seconds=1)
    assert (night.host.section("messages"), night.kinds()) == ([], ["alert"])
    night.post(f"messages/{message}/resend/")
    assert [offer.get("only_finish") for offer in night.host.section("messages")] == [None]


@pytest.mark.parametrize(("agent", "hold"), [("starting", "unrecognised"), ("busy", "draft")])
def test_an_agent_that_is_slow_to_start_or_in_a_turn_keeps_its_place_whatever_holds_its_message(night, agent, hold):
    first, _ = night.board.add("First"), night.board.add("Second")
    night.start(agents=1)
    night.report(first)
    night.restart()
    night.host.request("tab.report", tab=night.board[first]["tab"], agent=agent)
    night.host.request("message.held", id=night.host.section("messages")[0]["id"], reason=hold)
    for _ in range(2):
        night.wait(minutes=4)
    assert (night.jobs(), list(night.sections()["under_way"])) == ({}, [first])


@pytest.mark.parametrize("hold", ["left_over", "draft", "no_submit_key"])
def test_an_agent_whose_message_only_a_human_can_free_gives_up_its_place(night, hold):
    first, second = night.board.add("First"), night.board.add("Second")
    night.start(agents=1)
    message = leave_in_the_box(night, first, "Pasted, but Enter was not pressed: someone began to type.")
    night.wait(seconds=20)
    [reminder] = night.host.section("messages")
    assert reminder["id"] != message
    night.host.request("message.held", id=reminder["id"], reason=hold)
    night.wait(seconds=5)
    assert night.jobs() == {}
    night.wait(minutes=4)
    assert (list(night.jobs()), night.sections()["waiting"]) == ([second], {first: "Its agent has stalled."})
    night.board.edit(second, lane="backlog")
    assert night.shift()["state"] == "finished"


def test_the_third_bounce_goes_to_the_human_who_can_have_it_tried_again(night):
    task = night.board.add()
    night.start()
    agent, told = night.begin(task), []
    for _ in range(3):
        night.finish(agent, task)
        night.report(task, "bounced", detail="The check failed.", output="FAIL test_pears")
        told += night.host.deliver()
        night.turn(agent, "busy")
    assert ["FAIL test_pears" in text for text in told] == [True, True]
    assert (night.board[task]["lane"], list(night.sections()["failed"])) == ("blocked", [task])
    night.press(next(card for card in night.decisions() if card["kind"] == "shift_task"), "try_again")
    assert night.jobs()[task]["worktree"] in agent.tab.folder
    night.finish(second := night.begin(task), task)
    assert ("Another agent has tried" in second.prompt, night.jobs()[task]["bounced"]) == (True, True)


def test_a_failed_task_that_its_agent_finishes_after_all_is_merged_before_it_is_done(night):
    task = night.board.add()
    night.start()
    (agent := night.begin(task)).update(task, status="blocked", note="Too tall.")
    night.turn(agent, "idle")
    night.wait(seconds=20)
    assert (night.shift()["state"], list(night.sections()["failed"])) == ("finished", [task])
    night.turn(agent, "busy")
    night.finish(agent, task)
    assert night.board[task]["lane"] == "review"
    night.report(task, "merged", sha=SHA)
    assert (night.board[task]["lane"], list(night.sections())) == ("done", ["done"])


def test_a_script_that_awaits_approval_waits_for_the_human(night):
    task = night.board.add()
    night.start()
    (agent := night.begin(task)).call("createFollowUp", prompt="It is there.", script="test -e there")
    night.turn(agent, "idle")
    night.wait(seconds=20)
    assert (night.shift()["state"], night.host.deliver()) == ("finished", [])


def test_a_restored_backup_leaves_no_shift_running(night):
    task = night.board.add()
    night.start()
    night.report(task)
    reconcile(Hindsight())
    assert (night.shift()["state"], night.jobs(), night.host.deliver()) == ("stopped", {}, [])


@pytest.mark.parametrize(("review", "outcome"), [(True, "ok"), (False, "unchanged")])
def test_a_review_or_an_empty_change_waits_for_accept_and_is_done_only_after_the_merge(night, review, outcome):
    task = night.board.add()
    night.start(review=review)
    night.finish(night.begin(task), task, outcome)
    for row in night.host.section("works"):
        night.host.request("work.read", task=row["task"], step=row["step"])
    assert night.jobs() == {}
    night.press(next(card for card in night.decisions() if card["kind"] == "review"), "accept")
    assert (night.board[task]["lane"], night.stages()) == ("review", {task: "merging"})
    night.report(task, "merged", sha=SHA)
    assert night.board[task]["lane"] == "done"


def test_a_turn_after_the_commit_keeps_that_commit_from_being_merged(night):
    task = night.board.add()
    night.start()
    night.finish(agent := night.begin(task), task)
    night.turn(agent, "busy")
    assert night.stages() == {}
    night.turn(agent, "idle")
    assert night.stages() == {task: "committing"}


@pytest.mark.parametrize("limit", [{"max_tasks": 1}, {"until": "2027-03-02T12:30Z"}])
def test_at_its_cap_or_stop_time_it_starts_no_more_and_lets_the_running_one_finish(night, limit):
    first, second = night.board.add("First"), night.board.add("Second")
    night.start(agents=1, **limit)
    agent = night.begin(first)
    night.wait(minutes=31)
    night.finish(agent, first)
    night.report(first, "merged", sha=SHA)
    assert night.shift()["state"] == "finished"
    assert {key: list(lines) for key, lines in night.sections().items()} == {"done": [first], "not_started": [second]}


def test_three_failures_before_a_first_reply_pause_it(night):
    tasks = [night.board.add(f"Task {number}") for number in range(5)]
    night.start(agents=1)
    for task in tasks[:3]:
        night.report(task)
        night.restart(ok=False, detail="Not signed in.")
    assert (night.shift()["state"], night.jobs()) == ("paused", {})
    night.press(night.shift(), "resume")
    assert list(night.jobs()) == [tasks[3]]


def test_a_usage_limit_holds_new_starts_of_that_runtime_alone(night):
    first, second, third = (night.board.add(f"Task {number}") for number in range(3))
    night.start(agents=2)
    limited = night.begin(first)
    night.finish(other := night.begin(second), second)
    night.report(third, "error", detail="No room.")
    fourth = night.board.add("Fourth")
    night.halt(limited, "usage_limit")
    assert (other.tab.runtime, fourth in night.jobs()) == ("demo", False)
    night.host.request("shift.join", shift=night.id, recipe=RECIPE | {"runtime": "codex"}, agents=1)
    assert fourth in night.jobs()


def test_an_agent_that_is_being_recovered_keeps_its_place_and_a_pause_holds_its_recovery(night):
    first, _ = night.board.add("First"), night.board.add("Second")
    night.start(agents=1)
    night.halt(agent := night.begin(first), "error")
    night.wait(seconds=20)
    assert (night.jobs(), night.host.deliver()) == ({}, [])
    night.press(night.shift(), "pause")
    night.wait(minutes=1)
    assert night.host.deliver() == []
    night.press(night.shift(), "resume")
    night.wait(seconds=1)
    assert ["API error" in text for text in night.host.deliver()] == [True]
    night.turn(agent, "busy")
    night.host.request("tab.halt", tab=agent.tab.pk)
    night.finish(agent, first)
    assert "1 recovery" in night.get(f"shifts/{night.id}/report/")["totals"]


def test_a_start_that_a_killed_host_had_claimed_is_made_again(night):
    task = night.board.add()
    night.start()
    night.report(task)
    [launch] = night.host.section("launches")
    night.host.request("launch.claim", id=launch["id"])
    assert (night.host.section("launches"), night.host.section("claimed_launches")) == ([], [launch])
    night.host.request("launch.lost", id=launch["id"], detail="Its host was stopped meanwhile.")
    night.restart()
    assert ["Start on task" in text for text in night.host.deliver()] == [True]


def test_stop_withdraws_a_recovery(night):
    task = night.board.add()
    night.start()
    night.halt(night.begin(task), "error")
    night.press(night.shift(), "stop")
    night.wait(minutes=5)
    assert night.host.deliver() == []


def test_an_agent_at_a_dialog_gives_up_its_place_and_is_no_early_failure(night):
    *asking, last = (night.board.add(f"Task {number}") for number in range(4))
    night.start(agents=1)
    for task in asking:
        night.turn(night.begin(task), "dialog")
        night.wait(seconds=20)
    assert (list(night.jobs()), list(night.sections()["waiting"])) == ([last], asking)


def test_two_shifts_never_take_one_task(night):
    first, second = night.board.add("First"), night.board.add("Second")
    one, other = night.start(agents=1), night.start(agents=2)
    assert {task: job["shift"] for task, job in night.jobs().items()} == {first: one, second: other}
    assert len({row["branch"] for row in night.get("shifts/")["results"]}) == 2


def test_pause_types_nothing_and_stop_leaves_the_work(night):
    first, _ = night.board.add("First"), night.board.add("Second")
    night.start(agents=1)
    night.finish(agent := night.begin(first), first)
    night.press(night.shift(), "pause")
    night.report(first, "bounced", detail="It conflicts.")
    night.wait(minutes=1)
    assert night.host.deliver() == []
    night.press(night.shift(), "resume")
    assert "It conflicts." in night.host.deliver()[0]
    night.turn(agent, "busy")
    night.press(night.shift(), "stop")
    assert [lookup["kind"] for lookup in night.host.section("lookups")] == ["interrupt"]
    assert (night.get(f"tabs/{agent.tab.pk}/")["state"], night.jobs()) == ("open", {})
    assert refusal(night.api.post(f"shifts/{night.id}/resume/")) == (409, "shift_over")


@pytest.mark.parametrize(
    ("settings", "named"),
    [({"agents": 33}, "1 to 32"), ({"until": "soon"}, "--until"), ({"workstream": "Nowhere"}, "Nowhere")],
)
def test_a_bad_start_is_refused_by_name(night, settings, named):
    night.board.add()
    with pytest.raises(Refused, match=named):
        night.plan(**settings)


def test_the_report_keeps_titles_as_text_and_says_that_nothing_was_checked(night):
    task = night.board.add("Close #12 for @sam <b>")
    night.start(check="")
    night.land(task)
    text = night.get(f"shifts/{night.id}/report/")["text"]
    assert r"Close \#12 for \@sam \<b\>" in text
    assert "Nothing was checked" in text


def test_a_paused_repeat_does_not_keep_it_waiting(night):
    task = night.board.add()
    night.start()
    agent = night.begin(task)
    repeat = night.post(f"tabs/{agent.tab.pk}/follow-ups/", prompt="Triage", repeat="0 * * * *")
    night.post(f"follow-ups/{repeat['id']}/pause/")
    night.turn(agent, "idle")
    night.wait(seconds=20)
    assert [f"#{task}" in text for text in night.host.deliver()] == [True]


def test_a_pause_holds_no_recovery_of_a_tab_that_it_has_let_go(night):
    first, _ = night.board.add("First"), night.board.add("Second")
    night.start()
    agent = night.begin(first)
    night.board.edit(first, lane="dropped")
    night.wait(seconds=30)
    night.turn(agent, "idle")
    night.host.deliver()
    agent.add("The owner's", status="active")
    night.press(night.shift(), "pause")
    night.halt(agent, "error")
    night.wait(minutes=1)
    assert ["API error" in text for text in night.host.deliver()] == [True]


def test_a_start_outlasts_a_host_that_is_away_for_long(night):
    task = night.board.add()
    night.start()
    night.report(task)
    [launch] = night.host.section("launches")
    night.host.request("launch.claim", id=launch["id"])
    sweep(now=timezone.now() + timedelta(hours=1))
    assert night.host.section("claimed_launches") == [launch]


def test_no_agent_joins_after_the_stop_time(night):
    night.board.add()
    night.start(until="2027-03-02T19:00Z")
    night.wait(days=1)
    with pytest.raises(Refused, match="stop time"):
        night.host.request("shift.join", shift=night.id, recipe=RECIPE, agents=1)


def test_it_warns_when_follow_ups_are_off_since_recoveries_are_follow_ups(night):
    def warned():
        return any("recovering" in warning for warning in night.plan()["warnings"])

    assert not warned()
    night.api.patch("preferences/", {"follow_ups": False})
    assert warned()


def test_a_shift_that_maiterm_fails_on_is_paused_and_says_why(night, monkeypatch):
    night.board.add()
    night.start()
    monkeypatch.setattr("maiterm.shifts.planning.next_moves", lambda standing: 1 / 0)
    shift = night.shift()
    assert shift["state"] == "paused"
    assert "ZeroDivisionError: division by zero" in shift["detail"]
