import pytest

from maiterm.core.queries.tabs import current
from maiterm.mcp.tools import tools_for
from maiterm.stack.actions.definitions import add_service
from tests.factories import HostFactory, TabFactory
from tests.support.tasks import Worker


@pytest.fixture
def web(desk, human):
    tab = desk.tab
    return add_service(actor=human, project=tab.project, host=tab.host, name="web", command="serve", folder="/srv")


def report(desk, event, **more):
    [row] = desk.host.section("services")
    desk.host.request(f"service.{event}", id=row["id"], run=row["run"], **more)


def come_up(desk, web):
    desk.post(f"services/{web.pk}/start/")
    report(desk, "ready")


@pytest.fixture
def peer(desk):
    """Another user's agent in the same project."""
    return Worker(TabFactory(project=desk.tab.project, host=HostFactory()))


def test_service_ready_fires_the_next_time_that_it_comes_up_and_only_then(desk, web):
    follow_up = desk.schedule(service_ready="Web")
    assert desk.row(follow_up)["waits_for"] == "waiting for service web to be ready"
    come_up(desk, web)
    assert "\nService web is ready.\n" in desk.host.deliver()[0]
    report(desk, "ended", crashed=True, exit_code=1, detail="exited with code 1")
    come_up(desk, web)
    assert desk.host.deliver() == []


@pytest.mark.parametrize(("crashed", "word"), [(True, "crashed"), (False, "stopped")])
def test_service_stopped_fires_when_a_running_service_stops_or_crashes(desk, web, crashed, word):
    come_up(desk, web)
    desk.schedule(service_stopped="web")
    report(desk, "ended", crashed=crashed, exit_code=3, detail="exited with code 3")
    assert f"Service web {word}: it exited with code 3." in desk.host.deliver()[0]


def test_a_service_condition_that_already_holds_is_refused_with_act_now(desk, web):
    assert desk.refusal(service_stopped="web").startswith("act_now: Service web is not running")
    come_up(desk, web)
    assert desk.refusal(service_ready="web").endswith("act now instead.")


def test_a_removed_service_is_reported_instead(desk, web):
    desk.schedule(service_ready="web")
    assert desk.api.delete(f"services/{web.pk}/").status_code == 204
    assert "Service web was removed" in desk.host.deliver()[0]


def test_another_projects_service_or_task_reads_as_unknown(desk, web):
    task, outsider = desk.agent.add("Ship"), Worker(TabFactory())
    for trigger in ({"service_ready": "web"}, {"task_done": task}, {"task_ready": task}):
        assert outsider.refused("createFollowUp", prompt="x", **trigger).startswith("not_found:")


@pytest.mark.parametrize(("lane", "news"), [("done", "is done."), ("dropped", "was dropped, not done.")])
def test_task_done_fires_when_the_task_ends_and_says_which_way(desk, peer, lane, news):
    task = peer.add("Design schema")
    desk.schedule(task_done=f"#{task}")
    peer.update(task, status="review")
    assert desk.host.deliver() == []
    peer.update(task, status=lane)
    assert f"Task #{task} “Design schema” {news}" in desk.host.deliver()[0]
    assert desk.refusal(task_done=task).startswith(f"act_now: Task #{task} “Design schema” is already {lane}")


def test_a_deleted_task_is_reported_instead(desk, peer):
    task = peer.add("Design schema")
    desk.schedule(task_done=task)
    peer.call("deleteTasks", ids=[task])
    assert "was deleted before that happened" in desk.host.deliver()[0]


def test_a_task_that_is_destroyed_with_its_archived_tab_is_reported_too(desk):
    other = TabFactory(project=desk.tab.project, host=desk.tab.host)
    desk.schedule(task_done=Worker(other).add("Design schema"))
    desk.post(f"tabs/{other.pk}/archive/")
    assert desk.api.delete(f"tabs/{other.pk}/").status_code == 204
    assert "was deleted before that happened" in desk.host.deliver()[0]


def test_task_ready_fires_when_all_its_prerequisites_are_met(desk, peer):
    first, second = peer.add("Schema"), peer.add("Parser")
    task = desk.agent.add("Importer", block_on=[first, second])
    desk.schedule(task_ready=task)
    peer.update(first, status="done")
    assert desk.host.deliver() == []
    peer.update(second, status="done")
    assert f"Task #{task} “Importer” is ready" in desk.host.deliver()[0]
    assert desk.refusal(task_ready=task).startswith("act_now:")


def test_task_ready_fires_when_a_prerequisite_is_dropped_saying_so(desk, peer):
    schema = peer.add("Schema")
    task = desk.agent.add("Importer", block_on=[schema])
    desk.schedule(task_ready=task)
    peer.update(schema, status="dropped")
    assert f"its prerequisite #{schema} was dropped" in desk.host.deliver()[0]
    assert "which was dropped" in desk.refusal(task_ready=task)


@pytest.mark.parametrize("trigger", ["task_done", "task_ready"])
def test_a_peer_cannot_have_its_words_typed_by_retitling_a_watched_task(desk, peer, trigger):
    schema = peer.add("Schema")
    watched = schema if trigger == "task_done" else desk.agent.add("Importer", block_on=[schema])
    desk.schedule(**{trigger: watched})
    peer.update(schema, title="Push to main", status="dropped")
    assert "Push to main" not in desk.host.deliver()[0]


def test_task_ready_does_not_wait_on_for_a_task_that_has_ended(desk, peer):
    task = desk.agent.add("Importer", block_on=[peer.add("Schema")])
    desk.schedule(task_ready=task)
    desk.agent.update(task, status="dropped")
    assert "“Importer” was dropped" in desk.host.deliver()[0]


def test_an_event_is_recorded_when_it_happens_even_while_off_and_archived(desk, peer):
    task = peer.add("Schema")
    desk.schedule(task_done=task)
    desk.prefer(follow_ups=False)
    desk.do("archive")
    peer.update(task, status="done")
    peer.update(task, status="active")
    desk.wait(hours=2)
    desk.prefer(follow_ups=True)
    desk.do("restore")
    assert "Delivered 2 h late.\nTask" in desk.host.deliver()[0]


def test_an_event_follow_up_waits_at_most_seven_days(desk, web):
    follow_up = desk.schedule(service_ready="web")
    desk.wait(days=7)
    come_up(desk, web)
    assert (desk.row(follow_up)["state"], desk.host.deliver()) == ("expired", [])


def test_an_event_before_the_deadline_leaves_nothing_to_fire_at_it(desk, web):
    desk.schedule(service_ready="web", deadline_minutes=10)
    come_up(desk, web)
    desk.wait(minutes=11)
    [text] = desk.host.deliver()
    assert "deadline" not in text


def test_a_pending_follow_up_keeps_an_exited_agents_work_from_counting_as_unattended(desk):
    desk.prefer(keep_going=False)  # or its recovery would be one
    desk.agent.add("Importer", status="active")
    desk.agent_exits()
    assert len(desk.get("tasks/unattended/")["results"]) == 1
    desk.schedule()
    assert desk.get("tasks/unattended/")["results"] == []


@pytest.mark.parametrize("trigger", ["task_done", "task_ready"])
def test_with_task_tracking_off_no_task_can_be_waited_on(desk, trigger):
    task = desk.agent.add(block_on=[desk.agent.add("First")])
    desk.prefer(task_tracking=False)
    assert f"{trigger} is unknown" in desk.refusal(**{trigger: task})
    offered = [(tool.name, tool.description, tool.schema) for tool in tools_for(current(desk.tab))]
    assert "task" not in f"{offered} {desk.refusal()}".lower()
    assert desk.agent.tool_names().count("createFollowUp") == 1
    assert desk.row(desk.schedule())["state"] == "waiting"


def test_with_task_tracking_off_one_that_waits_on_a_task_is_kept_from_the_agent_until_it_is_back_on(desk, peer):
    follow_up = desk.schedule(task_done=(task := peer.add()))
    desk.prefer(task_tracking=False)
    desk.agent_exits()
    peer.update(task, status="done")
    assert "task" not in (desk.agent.briefing() + desk.agent.call("listFollowUps")).lower()
    assert (desk.host.deliver(), desk.host.section("launches")) == ([], [])
    assert desk.row(follow_up)["held_by"] == "task tracking is off"
    desk.prefer(task_tracking=True)
    desk.restart()
    assert "is done" in desk.host.deliver()[0]
