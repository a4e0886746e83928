"""Starting an agent on a task, from a terminal and from afar."""

import json

import pytest

from tests.support.installation import Installation, Tab, kill
from tests.support.repositories import checkout_state, repository

pytestmark = pytest.mark.processes


@pytest.fixture
def maiterm(tmp_path):
    repository(tmp_path / "orchard")
    with Installation(tmp_path) as installation:
        yield installation


def add(maiterm, *arguments):
    return json.loads(maiterm.cli("tasks", "add", *arguments, "--json").stdout)["id"]


def test_an_agent_starts_on_a_task_in_a_worktree_resumes_there_and_its_launch_is_repeated(maiterm):
    before, transcript = checkout_state(maiterm.folder), maiterm.new_transcript()
    task = add(maiterm, "Prune @secrets", "--detail", "Gently")
    held, third = add(maiterm, "Pick", "--block-on", task), add(maiterm, "Water")
    maiterm.post(f"tasks/{task}/notes/", text="Mind the buds")
    run = ["run", "demo", "--worktree", "--detach", "--json", "--quiet", "--transcript", transcript.path, "--task"]
    assert "Waiting on" in maiterm.cli(*run, held, check=False).stderr
    tab = Tab(maiterm, **json.loads(maiterm.cli(*run, task).stdout))
    [prompt] = tab.wait_for(lambda: transcript.prompts("Gently"), "the first prompt")
    assert all(words in str(prompt) for words in ("DO IT", "Mind the buds"))
    assert "belongs to tab" in maiterm.cli(*run, task, check=False).stderr
    folder = maiterm.folder / f".maiterm/worktrees/{task}-prune-secrets"
    assert (tab.row()["folder"], tab.row()["branch"]) == (str(folder), f"maiterm/{folder.name}")

    tab.wait_until("idle")
    [token] = [each for each in maiterm.rows("tokens/") if each["kind"] == "tab"]
    maiterm.api("DELETE", f"tokens/{token['id']}/")
    kill(tab.agent_pid())
    tab.wait_for_follow_up(tab.follow_up('do:tool createTasks {"tasks": [{"title": "With a new token"}]}'))
    tab.wait_for(lambda: maiterm.rows("tasks/?search=new+token"), "a call after the restart")
    tab.wait_for_follow_up(tab.follow_up("do:write cut.txt done"))
    tab.wait_for((folder / "cut.txt").exists, "the file")
    tab.do("close")

    offered = {action["name"]: action for action in maiterm.get(f"tasks/{third}/")["actions"]}["start_in_worktree"]
    repeated = maiterm.post(offered["path"], **offered["body"])["task"]["tab"]
    maiterm.wait_for(lambda: transcript.prompts("Water"), "the repeated launch's prompt")
    assert str(transcript.path) not in str(maiterm.rows("recipes/"))
    maiterm.post(f"tabs/{repeated}/close/")

    def listed():
        return [(row["path"], row["holds"]) for row in json.loads(maiterm.cli("worktrees", "--json").stdout)]

    maiterm.wait_for(lambda: listed() == [(str(folder), "1 changed or untracked file")], "the empty one to go")
    (folder / "cut.txt").unlink()
    assert "Removed 1 worktree." in maiterm.cli("worktrees", "clean").stdout
    assert checkout_state(maiterm.folder) == before
