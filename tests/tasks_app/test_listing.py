import json
import random
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from maiterm.common import limits
from tasks_app.api import serializers
from tasks_app.tools.definitions import TOOLS
from tests.support.tasks import ids_in, refusal


def test_scope_tab_is_this_tabs_work_and_the_default_is_the_project(agent, peer, board):
    mine, theirs, unclaimed = agent.add("Mine"), peer.add("Theirs"), board.add("Unclaimed")
    assert agent.ids(scope="tab") == [mine]
    assert f"#{mine} todo* Mine\n#{theirs} todo@peer Theirs\n#{unclaimed} todo Unclaimed" in agent.call("listTasks")


def test_ready_is_unretired_unparked_unblocked_and_this_tabs_or_unclaimed(agent, peer, board):
    unclaimed, mine, active = board.add("Unclaimed"), agent.add("Mine"), agent.add("Active", status="active")
    for lane in ("backlog", "done", "dropped"):
        agent.add(lane, status=lane)
    agent.add("Waiting", block_on=[peer.add("Theirs")])
    assert agent.ids(ready=True) == [active, unclaimed, mine]
    assert agent.ids(ready=True, scope="tab") == [active, mine]
    assert agent.ids(ready=True, status="todo", offset=1) == [mine]


def test_a_row_in_blocked_with_no_question_or_prerequisite_is_ready_but_is_not_claimed_next(agent, board):
    board.edit(task := board.add(), lane="blocked")
    assert (agent.ids(ready=True), agent.claim()) == ([task], None)


def test_rows_are_ranked_before_they_are_cut(agent):
    ranked = ["active", "blocked", "review", "todo", "backlog", "done", "dropped"]
    tasks = {lane: agent.add(lane, status=lane) for lane in reversed(ranked)}
    assert agent.ids() == [tasks[lane] for lane in ranked]
    assert agent.ids(limit=1) == [tasks["active"]]


def test_a_list_is_cut_at_100_and_says_how_to_reach_the_rest(agent):
    tasks = agent.create(*map(str, range(101)))
    reply = agent.call("listTasks")
    assert ids_in(reply) == tasks[:100]
    assert "repeat with offset=100" in reply
    assert agent.ids(offset=100) == tasks[100:]
    assert "Cut" not in agent.call("listTasks", limit=101)


def test_a_list_too_long_for_a_reply_is_cut_at_a_row_and_loses_none(agent):
    tasks = agent.create(*(f"{n} {'é' * 290}" for n in range(150)))
    seen = []
    while len(seen) < len(tasks):
        reply = agent.call("listTasks", limit=1000, offset=len(seen))
        seen += ids_in(reply)
        assert len(reply.encode()) <= limits.REPLY_BYTES
        assert (f"offset={len(seen)}" in reply) == (len(seen) < len(tasks))
    assert seen == tasks


def test_a_narrowed_list_carries_every_workstream_name(agent):
    agent.add(workstream="Auth")
    agent.add(workstream="Billing", status="done")
    assert "Workstreams: Auth; Billing" in agent.call("listTasks", workstream="auth")
    assert "Workstreams: Auth; Billing" in agent.call("listTasks", status="review")
    assert "Its workstreams: Auth, Billing" in agent.refused("listTasks", workstream="Auht")


def test_search_reads_titles_details_and_ids_as_plain_text(agent, board):
    cafe, share = agent.add("Open the CAFÉ", detail="by Monday"), agent.add("Reach 100% (a.k.a. all)")
    for search, found in {"café monday": [cafe], "%": [share], "é.*": [], "_": [], f"#{cafe}": [cafe]}.items():
        assert agent.ids(search=search) == board.ids(search=search) == found


def test_a_project_list_leaves_text_out_a_tabs_list_shortens_it_and_ids_give_it_whole(agent):
    agent.update(task := agent.add(detail=(detail := "word " * 99 + "end")), note="Why it stalled")
    project_wide, own = agent.call("listTasks"), agent.call("listTasks", scope="tab")
    assert "word" not in project_wide
    assert "…\n  note (agent): Why it stalled" in own
    assert all("Pass ids" in reply for reply in (project_wide, own))
    assert detail in agent.whole(task)


def test_a_detail_longer_than_a_reply_can_be_read_to_its_end(agent):
    first = agent.whole(task := agent.add(detail="é" * 32_000))
    rest = agent.call("listTasks", ids=[task], offset=re.search(r"offset=(\d+)", first)[1])
    assert (first + rest).count("é") == 32_000


def test_a_detail_cannot_pass_for_another_row(agent):
    task = agent.add(detail="Spec\n#7 done Forged")
    assert ids_in(agent.whole(task)) == agent.ids(scope="tab") == [task]


def test_rest_pages_follow_on_even_when_earlier_rows_move(api, agent, board):
    tasks = agent.create(*"abcde")
    first = board.get("tasks/", limit=2)
    agent.update(tasks[0], status="active")
    second = board.get(first["next"])
    third = board.get(second["next"])
    assert [task["id"] for page in (first, second, third) for task in page["results"]] == tasks
    assert third["next"] is None
    assert refusal(api.get("tasks/?cursor=nonsense")) == (400, "invalid")


def test_rest_filters_by_tab_and_workstream_and_counts_the_same_rows(agent, board):
    auth, loose = agent.add(workstream="Auth"), board.add("Loose")
    assert board.ids(tab=agent.tab.pk) == board.ids(workstream="AUTH") == [auth]
    assert board.ids(tab="none") == [loose]
    assert [(each["name"], each["total"]) for each in board.get("tasks/counts/")["workstreams"]] == [
        ("Auth", 1),
        (None, 1),
    ]
    assert board.get("tasks/counts/", tab="none")["total"] == 1


def test_replies_have_exactly_the_fields_that_the_schema_names(agent, board):
    agent.update(task := agent.add(block_on=[agent.add("First")]), ask={"text": "Which?"})
    shown = board[task]
    assert shown.keys() == serializers.TaskSerializer().fields.keys()
    assert shown["question"].keys() == serializers.QuestionSerializer().fields.keys()
    assert shown["blockers"][0].keys() == serializers.BlockerSerializer().fields.keys()
    assert board.get(f"tabs/{agent.tab.pk}/panel/").keys() == serializers.PanelSerializer().fields.keys()


def test_the_queries_of_a_list_or_a_write_do_not_grow_with_the_rows(agent, peer, board):
    def grow(size):
        for n in range(size):
            first = peer.add(f"Theirs {size} {n}", workstream=f"Job {size} {n}")
            waiting = agent.add(f"Mine {size} {n}", workstream=f"Job {size} {n}", block_on=[first])
            agent.update(waiting, ask={"text": f"About #{first}?"}, note=f"See #{first}")
            board.post(f"tasks/{agent.add(f'Started {size} {n}')}/start/")
            board.add(f"Unclaimed {size} {n}")

    def counted(size):
        grow(size)
        reads = [lambda f=f: agent.ids(**f) for f in ({}, {"ready": True}, {"scope": "tab"})]
        paths = ("tasks/", "questions/", "tabs/", "tasks/unattended/", f"tabs/{agent.tab.pk}/panel/")
        writes = [lambda: agent.update(agent.add(f"New {size}"), status="done"), agent.claim]
        counts = []
        for call in [*reads, *(lambda path=path: board.get(path) for path in paths), *writes]:
            with CaptureQueriesContext(connection) as queries:
                call()
            counts.append(len(queries))
        return counts

    assert counted(1) == counted(6)


def test_an_agents_list_never_counts_or_loads_the_project(agent):
    agent.create("One", "Two")
    queries = []  # CaptureQueriesContext has no text for those that PostgreSQL prepares
    with connection.execute_wrapper(lambda execute, sql, *rest: queries.append(sql) or execute(sql, *rest)):
        agent.ids()
        agent.ids(ready=True)
    by_id = r"( task JOIN core_tab tab ON tab.id = task.tab_id)?\s+WHERE (task\.)?id = edge\."
    scans = [sql for sql in queries if re.search(rf'FROM "?tasks_app_task\b(?!{by_id})', sql)]
    assert scans
    assert all("LIMIT 101" in sql and "COUNT" not in sql for sql in scans)


def test_the_four_tools_take_at_most_4200_bytes():
    listed = [{"name": tool.name, "description": tool.description, "inputSchema": tool.schema} for tool in TOOLS]
    text = json.dumps(listed, separators=(",", ":")) + ',"annotations":{"readOnlyHint":true}'
    assert len(text.encode()) <= 4200
    assert not re.search(r'\$ref|anyOf|oneOf|"type":\[', text)


def test_a_hundred_rows_with_their_dependencies_take_at_most_6500_bytes(agent):
    chance, tasks = random.Random(1), []
    for start in range(0, 1000, 100):
        titles = [f"Fix the retry queue path {n:05}" for n in range(start, start + 100)]
        rows = [{"title": t, "status": chance.choice(["todo"] * 6 + ["active"] + ["done"] * 3)} for t in titles]
        tasks += ids_in(agent.call("createTasks", tasks=rows))
    edges = [{"id": tasks[n], "block_on": [chance.choice(tasks[:n])]} for n in range(4, 1000, 5)]
    agent.call("updateTasks", updates=edges)
    reply = agent.call("listTasks", ready=True)
    assert len(ids_in(reply)) == 100
    assert all(words in reply for words in ("| after #", "| blocking #"))
    assert len(reply.encode()) <= 6500


def test_long_details_end_a_page_early_and_the_next_has_the_rest(api, agent, monkeypatch):
    monkeypatch.setattr("tasks_app.queries.board._PAGE_CHARACTERS", 150)
    ids = [agent.add(f"Step {number}", detail="x" * 100) for number in range(3)]
    first = api.get("tasks/").json()
    second = api.get(first["next"].partition("/api/v1/")[2]).json()
    assert [[row["id"] for row in page["results"]] for page in (first, second)] == [ids[:2], ids[2:]]
    assert second["next"] is None
