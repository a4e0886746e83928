import itertools

import pytest

from tasks_app import signals
from tests.support.tasks import ids_in, refusal


@pytest.fixture
def schema(agent):
    return agent.add("Design schema", status="active")


@pytest.fixture
def importer(agent, schema):
    return agent.add("Write importer", block_on=[schema])


def test_a_waiting_row_is_blocked_everywhere_and_then_ready_everywhere(agent, board, schema, importer):
    def seen_as():
        rows = board.get(f"tabs/{agent.tab.pk}/panel/")["groups"][0]["tasks"]
        return {
            *(lane for lane in ("todo", "blocked") if importer in agent.ids(status=lane) + board.ids(lane=lane)),
            *(row["lane"] for row in [*rows, board[importer]] if row["id"] == importer),
            *["ready"] * (importer in agent.ids(ready=True)),
        }

    assert seen_as() == {"blocked"}
    assert f"No longer waiting: #{importer}" in agent.update(schema, status="done")
    assert seen_as() == {"todo", "ready"}


def test_reopening_a_prerequisite_blocks_its_dependent_again(agent, board, schema, importer):
    agent.update(schema, status="done")
    agent.update(schema, status="review")
    assert board[importer]["lane"] == "blocked"


@pytest.mark.parametrize("lane", ["done", "dropped"])
def test_a_retired_row_keeps_its_own_lane(agent, board, importer, lane):
    agent.update(importer, status=lane)
    assert (board[importer]["lane"], board[importer]["held"]) == (lane, False)


def test_every_control_that_would_move_a_held_row_is_held(api, board, importer):
    before = board[importer]
    assert not {"advance", "back", "park", "unpark", "start"} & set(before["controls"])
    assert before["moves"] == ["dropped"]
    for verb in ("advance", "back", "park", "start"):
        assert refusal(api.post(f"tasks/{importer}/{verb}/")) == (409, "held")
    assert refusal(api.patch(f"tasks/{importer}/", {"lane": "done", "title": "Other"})) == (409, "held")
    assert board[importer] == before


def test_a_held_row_can_still_be_dropped(board, importer):
    assert board.edit(importer, lane="dropped")["lane"] == "dropped"


def test_one_edit_can_free_a_row_and_move_it(board, schema, importer):
    assert board.edit(importer, unblock_from=[schema], lane="active")["lane"] == "active"


def test_an_agents_status_on_a_held_row_is_stored_and_the_reply_says_what_shows(agent, board, schema, importer):
    reply = agent.update(importer, status="active")
    assert reply.startswith(f"#{importer} blocked")
    assert "Design schema (active, waiting)" in reply
    assert "stored as active" in reply
    agent.update(schema, status="done")
    assert board[importer]["lane"] == "active"


def test_a_held_row_says_what_it_waits_on_and_that_rows_lane(board, importer):
    assert board[importer]["hold"] == "Waiting on “Design schema” (Active)."


def test_a_dropped_prerequisite_satisfies_nothing_and_is_said_never_to_clear(agent, board, schema, importer):
    agent.update(schema, status="dropped")
    assert agent.ids(ready=True) == []
    assert "Design schema (dropped, waiting, will not clear by itself)" in agent.call("listTasks", status="blocked")
    assert "will not clear by itself" in board[importer]["hold"]


def test_blockers_are_met_waiting_parked_or_gone(agent, peer, board):
    met, parked = peer.add("Met", status="done"), peer.add("Parked")
    waiting, gone = agent.create("Waiting", "Gone")
    task = agent.add(block_on=[met, parked, waiting, gone])
    board.post(f"tabs/{peer.tab.pk}/archive/")
    board.delete(gone)
    states = [(each["id"], each["lane"], each["state"]) for each in board[task]["blockers"]]
    assert states == [
        (met, "done", "met"),
        (parked, "todo", "parked"),
        (waiting, "todo", "waiting"),
        (gone, None, "gone"),
    ]
    listed = agent.call("listTasks")
    for words in ("Met (done, met)", "Parked (todo, parked with archived tab peer)", "Gone (gone)"):
        assert words in listed
    assert "“Parked” (To-do), parked with archived tab peer." in board[task]["hold"]


def test_a_prerequisite_that_a_human_deletes_holds_nothing_and_can_be_forgotten(agent, board, schema, importer):
    board.delete(schema)
    assert agent.ids(ready=True) == [importer]
    agent.update(importer, unblock_from=[schema])
    assert board[importer]["blockers"] == []


def test_blocking_names_what_waits_on_a_task(agent, board, schema, importer):
    assert f"blocking #{importer}\n" in agent.call("listTasks")
    assert f"blocking #{importer} Write importer" in agent.call("listTasks", scope="tab")
    assert [each["id"] for each in board[schema]["blocking"]] == [importer]


def test_edges_are_edited_one_at_a_time(agent, peer, board, schema, importer):
    docs = peer.add("Docs")
    peer.update(importer, block_on=[docs, docs, schema])
    agent.update(importer, unblock_from=[schema])
    agent.update(importer, unblock_from=[schema])
    assert [each["id"] for each in board[importer]["blockers"]] == [docs]


def test_an_unknown_prerequisite_and_the_task_itself_are_refused(agent, schema):
    assert agent.cannot_update(schema, block_on=[999_999]).startswith("not_found:")
    assert agent.cannot_update(schema, block_on=[schema]).startswith("self_dependency:")


@pytest.mark.parametrize("length", [2, 3, 60])
def test_a_loop_of_any_length_is_refused_and_named(api, agent, length):
    chain = agent.create(*(f"Step {n}" for n in range(length)))
    agent.call("updateTasks", updates=[{"id": b, "block_on": [a]} for a, b in itertools.pairwise(chain)])
    reply = agent.cannot_update(chain[0], block_on=[chain[-1]])
    assert reply.startswith("dependency_loop:")
    assert f"#{chain[0]} “Step 0” → #{chain[-1]} “Step {length - 1}” → " in reply
    assert refusal(api.patch(f"tasks/{chain[0]}/", {"block_on": [chain[-1]]})) == (409, "dependency_loop")


def test_a_new_row_may_wait_on_another_of_its_batch_by_title(agent, board):
    reply = agent.call("createTasks", tasks=[{"title": "Ship", "block_on": ["BUILD"]}, {"title": "Build"}])
    ship, build = ids_in(reply)
    assert [(each["id"], each["state"]) for each in board[ship]["blockers"]] == [(build, "waiting")]
    assert board[ship]["version"] == 1


def test_a_loop_inside_a_new_batch_is_refused(agent):
    reply = agent.refused("createTasks", tasks=[{"title": "A", "block_on": ["B"]}, {"title": "B", "block_on": ["A"]}])
    assert "“B” → “A” → “B”" in reply
    assert agent.ids() == []


def test_a_row_that_moves_through_another_gets_its_own_log_entry(agent, board, project, schema, importer):
    agent.update(schema, status="done")
    last = board.get(f"projects/{project.pk}/changes/")["results"]
    assert (importer, "todo") in {(change["id"], change.get("lane")) for change in last if change["kind"] == "task"}


def test_the_layers_above_hear_of_each_event_once(agent, board, schema, importer):
    heard = []

    def listen(signal, tasks, **_):
        heard.append((names[signal], [task.pk for task in tasks]))

    names = {getattr(signals, f"tasks_{name}"): name for name in ("ended", "unblocked", "stranded", "deleting")}
    for signal in names:
        signal.connect(listen)
    try:
        for lane in ("dropped", "dropped", "done", "done"):
            agent.update(schema, status=lane)
        board.delete(schema)
    finally:
        for signal in names:
            signal.disconnect(listen)
    dropping, finishing = (
        [("ended", [schema]), ("stranded", [importer])],
        [("ended", [schema]), ("unblocked", [importer])],
    )
    assert heard == [*dropping, *finishing, ("deleting", [schema])]


def test_a_new_task_takes_several_ids_in_one_string(agent, board):
    first, second = agent.create("First", "Second")
    task = agent.add(block_on=f"#{first}, #{second}")
    assert [blocker["id"] for blocker in board[task]["blockers"]] == [first, second]


def test_each_loop_of_a_batch_is_named_at_its_row_and_the_graph_is_read_once(agent, django_assert_max_num_queries):
    a, b, c, d, *others = agent.create(*(f"Step {n}" for n in range(30)))
    edges = [(a, b), (c, d), (b, a), *((other, a) for other in others), (d, c)]
    with django_assert_max_num_queries(100) as queries:
        reply = agent.refused("updateTasks", updates=[{"id": task, "block_on": [first]} for task, first in edges])
    assert sorted(line.partition(":")[0] for line in reply.splitlines()[1:]) == ["updates[29]", "updates[2]"]
    assert sum("RECURSIVE" in str(query["sql"]) for query in queries) == 1
