import pytest

from tests.support.installation import wait_for

pytestmark = pytest.mark.processes


def test_with_no_arguments_the_demo_shows_the_whole_job(maiterm):
    transcript = maiterm.new_transcript()
    tab = maiterm.run("demo", "--transcript", transcript.path)
    [follow_up] = tab.wait_for(lambda: maiterm.rows(f"tabs/{tab.id}/follow-ups/"), "the tour's follow-up")
    maiterm.make_due(follow_up["id"])
    wait_for(lambda: len(transcript.entries("turn_over")) == 2, "the tour's second turn", explain=tab.screen)

    assert transcript.texts("briefing")
    assert not any(call["failed"] for call in transcript.entries("tool"))
    lanes = {task["title"]: task["lane"] for task in maiterm.rows(f"projects/{tab.project}/tasks/")}
    assert lanes == {"Build the release": "done", "Check the deploy": "done", "Announce the release": "todo"}
