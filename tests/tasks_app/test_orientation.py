"""What an agent is told of the other tabs, and of what a human wrote on its task."""

from datetime import timedelta

from maiterm.mcp.briefing import briefing
from tests.factories import ProjectFactory, TabFactory
from tests.support.tasks import Worker


def test_the_scope_tabs_lists_the_projects_tabs_with_state_and_task(clock, tab, host_end):
    other = TabFactory(project=tab.project, host=tab.host, name="labels")
    TabFactory(project=ProjectFactory(), host=tab.host, name="elsewhere")
    task = Worker(other).add("Print the labels", status="active")
    host_end.request("tab.halt", tab=other.pk, cause="error", key="1", in_turn=True)
    clock.shift(timedelta(seconds=20))
    assert Worker(tab).call("listTasks", scope="tabs").splitlines() == [
        f"@main* (tab {tab.pk}) idle 20s",
        f"@labels (tab {other.pk}) API error 20s (stalled) | #{task} Print the labels",
        "* = you",
    ]
    assert "offset=1" in Worker(tab).call("listTasks", scope="tabs", limit=1)


def test_a_humans_newest_note_goes_with_do_it_and_with_the_briefing(tab, api, host_end):
    task = Worker(tab).add("Import the weights")
    for text in ("Use JSON", "Use CSV after all"):
        assert api.post(f"tasks/{task}/notes/", {"text": text}).status_code < 300
    Worker(tab).update(task, note="Read the file")
    api.post(f"tasks/{task}/start/", {})
    for told in (*host_end.deliver(), briefing(tab)):
        assert "Note from operator: Use CSV after all" in told
        assert "Use JSON" not in told
