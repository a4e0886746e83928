"""What maiterm is for, done once with the demo agent."""


def do_the_main_job(maiterm):
    tab = maiterm.demo()
    assert "createFollowUp" in tab.transcript.texts("briefing")[0]

    tab.prompt('do:tool createTasks {"tasks": [{"title": "Ship the crates"}]}')
    (task,) = tab.wait_for(lambda: maiterm.rows(f"projects/{tab.project}/tasks/"), "the task")
    assert task["title"] == "Ship the crates"
    tab.wait_for(lambda: tab.transcript.entries("turn_over"), "the end of the turn")

    tab.prompt('do:tool createFollowUp {"prompt": "Check the deploy", "in_minutes": 20}')
    (follow_up,) = tab.wait_for(lambda: maiterm.rows(f"tabs/{tab.id}/follow-ups/"), "the follow-up")
    maiterm.make_due(follow_up["id"])
    tab.wait_for_follow_up(follow_up["id"])
    (prompt,) = tab.wait_for(lambda: tab.transcript.prompts("⟦FOLLOW-UP⟧"), "the prompt")
    assert prompt.startswith("⟦FOLLOW-UP⟧")
    assert "Check the deploy" in prompt
    assert not tab.transcript.misplaced_pastes()
