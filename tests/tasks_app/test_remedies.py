from maiterm.core.models import Launch, Recipe, Tab


def take(board, reply):
    return board.post(reply["remedy"]["path"], **reply["remedy"]["body"])


def test_do_it_offers_to_restart_an_exited_agent_and_tell_it(board, agent, host_end):
    task = agent.add("Prune")
    Tab.objects.update(agent="exited")
    reply = board.post(f"tasks/{task}/start/")
    assert (reply["message"], reply["remedy"]["label"], Launch.objects.count()) == (None, "Restart it and tell it", 0)
    assert [take(board, reply)["remedy"] for _ in range(2)] == [None, None]
    assert Launch.objects.count() == 1
    Tab.objects.update(agent="idle")
    [text] = host_end.deliver()
    assert f"Start on task #{task} now: Prune" in text


def test_an_answer_offers_to_restart_an_exited_agent(board, agent, host_end):
    agent.update(agent.add("Prune"), ask={"kind": "decision", "text": "Which tree?"})
    Tab.objects.update(agent="exited")
    [question] = board.get("questions/")["results"]
    take(board, board.post(f"questions/{question['id']}/answer/", text="The pear"))
    assert Launch.objects.count() == 1
    Tab.objects.update(agent="idle")
    [text] = host_end.deliver()
    assert "The pear" in text


def test_do_it_offers_a_new_agent_for_an_unclaimed_task_once_there_is_a_launch_to_repeat(board, host, project):
    task = board.add("Prune")
    assert board.post(f"tasks/{task}/start/")["remedy"] is None
    Recipe.objects.create(host=host, project=project, key="k", runtime="demo", label="demo", folder="/srv/orchard")
    reply = take(board, board.post(f"tasks/{task}/start/"))
    assert (reply["task"]["tab"], reply["remedy"]) == (Launch.objects.get().tab_id, None)
