"""Tasks belong to the project: what each thing that happens to a tab does to them, and what is out of its reach."""

import pytest

from maiterm.core.actions.preferences import set_preferences
from tests.factories import ProjectFactory, TabFactory, operator_of
from tests.support.clients import Api
from tests.support.tasks import Worker, refusal


@pytest.mark.parametrize("verbs", [["reload"], ["fork"], ["suspend"], ["suspend", "wake"]])
def test_tasks_stay_put_and_stay_attributed(agent, board, verbs):
    before = board[task := agent.add(status="active")]
    for verb in verbs:
        board.post(f"tabs/{agent.tab.pk}/{verb}/")
    assert board[task] == before


def test_closing_a_tab_releases_its_unfinished_tasks_to_any_tab(agent, peer, board):
    active, parked, done = (agent.add(lane, status=lane) for lane in ("active", "backlog", "done"))
    assert "Released 2 unfinished tasks" in board.post(f"tabs/{agent.tab.pk}/close/")["detail"]
    assert [board[task]["tab"] for task in (active, parked, done)] == [None, None, agent.tab.pk]
    assert peer.ids(ready=True) == [active]
    assert board.edit(done, lane="todo")["tab"] is None


def test_archiving_takes_the_rows_off_the_list_and_restoring_brings_them_back(api, agent, peer, board):
    agent.update(task := agent.add(), ask={"text": "Which?"})
    board.post(f"tabs/{agent.tab.pk}/archive/")
    assert peer.ids() == board.ids() == board.get("questions/")["results"] == []
    assert peer.cannot_update(task, status="done").startswith("task_archived:")
    assert refusal(api.delete(f"tasks/{task}/")) == (409, "task_archived")
    board.post(f"tabs/{agent.tab.pk}/restore/")
    assert agent.ids(scope="tab") == [task]
    assert len(board.get("questions/")["results"]) == 1


def test_an_archived_prerequisite_still_blocks_and_a_done_one_stays_met(agent, peer, board):
    agent.add("Waits", block_on=[peer.add("Open")])
    free = agent.add("Free", block_on=[peer.add("Done", status="done")])
    board.post(f"tabs/{peer.tab.pk}/archive/")
    assert agent.ids(ready=True) == [free]


def test_deleting_an_archived_tab_destroys_its_tasks(api, agent, peer, board):
    waiting = agent.add("Waits", block_on=[task := peer.add("Theirs")])
    board.post(f"tabs/{peer.tab.pk}/archive/")
    assert api.delete(f"tabs/{peer.tab.pk}/").status_code == 204
    assert refusal(api.get(f"tasks/{task}/")) == (404, "not_found")
    assert (board[waiting]["lane"], board[waiting]["blockers"][0]["state"]) == ("todo", "gone")


def test_a_session_is_told_of_the_list_and_to_move_its_own_there(agent):
    task = agent.add("In flight", status="active")
    agent.add("History", status="done")
    briefing = agent.briefing()
    assert "a to-do list of your own for this project? Move its unfinished items" in briefing
    assert "They cannot see this session" in briefing
    assert f"#{task} active* In flight" in briefing
    assert "History" not in briefing


def test_with_task_tracking_off_agents_get_no_tools_and_no_word_of_them(agent, board, operator, host_end):
    started, deleted, asked = agent.create("Started", "Deleted", "Asked")
    agent.update(asked, ask={"text": "Which?"})
    set_preferences(user=operator, task_tracking=False)
    assert not {"listTasks", "createTasks", "updateTasks", "deleteTasks"} & set(agent.tool_names())
    assert agent.refused("listTasks").startswith("unknown_tool:")
    assert "listTasks" not in agent.briefing()
    assert "task tracking is off" in board.post(f"tasks/{started}/start/")["told"]
    assert "task tracking is off" in board.answer(asked, text="That")["told"]
    board.delete(deleted)
    assert host_end.deliver() == []


@pytest.fixture
def outsider(host):
    return Worker(TabFactory(project=ProjectFactory(), host=host, name="outsider"))


def test_another_projects_id_reads_exactly_as_an_unknown_one(agent, outsider, board):
    before = board[secret := outsider.add("Secret", workstream="Hidden")]
    own = agent.add()
    calls = [
        lambda id: ("listTasks", {"ids": [id]}),
        lambda id: ("createTasks", {"tasks": [{"title": "New", "block_on": [id]}]}),
        lambda id: ("updateTasks", {"updates": [{"id": id, "status": "done", "note": "x"}]}),
        lambda id: ("updateTasks", {"updates": [{"id": own, "block_on": [id]}]}),
        lambda id: ("updateTasks", {"updates": [{"id": own, "unblock_from": [id]}]}),
        lambda id: ("deleteTasks", {"ids": [id]}),
    ]
    for call in calls:
        foreign, unknown = (agent.refused(tool, **arguments) for tool, arguments in (call(secret), call(999_999)))
        assert foreign.replace(f"#{secret}", "#999999") == unknown
    assert board[secret] == before


def test_no_name_or_search_reaches_another_project(agent, outsider, board):
    secret = outsider.add("Secret", workstream="Hidden", assign_to="none")
    own = agent.add("Mine")
    assert agent.ids(search="Secret") == agent.ids(search=secret) == []
    assert agent.ids() == agent.ids(ready=True) == [own]
    assert [agent.claim(), agent.claim()] == [own, None]
    for tool in ("listTasks", "deleteTasks"):
        assert agent.refused(tool, workstream="Hidden").startswith("not_found:")
    for name in ("outsider", outsider.tab.pk):
        assert agent.cannot_update(own, assign_to=name).startswith("not_found:")
    assert agent.add("Secret", workstream="Hidden") != secret
    agent.update(own, note=f"See #{secret}")
    assert board[own]["notes"][0]["text"] == f"See #{secret}"


def test_a_human_reaches_only_their_own_projects(agent, outsider, board, project):
    outsider.update(secret := outsider.add(), ask={"text": "Which?"})
    own, member = agent.add(), Api(operator_of(project))
    responses = [
        member.get(f"tasks/{secret}/"),
        member.get(f"projects/{outsider.tab.project_id}/tasks/"),
        member.get(f"tabs/{outsider.tab.pk}/panel/"),
        member.post(f"questions/{board[secret]['question']['id']}/dismiss/"),
        member.patch(f"tasks/{own}/", {"block_on": [secret]}),
        member.patch(f"tasks/{own}/", {"tab": outsider.tab.pk}),
    ]
    assert {refusal(response) for response in responses} == {(404, "not_found")}
    assert [task["id"] for task in member.get("tasks/").json()["results"]] == [own]
    assert member.get("questions/").json()["results"] == []
