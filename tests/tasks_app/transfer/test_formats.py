import json
import shutil

import pytest

from maiterm.common.errors import Refused

SCHEMA = "Design the crate schema"
WEIGHTS = "Import weights: CSV, “café” scale"
FAX = "Print labels by fax"


def lines(*issues):
    return "\n".join(map(json.dumps, issues))


def test_beads_keeps_lanes_epics_and_blocking_edges(read, samples):
    beads = read(samples / "beads/issues.jsonl")
    assert beads.outline == {
        "Scale rounds to 10 g": ("blocked", "", 0, []),
        "Harvest API": ("todo", "Harvest API", 1, []),
        "Grams or ounces?": ("todo", "", 2, []),
        SCHEMA: ("done", "Harvest API", 2, []),
        WEIGHTS: ("active", "Harvest API", 2, [SCHEMA]),
        "Maybe a mobile app": ("backlog", "", 2, []),
        "Ship the weekly report": ("todo", "", 2, [WEIGHTS, FAX]),
        FAX: ("dropped", "", 4, []),
    }
    for kept in ("Empty file is refused", "Scale uses semicolons.", "Assignee: alex", "External ref: gh-12"):
        assert kept in beads[WEIGHTS].detail
    assert "discovered-from" in beads["Scale rounds to 10 g"].notes[0].text
    assert "“Print labels by fax” was closed as “Won't do”: Dropped, not Done." in beads.report.guessed
    assert any("memory" in sentence for sentence in beads.report.left_out)


@pytest.mark.parametrize(
    ("reason", "lane"),
    [
        ("wontfix", "dropped"),
        ("Duplicate of x-2", "dropped"),
        ("No longer needed", "dropped"),
        ("Duplicate rows are now merged", "done"),
        ("Invalid input is refused now", "done"),
        ("Fixed the cancelled orders page", "done"),
    ],
)
def test_only_a_close_reason_that_says_so_drops_a_bead(read, reason, lane):
    issue = {"id": "x-1", "title": "A", "status": "closed", "close_reason": reason}
    assert read("issues.jsonl", lines(issue))["A"].lane == lane


def test_later_beads_versions_bring_comments_and_entries_that_are_no_tasks(read):
    comment = {"author": "sam", "text": "Looks right", "created_at": "2026-01-02T03:04:05.123456789-08:00"}
    beads = read(
        "issues.jsonl",
        lines(
            {"_type": "issue", "id": "x-1", "title": "A", "comments": [comment]},
            {"id": "x-2", "title": "Deleted", "status": "tombstone"},
            {"id": "x-3", "title": "Template", "is_template": True},
        ),
    )
    assert list(beads.outline) == ["A"]
    assert [(note.author, note.text, note.at.hour) for note in beads["A"].notes] == [("sam", "Looks right", 11)]
    assert len(beads.report.left_out) == 2


def test_backlog_md_keeps_lanes_milestones_and_sections(read, samples):
    backlog = read(samples / "backlog-md")
    assert backlog.outline == {
        SCHEMA: ("done", "Harvest API", 1, []),
        WEIGHTS: ("active", "Harvest API", None, [SCHEMA]),
        "Parse the header row": ("todo", "Harvest API", None, []),
        FAX: ("dropped", "", None, []),
        "Ship the weekly report": ("todo", "", None, [WEIGHTS]),
        "Pick a database": ("done", "", None, []),
        "Maybe a mobile app": ("backlog", "", None, []),
    }
    detail = backlog[WEIGHTS].detail
    assert detail.startswith("Read the export.\n\n## Edge cases\n- empty file\n\n## Acceptance Criteria")
    assert "- [x] Empty file is refused" in detail
    assert "<!--" not in detail
    assert [(note.author, note.text) for note in backlog[WEIGHTS].notes] == [("@bot", "Which unit?")]


def test_the_status_hook_of_backlog_md_is_reported_and_neither_run_nor_kept(read, save, tmp_path):
    marker = tmp_path / "marker"
    save("backlog/config.yml", f"onStatusChange: touch {marker}\n")
    save("backlog/tasks/a.md", f"---\nid: task-1\ntitle: A\nonStatusChange: touch {marker}\n---\n")
    backlog = read(tmp_path)
    assert not marker.exists()
    assert "touch" not in backlog["A"].detail
    [places] = backlog.report.left_out.values()
    assert len(places) == 2


def test_backlog_md_is_read_with_custom_statuses_bare_handles_and_short_ids(read, save, tmp_path):
    save("backlog/config.yml", "statuses: [Offen, Prüfung, Fertig]\n")
    save("backlog/tasks/a.md", "---\nid: task-001\ntitle: A\nstatus: Fertig\nassignee: @sam\n---\n")
    save("backlog/tasks/b.md", "---\nid: task-2\ntitle: 1.10\nstatus: Prüfung\ndependencies: [1]\n---\n")
    backlog = read(tmp_path / "backlog")
    assert backlog.outline == {"A": ("done", "", None, []), "1.10": ("todo", "", None, ["A"])}
    assert "Assignee: @sam" in backlog["A"].detail
    assert "Status: Prüfung" in backlog["1.10"].detail


def test_an_id_that_backlog_md_reused_means_the_task_that_is_not_archived(read, save, tmp_path):
    save("backlog/archive/tasks/a.md", "---\nid: task-1\ntitle: Old\n---\n")
    save("backlog/tasks/a.md", "---\nid: task-1\ntitle: New\n---\n")
    save("backlog/tasks/b.md", "---\nid: task-2\ntitle: B\ndependencies: [task-1]\n---\n")
    assert read(tmp_path).outline["B"][3] == ["New"]
    save("backlog/tasks/c.md", "---\nid: task-1\ntitle: Merged in\n---\n")
    assert read(tmp_path).outline["B"][3] == ["New", "Merged in"]


def test_task_master_keeps_tags_subtasks_and_edges(read, samples):
    assert read(samples / "task-master/tasks.json").outline == {
        SCHEMA: ("done", "master", 1, []),
        WEIGHTS: ("active", "master", 2, [SCHEMA]),
        "Parse the header row": ("done", "master", 2, []),
        "Convert units": ("todo", "master", 2, ["Parse the header row"]),
        "Store the rows": ("todo", "master", 2, ["Convert units"]),
        FAX: ("dropped", "master", 2, []),
        "Maybe a mobile app": ("backlog", "master", 2, []),
        "Audit the prices": ("review", "master", 2, []),
        "Order a new scale": ("blocked", "master", 2, []),
        "Ship the weekly report": ("todo", "master", 2, [WEIGHTS, FAX]),
        "Draft the invoice layout": ("todo", "billing", 2, []),
        "Email invoices": ("todo", "billing", 2, ["Draft the invoice layout"]),
    }


def test_a_subtask_waits_on_its_sibling_and_ten_is_not_one(read):
    subtasks = '[{"id": 1, "title": "One"}, {"id": 10, "title": "Ten", "dependencies": [1]}]'
    tasks = f'{{"id": 1, "title": "A", "dependencies": [2.10]}}, {{"id": 2, "title": "B", "subtasks": {subtasks}}}'
    outline = read("tasks.json", f'{{"tasks": [{tasks}]}}').outline
    assert (outline["A"][3], outline["Ten"][3]) == (["Ten"], ["One"])


def test_a_checklist_takes_workstreams_and_lanes_from_its_headings(read, samples):
    checklist = read(samples / "checklist.md")
    assert checklist.outline == {
        SCHEMA: ("done", "Harvest API", None, []),
        WEIGHTS: ("todo", "Harvest API", None, []),
        "Parse the header row": ("done", "Harvest API", None, []),
        FAX: ("dropped", "Harvest API", None, []),
        "Audit the prices": ("active", "Harvest API", None, []),
        "Maybe a mobile app": ("backlog", "", None, []),
    }
    assert checklist[WEIGHTS].detail == "Read the export.\n- Weights are in grams"


def test_a_checklist_may_be_typed_loosely_but_code_and_links_are_no_tasks(read):
    checklist = read("todo.txt", "Notes\n-[ ] A\n* [X] B\n1. [] C\n• [/] D\n\n- [x](url)\n\n```\n- [ ] Code\n```\n")
    assert {title: row[0] for title, row in checklist.outline.items()} == {
        "A": "todo",
        "B": "done",
        "C": "todo",
        "D": "active",
    }
    assert checklist.report.left_out["A checkbox inside a code block or a comment."][0].endswith("line 10")


def test_ticking_an_item_keeps_its_key_and_twins_get_one_each(read):
    before, after = read("a.md", "- [ ] A\n- [ ] A\n"), read("b.md", "- [ ] New\n- [x] A\n- [ ] A\n")
    assert len({record.key for record in before.records}) == 2
    assert [record.key for record in before.records] == [record.key for record in after.records[1:]]


def test_a_sheet_names_prerequisites_by_id_or_title(read, samples):
    sheet = read(samples / "sheet.csv")
    assert sheet.outline == {
        SCHEMA: ("done", "Harvest API", 1, []),
        WEIGHTS: ("active", "Harvest API", 2, [SCHEMA]),
        FAX: ("dropped", "", 4, []),
        "Ship the weekly report": ("todo", "Reports", None, [WEIGHTS, FAX]),
        "Maybe a mobile app": ("backlog", "", 3, ["Ship the weekly report"]),
    }
    assert (
        sheet[WEIGHTS].detail == "Read the export.\nWeights are in grams.\n\nDue: 2027-02-01\nOwner: Zoë\nSource id: 2"
    )


def test_a_sheet_may_repeat_a_column_or_have_only_one(read):
    jira = read("a.csv", "Issue Type,Summary,Labels,Labels,Done\nTask,A,db,ui,x\n")["A"]
    assert (jira.lane, jira.detail) == ("done", "Issue type: Task\nLabels: db\nui")
    assert list(read("b.csv", 'Title\nOne, two\n"Three"\n').outline) == ["One, two", "Three"]


def test_a_repository_is_searched_for_one_board(read, samples, tmp_path):
    shutil.copytree(samples / "beads", tmp_path / ".beads")
    assert read(tmp_path).board.format == "Beads"
    shutil.copytree(samples / "task-master", tmp_path / ".taskmaster/tasks")
    with pytest.raises(Refused, match=r"several boards.*issues\.jsonl.*tasks\.json"):
        read(tmp_path)
