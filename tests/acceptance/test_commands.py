"""The commands for tabs, tasks, follow-ups and decisions, against a real server."""

import json
import subprocess

import pytest

from tests.support.installation import MAITERM

pytestmark = pytest.mark.processes


@pytest.fixture
def tab(shared, request):
    """A tab in a folder of its own, so that commands run there find its project and itself."""
    folder = shared.root / request.node.name[:40]
    folder.mkdir()
    tab = shared.demo(folder=folder, name=f"tab-{folder.name}")
    tab.cli = lambda *arguments, **options: shared.cli(*arguments, folder=folder, **options)
    tab.json = lambda *arguments: json.loads(tab.cli(*arguments, "--json").stdout)
    yield tab
    if "close" in tab.row()["controls"]:
        tab.do("close")


def test_tasks_are_added_moved_noted_and_started(tab):
    first = tab.json("tasks", "add", "Weigh", "the", "crates", "--workstream", "Harvest")["id"]
    second = tab.json("tasks", "add", "Ship them", "--tab", tab.id)["id"]
    tab.cli("tasks", "edit", second, "--block-on", f"#{first}", "--detail", "-", stdin="By rail")
    tab.cli("tasks", "note", second, "After", "lunch")
    shown = tab.cli("tasks", "show", second).stdout
    assert [words for words in ("Blocked", "Weigh the crates", "By rail", "After lunch") if words not in shown] == []

    refused = tab.cli("tasks", "move", second, "done", check=False)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    tab.cli("tasks", "move", first, "done")
    assert [row["id"] for row in tab.json("tasks", "list")] == [second]

    tab.cli("tasks", "start", second)
    tab.wait_for(lambda: tab.transcript.prompts("Ship them"))
    assert f"#{second} Ship them" in tab.cli("tabs").stdout
    assert "--yes" in tab.cli("tasks", "delete", first, check=False).stderr
    tab.cli("tasks", "delete", first, "--yes")
    assert [row["id"] for row in tab.json("tasks", "--all")] == [second]


def test_follow_ups_are_added_listed_sent_and_removed(tab):
    kept, removed = (tab.json("follow-ups", "add", prompt, "--in", 30)["id"] for prompt in ("Water", "Prune"))
    tab.cli("follow-ups", "remove", removed)
    assert [row["prompt"] for row in tab.json("follow-ups", "--tab", tab.id)] == ["Water"]
    tab.cli("follow-ups", "send", kept)
    tab.wait_for_follow_up(kept)


def test_decisions_are_answered_and_a_script_is_allowed_only_by_its_digest(tab):
    task = tab.json("tasks", "add", "Pick a crate", "--tab", tab.id)["id"]
    question = {"kind": "decision", "text": "Which crate?", "options": ["Wood", "Card"]}
    tab.mcp("updateTasks", updates=[{"id": task, "ask": question}])
    for word in ("ripe", "rotten"):
        tab.mcp("createFollowUp", prompt="Look", script=f"echo {word}", name=word)
    asked, wanted, unwanted = tab.json("decisions", "--tab", tab.id)
    assert "2. Card" in tab.cli("decisions").stdout

    as_agent = {"MAITERM_TAB_TOKEN": tab.token}
    assert "agent's shell" in tab.cli("decisions", "answer", asked["id"], "x", environment=as_agent, check=False).stderr
    tab.cli("decisions", "answer", f"q{asked['id']}", "--option", 2)
    tab.wait_for(lambda: "Card" in "".join(tab.transcript.prompts("Which crate?")))

    for wrong in ([], ["--digest", unwanted["script"]["digest"]]):
        assert tab.cli("decisions", "allow", wanted["id"], *wrong, check=False).returncode == 1
    tab.cli("decisions", "allow", wanted["id"], "--digest", wanted["script"]["digest"][:12])
    tab.cli("decisions", "decline", f"s{unwanted['id']}")
    tab.wait_for(lambda: len(tab.transcript.prompts("Look")) == 2)
    assert tab.json("decisions", "--tab", tab.id) == []


def test_lifecycle_verbs_report_once_the_host_has_acted(tab):
    name, first = tab.row()["name"], tab.agent_pid()
    assert f"You cannot prune {name} now" in tab.cli("tabs", "prune", name, check=False).stderr
    tab.cli("tabs", "reload", name)
    assert tab.agent_pid() != first
    assert tab.json("tabs", "suspend", name)["state"] == "suspended"
    assert "suspended" in tab.cli("tabs", "reload", name, check=False).stderr
    tab.wait_until("exited")
    tab.wait_for(lambda: not tab.current_pane(), "its terminal to go")
    tab.cli("resume", name, "--detach")
    assert len(tab.transcript.entries("start")) == 3
    assert "Closed tab" in tab.cli("tabs", "close", tab.id).stdout


def test_watch_prints_each_change_as_a_line(tab, shared):
    since = shared.get(f"projects/{tab.project}/")["cursor"]
    command = [MAITERM, "watch", "--project", str(tab.project), "--since", str(since), "--json"]
    with subprocess.Popen(command, env=shared.environment, stdout=subprocess.PIPE, text=True) as watching:
        try:
            task = tab.json("tasks", "add", "Seen")["id"]
            event = next(event for event in map(json.loads, watching.stdout) if event["kind"] == "task")
        finally:
            watching.terminate()
    assert (event["id"], event["action"]) == (task, "created")


def test_a_shell_completes_commands_and_tab_names(tab):
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_MAITERM_COMPLETE": "bash_complete"}
        return tab.cli(environment=words).stdout.split()

    assert offered("maiterm foll") == ["plain,follow-ups"]
    assert offered("maiterm tabs close tab-test_a_sh") == [f"plain,{tab.row()['name']}"]
    assert offered("maiterm attach tab-test_a_sh") == [f"plain,{tab.row()['name']}"]
    assert offered("maiterm run de") == ["plain,demo"]
    assert "_MAITERM_COMPLETE" in tab.cli("completion", "zsh").stdout
