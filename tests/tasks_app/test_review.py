"""A task's work and its review, with a real repository and the host's own reading of it."""

import io
import json
import shutil

import pytest

from approvals_app.models import Notification
from maiterm.core.models import Host, Tab
from maiterm.host.git import work as host_work
from maiterm.stack.queries import usual_folder
from tasks_app import briefs, signals
from tasks_app.actions import reviewing, work
from tasks_app.models import Task
from tasks_app.transfer.exporting import export_json
from tasks_app.transfer.readers import own
from tasks_app.transfer.records import Report
from tests.factories import TabFactory, operator_of
from tests.support.clients import Api
from tests.support.follow_ups import Desk
from tests.support.repositories import commit, let_file_times_pass, repository
from tests.support.tasks import refusal


@pytest.fixture
def folder(tmp_path):
    return repository(tmp_path.resolve() / "orchard")


@pytest.fixture
def desk(tab, folder, monkeypatch):
    def look_up(host, call, seconds):
        reading, text, remarks = host_work.read_diff(call.args["trail"])
        return {"reading": reading, "text": text, "remarks": remarks}

    monkeypatch.setattr(reviewing, "look_up", look_up)
    Tab.objects.filter(pk=tab.pk).update(folder=str(folder))
    return Desk(tab, clock=None)  # git and the files go by the real one


def host_reads(desk):
    for row in desk.host.section("works"):
        desk.host.request("work.read", task=row["task"], step=row["step"], reading=host_work.read(row["trail"]))


@pytest.fixture
def task(desk, folder):
    task = desk.agent.add("Prune", status="active")
    host_reads(desk)
    let_file_times_pass(folder)
    commit(folder, {"cut.txt": "Done.\n"}, "Cut \x1b[2Jit")
    desk.agent.update(task, status="review", note="All pruned.")
    host_reads(desk)
    return task


def press(desk, name, **typed):
    [card] = desk.decisions()
    [action] = [each for each in card["actions"] if each["name"] == name]
    return desk.api.post(action["path"], action["body"] | typed)


def test_the_card_has_the_evidence_rings_once_and_accept_ends_it(desk, task):
    [card] = desk.decisions()
    assert (card["reference"], card["text"], card["review"]["task"]) == (f"r{task}", "All pruned.", task)
    assert card["parts"][0]["text"] == "1 commit on main · 1 file · +1 −0"
    assert card["parts"][1]["text"].endswith(" Cut [2Jit")
    assert [each.body for each in Notification.objects.all()] == ["All pruned."]
    assert "+Done." in desk.get(f"tasks/{task}/diff/")["text"]
    assert press(desk, "accept").json()["task"]["lane"] == "done"
    host_reads(desk)
    assert (desk.decisions(), desk.host.section("works")) == ([], [])


def test_accept_is_refused_for_a_commit_that_even_the_server_had_not_seen(desk, task, folder):
    commit(folder, {"more.txt": "x"})
    assert refusal(press(desk, "accept")) == (409, "new_commits")
    assert press(desk, "accept").json()["task"]["work"]["files"] == ["cut.txt", "more.txt"]


def test_accept_waits_for_a_host_that_is_away_and_only_its_owner_reads_the_diff(desk, task):
    assert Api(operator_of(desk.tab.project)).get(f"tasks/{task}/diff/").status_code == 403
    Host.objects.update(connection="")
    assert refusal(desk.api.post(f"tasks/{task}/accept/", {})) == (409, "host_away")


@pytest.mark.parametrize(("stop", "reason"), [(Desk.agent_exits, "reload"), (lambda desk: desk.do("suspend"), "wake")])
def test_send_back_starts_the_agent_and_types_the_words(desk, task, stop, reason):
    stop(desk)
    assert press(desk, "send_back", text="Less, please").json()["task"]["lane"] == "active"
    assert [row["reason"] for row in desk.host.section("launches")] == [reason]
    desk.restart()
    [typed] = desk.host.deliver()
    assert "Less, please" in typed
    desk.agent.update(task, status="review")
    assert desk.decisions()[0]["text"] == "The agent left no note."


def test_a_commit_is_not_accepted_unseen_before_the_hosts_first_reading(desk, folder):
    task = desk.agent.add(status="active")
    let_file_times_pass(folder)
    commit(folder, {"cut.txt": "x"})
    desk.agent.update(task, status="review")
    assert refusal(press(desk, "accept")) == (409, "new_commits")


def test_without_a_repository_a_task_is_reviewed_by_its_note(desk, folder):
    shutil.rmtree(folder / ".git")
    task = desk.agent.add(status="active")
    desk.agent.update(task, status="review")
    done = press(desk, "accept").json()["task"]
    assert (done["lane"], done["work"]) == ("done", None)
    assert refusal(desk.api.get(f"tasks/{task}/diff/")) == (409, "no_repository")


def test_work_that_cannot_be_read_is_accepted_only_once_the_card_says_so(desk, task, folder):
    shutil.rmtree(folder)
    assert refusal(press(desk, "accept")) == (409, "folder_gone")
    assert "could not be read" in str(desk.decisions()[0]["parts"])
    assert press(desk, "accept").json()["task"]["lane"] == "done"


def test_ended_work_keeps_its_files_when_the_user_commits_them(desk, task, folder):
    (folder / "loose.txt").write_text("x")
    press(desk, "accept")
    host_reads(desk)
    commit(folder, {"loose.txt": "x"})
    assert desk.get(f"tasks/{task}/diff/")["remarks"]
    assert desk.get(f"tasks/{task}/")["work"]["files"] == ["cut.txt", "loose.txt"]


def test_a_humans_own_move_raises_no_card(desk):
    desk.api.patch(f"tasks/{desk.agent.add()}/", {"lane": "review"})
    assert (desk.decisions(), Notification.objects.count()) == ([], 0)


def test_what_a_tab_does_for_its_next_task_is_that_tasks(desk, task, folder):
    second = desk.agent.add("Water", status="active")
    host_reads(desk)
    commit(folder, {"wet.txt": "x"})
    TabFactory(project=desk.tab.project, host=desk.tab.host, folder=str(folder / "src"))
    host_reads(desk)
    works = [desk.get(f"tasks/{each}/")["work"] for each in (task, second)]
    assert [(each["files"], each["guess"]) for each in works] == [(["cut.txt"], False), (["wet.txt"], True)]


def test_work_outlasts_its_tab_and_an_export_and_a_dependent_is_told_of_it(desk, task):
    dependent = desk.agent.add("Pick", block_on=[task])
    press(desk, "accept")
    for told in (desk.agent.whole(dependent), briefs.whole_task(Task.objects.get(pk=dependent))):
        assert "Its work is on branch main, at commit" in told
    desk.do("close")
    shown = desk.get(f"tasks/{task}/")["work"]
    export_json(desk.tab.project, out := io.StringIO())
    record = own.read("export.json", json.loads(out.getvalue()), Report()).records[0]
    assert (record.work | {name: shown[name] for name in ("words", "readable", "stamp")}, record.detail) == (shown, "")


def test_a_layer_above_can_withhold_a_review_add_its_check_and_take_the_accept(desk, monkeypatch):
    monkeypatch.setattr(signals, "REVIEW_WITHHELD", [set])
    monkeypatch.setattr(signals, "CHECK_RESULTS", [lambda ids: dict.fromkeys(ids, "The check passed.")])
    monkeypatch.setattr(signals, "ACCEPTERS", [lambda actor, task: True])
    task = desk.agent.add(status="review")
    assert (desk.decisions(), Notification.objects.count()) == ([], 0)
    assert refusal(desk.api.post(f"tasks/{task}/accept/", {})) == (409, "not_for_review")
    signals.REVIEW_WITHHELD.clear()
    work.announce_review(task=Task.objects.get())
    assert (desk.decisions()[0]["parts"][0]["text"], Notification.objects.count()) == ("The check passed.", 1)
    assert press(desk, "accept").json()["task"]["lane"] == "review"


def test_a_watch_script_runs_in_the_worktree_and_a_service_beside_it(desk, folder):
    desk.host.request("tab.report", tab=desk.tab.pk, folder=(inside := f"{folder}/.maiterm/worktrees/7-prune/web"))
    desk.watch()
    assert [run["folder"] for run in desk.host.section("runs")] == [inside]
    assert usual_folder(desk.tab.project_id, desk.tab.host) == f"{folder}/web"
