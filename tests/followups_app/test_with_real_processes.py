"""A real server, host and tmux, with the demo agent."""

import re

import pytest

from tests.support.installation import Installation, kill

pytestmark = pytest.mark.processes


@pytest.fixture(scope="module")
def maiterm(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("follow-ups")) as installation:
        yield installation


def schedule(tab, prompt="Go on", **trigger):
    reply = tab.mcp("createFollowUp", prompt=prompt, **trigger)
    assert reply.startswith("#"), reply
    return int(re.match(r"#(\d+)", reply)[1])


def allow(maiterm, tab):
    for card in maiterm.rows(f"script-approvals/?tab={tab.id}"):
        maiterm.post(f"script-approvals/{card['id']}/allow/", digest=card["digest"])


def test_a_script_runs_only_once_allowed_and_its_pass_restarts_the_agent_on_its_session(maiterm):
    tab = maiterm.demo(project="restart")
    script = 'touch ran; test -e "$MAITERM_WATCH_STATE" || { touch "$MAITERM_WATCH_STATE"; exit 1; }; echo 3 rows'
    tab.prompt("Hello")
    tab.wait_for_screen("Noted.")
    follow_up = schedule(tab, "Import the export", script=script, every_seconds=15)
    session = tab.row()["session_id"]
    kill(tab.agent_pid())
    tab.wait_until("exited")
    assert not (maiterm.folder / "ran").exists()
    allow(maiterm, tab)
    tab.wait_for_follow_up(follow_up)
    tab.wait_for(lambda: "was restarted for it" in maiterm.get(f"follow-ups/{follow_up}/")["outcome"], "the outcome")
    [prompt] = tab.transcript.prompts("Import the export")
    assert "| 3 rows" in prompt
    assert [start["source"] for start in tab.transcript.entries("start")] == ["startup", "resume"]
    assert tab.row()["session_id"] == session
    assert [run["result"] for run in maiterm.rows(f"follow-ups/{follow_up}/runs/")] == ["passed", "not_yet"]
    tab.do("close")


def test_twenty_scripts_that_hang_hold_up_neither_a_time_follow_up_nor_another_script(maiterm):
    tab, hung = maiterm.demo(project="hanging"), []
    timed = schedule(tab, "On time", in_minutes=60)
    clients = [maiterm.connect(project="hanging") for _ in range(2)]
    for client in clients:
        hung += [schedule(client, script="echo >> hanging; sleep 600") for _ in range(10)]
        allow(maiterm, client)
    started = maiterm.folder / "hanging"
    maiterm.wait_for(lambda: started.exists() and len(started.read_text()) >= 20, "twenty scripts to hang")

    quick = schedule(tab, "Quick", script="true")
    allow(maiterm, tab)
    maiterm.make_due(timed)
    tab.wait_for_follow_up(quick)
    tab.wait_for_follow_up(timed)

    # Had either waited for a free slot, a run would have reached its limit of a minute first.
    assert {run["result"] for each in hung for run in maiterm.rows(f"follow-ups/{each}/runs/")} == {""}
    for each in (tab, *clients):
        each.do("close")


def test_a_script_that_hangs_is_stopped_at_its_limit_and_counts_as_broken(maiterm):
    client = maiterm.connect(project="limit")
    follow_up = schedule(client, script="sleep 600", timeout_seconds=1)
    allow(maiterm, client)
    maiterm.wait_for(lambda: "broken, 1 of 3" in client.mcp("listFollowUps"), "the run to time out")
    assert "time limit of 1 s" in maiterm.rows(f"follow-ups/{follow_up}/runs/")[-1]["detail"]
    client.do("close")


WORKER = r"""
[on Take the next task]
tool updateTasks {"claim_next": true} -> task
tool updateTasks {"updates": [{"id": $task, "status": "done"}]}

[on Wait for (?P<first>\d+) and (?P<second>\d+)]
tool createFollowUp {"prompt": "Take the next task", "task_ready": $first}
tool createFollowUp {"prompt": "Take the next task", "task_ready": $second}
"""
GRAPH = {
    "schema": [],
    "api": ["schema"],
    "importer": ["schema"],
    "docs": ["schema"],
    "ui": ["api"],
    "load test": ["api", "importer"],
    "release": ["ui", "load test", "docs"],
}


def test_three_agents_work_through_a_dependency_graph_with_no_polling_and_no_human(maiterm):
    play = maiterm.root / "worker.play"
    play.write_text(WORKER)
    agents = [maiterm.demo("--play", play, project="graph") for _ in range(3)]
    tasks = [{"title": title, "block_on": after, "assign_to": "none"} for title, after in GRAPH.items()]
    ids = re.findall(r"^#(\d+)", agents[0].mcp("createTasks", tasks=tasks), re.MULTILINE)
    for agent, first, second in zip(agents, ids[1:4], ids[4:], strict=True):
        agent.prompt(f"Wait for {first} and {second}")
        agent.wait_for(lambda agent=agent: len(agent.transcript.entries("tool")) == 2, "both follow-ups")

    agents[0].prompt("Take the next task")

    def calls():
        return sorted(
            (call for agent in agents for call in agent.transcript.entries("tool")), key=lambda call: call["at"]
        )

    # Six follow-ups, then one claim and one finish for each task: not one call is spent on looking.
    maiterm.wait_for(lambda: len(calls()) == 6 + 2 * len(GRAPH), "every task to be finished")
    assert [call for call in calls() if call["failed"] or "Nothing to claim" in call["text"]] == []
    done = {task["title"]: task for task in maiterm.rows(f"projects/{agents[0].project}/tasks/?lane=done")}
    assert done.keys() == GRAPH.keys()
    assert {task["tab"] for task in done.values()} == {agent.id for agent in agents}
    assert maiterm.rows(f"decisions/?project={agents[0].project}") == []
