"""Boards as they are after months of use, by people, agents and merges."""

import json

import pytest

from tasks_app.transfer.families import MOST_INHERITED, Families


def task(written_id, title, more=""):
    return f"---\nid: {written_id}\ntitle: {title}\n{more}\n---\n"


def bead(name, parent="", after=(), **more):
    links = [{"depends_on_id": other, "type": "blocks"} for other in after]
    links += [{"depends_on_id": parent, "type": "parent-child"}] * bool(parent)
    return json.dumps({"id": name, "title": name, "status": "open", "dependencies": links, **more}) + "\n"


def test_an_untidy_backlog_md_board_is_imported_with_one_report(read, save, tmp_path):
    files = {
        "config.yml": "project_name: Orchard: the app\ntask_prefix: back\n",
        "tasks/back-7 - Weigh.md": task("BACK-7", "Weigh", "labels: &ref_0 []\nassignee: *ref_0\nmilestone: []"),
        "tasks/back-8 - Label.md": task("BACK-8", "Label", "dependencies: [task-7, gh-7]\ncreated_date: 03-04-25"),
        "tasks/back-8.1 - Ink.md": task("BACK-8.1", "Ink", "parent_task_id: task-8"),
        "tasks/back-9 - Oil-the-press.md": "It squeaks.\n",
        "tasks/back-10 - Broken.md": "---\nid: BACK-10\n  a: [\n---\n",
        "tasks/back-11 - Binary.md": b"PK\x03\x04",
        "tasks/epics/back-12 - Nested.md": task("BACK-12", "Nested"),
        **{f"tasks/NOTES-{letter}.md": "# Thoughts\n" for letter in "abcdefg"},
        "milestones/plan.md": "Soon.\n",
        "completed/task-1.md": task("task-1", "Twice", "status: Done"),
        "archive/tasks/task-1.md": task("task-1", "Twice", "status: To Do"),
        "archive/tasks/task-2 - a.md": task("task-2", "Fax"),
        "archive/tasks/task-2 - b.md": task("task-2", "Telex"),
        "archive/tasks/task-3.md": task("task-3", "Wire", "dependencies: [task-2]"),
    }
    for name, text in files.items():
        save(f"backlog/{name}", text)

    board = read(tmp_path)

    assert {title: (row[0], row[3]) for title, row in board.outline.items()} == {
        "Twice": ("done", []),
        "Fax": ("dropped", []),
        "Telex": ("dropped", []),
        "Wire": ("dropped", ["Fax", "Telex"]),
        "Weigh": ("todo", []),
        "Label": ("todo", ["Weigh"]),
        "Ink": ("todo", []),
        "Oil the press": ("todo", []),
    }
    assert f"{board['Label'].created_at:%F}" == "2025-04-03"
    assert "Subtask of: “Label”" in board["Ink"].detail
    assert board["Oil the press"].detail.startswith("It squeaks.")
    for named in ("back-10", "back-11", "back-12", "NOTES-a", "NOTES-g", "plan.md", "A copy of “Twice”", "GH-7"):
        assert named in board.told
    assert "11 skipped" in board.told


@pytest.mark.parametrize("given", ["", "backlog.config.yml", "docs/plan"])
def test_backlog_md_settings_may_lie_at_the_root_and_name_the_folder(read, save, tmp_path, given):
    save("backlog.config.yml", "backlog_directory: docs/plan\nstatuses: [Offen, Fertig]\ntask_prefix: ob\n")
    save("docs/plan/tasks/ob-1.md", task("OB-1", "A", "status: Fertig"))
    save("docs/plan/tasks/ob-2.md", task("OB-2", "B", "dependencies: [1]"))
    assert read(tmp_path / given).outline == {"A": ("done", "", None, []), "B": ("todo", "", None, ["A"])}


def test_a_bead_is_ready_where_bd_ready_lists_it(read):
    issues = [
        bead("gatekeeper"),
        *(bead("held", after=["gatekeeper"]), bead("held.1", "held"), bead("held.1.1", "held.1")),
        *(bead("later", defer_until="2999-01-01T00:00:00Z"), bead("later.1", "later")),
        *(bead("due", defer_until="2020-01-01T00:00:00Z"), bead("due.1", "due")),
        *(bead("closed", status="closed"), bead("closed.1", "closed")),
        *(bead("freed", after=["closed"]), bead("freed.1", "freed")),
        *(bead("epic", after=["epic.1", "epic.2"]), bead("epic.1", "epic"), bead("epic.2", "epic")),
        *(bead("pinned", pinned=True), bead("mail", issue_type="message")),
    ]
    for order in (issues, issues[::-1]):
        beads = read("issues.jsonl", "".join(order))
        assert beads.ready == {"gatekeeper", "due", "due.1", "closed.1", "freed", "freed.1", "epic.1", "epic.2"}
        assert beads.outline["held.1.1"][3] == ["gatekeeper"]


def test_of_two_lines_for_one_bead_the_newer_counts(read):
    new, old = bead("a", status="closed", updated_at="2026-02-02"), bead("a", updated_at="2026-01-01")
    assert read("a.jsonl", new + old)["a"].lane == read("b.jsonl", old + new)["a"].lane == "done"


def test_a_ring_of_parents_is_cut_with_work_that_grows_no_faster_than_the_ring(read, monkeypatch):
    size, looked_up, find = 5000, [], Families.find
    monkeypatch.setattr(Families, "find", lambda self, name: looked_up.append(name) or find(self, name))
    beads = read("a.jsonl", "".join(bead(f"x-{n}", f"x-{(n + 1) % size}") for n in range(size)))
    assert len(beads.records) == size
    assert len(looked_up) < 3 * size
    assert "The parent of “x-4999”, which is also below it." in beads.told


def test_a_line_of_blocked_parents_hands_down_only_so_much(read):
    beads = read("a.jsonl", "".join(bead(f"b{n}") + bead(f"x{n}", f"x{n - 1}", [f"b{n}"]) for n in range(60)))
    assert max(len(record.waits_on) for record in beads.records) == MOST_INHERITED + 1
    assert "at most" in beads.told


@pytest.mark.parametrize(
    ("status", "after", "lane", "ready"),
    [
        ("in-progress", [1], "todo", True),
        ("pending", [], "todo", True),
        ("pending", [1], "todo", False),
        ("blocked", [], "backlog", False),
        ("deferred", [], "backlog", False),
        ("review", [], "backlog", False),
        ("done", [], "backlog", False),
        ("cancelled", [], "dropped", False),
    ],
)
def test_a_task_master_subtask_is_ready_only_below_a_task_that_can_be_worked_on(read, status, after, lane, ready):
    subtasks = [{"id": 1, "title": "Open", "status": "pending"}, {"id": 2, "title": "Over", "status": "done"}]
    parent = {"id": 2, "title": "Parent", "status": status, "dependencies": after, "subtasks": subtasks}
    board = read("tasks.json", json.dumps({"master": {"tasks": [{"id": 1, "title": "First"}, parent]}}))
    assert (board["Open"].lane, "Open" in board.ready, board["Over"].lane) == (lane, ready, "done")


def test_a_task_master_file_that_agents_have_edited(read):
    subtasks = ["Only a title", {"id": 2, "description": "Only a description", "dependencies": [7]}, None]
    tasks = [{"id": 1, "title": "A", "subtasks": subtasks}, {"id": 7, "title": "B"}]
    board = read("tasks.json", json.dumps({"tasks": tasks, "billing": {"tasks": [{"id": 1, "title": "C"}]}}))
    assert list(board.outline) == ["A", "Only a title", "Only a description", "B", "C"]
    assert board.outline["Only a description"][3] == ["B"]
    assert "subtasks entry 3" in board.told
