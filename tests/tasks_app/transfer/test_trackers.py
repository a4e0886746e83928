"""Sheets as other trackers export them."""

import pytest

ASANA = """\
Task ID,Created At,Completed At,Last Modified,Name,Section/Column,Assignee,Tags,Notes,Projects,Parent task,\
Blocked By (Dependencies),Blocking (Dependencies)
1201,2024-03-01,2024-03-05,2024-03-06,Weigh,In progress,Sam,,"In grams.
Twice.",Harvest,,,1202
1202,2024-03-01,,2024-03-02,Label,In progress,,,,Harvest,,1201,
1203,2024-03-01,,2024-03-02,Ship,Logistics,,,,Harvest,,"Weigh, Label",
1204,2024-03-01,,2024-03-02,Book a lorry,,,,,,Ship,,
1205,2024-03-01,,2024-03-02,Hire,Untitled section,,,,Harvest,,,1204
"""
JIRA = """\
Summary,Issue key,Issue id,Issue Type,Status,Status Category,Project name,Resolution,Created,Parent,Parent summary,\
Custom field (Epic Link),Inward issue link (Blocks),Inward issue link (Blocks),Outward issue link (Blocks),\
Comment,Comment
Harvest,OR-1,1001,Epic,To Do,To Do,Orchard,,12/Mar/24 9:15 AM,,,,,,,,
Weigh,OR-2,1002,Story,Picking,In Progress,Orchard,,12/Mar/24 9:15 PM,1001,Harvest,,,,OR-4,\
13/Mar/24 10:00 AM;sam;Grams; not ounces,Plain
Tare,OR-3,1003,Sub-task,Done,Done,Orchard,Done,,1002,Weigh,,,,,,
Label,OR-4,1004,Task,To Do,To Do,Orchard,Unresolved,,,,OR-1,OR-3,OR-5,,,
Fax,OR-5,1005,Task,Done,Done,Orchard,Won't Do,,999,Old office,,,,,,
"""
TRELLO = """\
Card ID,Card Name,Card Description,Labels,List Name,Board Name,Archived,Due Complete,Last Activity Date
a1,Weigh,In grams.,Red,Doing,Orchard,false,,2024-03-12T09:15:00.000Z
a2,Fax,,,To Do,Orchard,true,,
a3,Tare,,,Done 🎉,Orchard,true,,
a4,Hire,,,People,Orchard,false,false,
a5,Fire,,,People,Orchard,false,true,
"""
LINEAR = """\
ID,Team,Title,Status,Priority,Project ID,Project,Created,Completed,Canceled,Archived,Parent issue,Blocked by
OR-1,Or,Weigh,Picked,Urgent,p1,Harvest,Tue Mar 12 2024 16:15:00 GMT+0700 (Indochina Time),2024-03-14T00:00:00Z,,,,
OR-2,Or,Label,Todo,No priority,,,,,,,OR-1,"OR-1, OR-3"
OR-3,Or,Fax,Not now,Low,,,,,2024-03-14T00:00:00Z,2024-09-14T00:00:00Z,,
OR-4,Or,Hire,Triage,,,,,,,,
"""


def test_asana(read):
    sheet = read("a.csv", ASANA)
    assert sheet.outline == {
        "Weigh": ("done", "Harvest", None, []),
        "Label": ("active", "Harvest", None, ["Weigh"]),
        "Ship": ("todo", "Logistics", None, ["Weigh", "Label"]),
        "Book a lorry": ("todo", "Logistics", None, ["Hire"]),
        "Hire": ("todo", "Harvest", None, []),
    }
    assert sheet["Weigh"].detail.startswith("In grams.\nTwice.")
    assert (sheet["Weigh"].notes, sheet["Weigh"].moved_at.day, sheet["Weigh"].updated_at.day) == ([], 5, 6)
    assert "Columns that were not understood: “Assignee”." in sheet.told
    assert "Empty columns that were not understood: “Tags”." in sheet.told


def test_jira(read):
    sheet = read("a.csv", JIRA)
    assert sheet.outline == {
        "Harvest": ("todo", "Harvest", None, []),
        "Weigh": ("active", "Harvest", None, []),
        "Tare": ("done", "Harvest", None, []),
        "Label": ("todo", "Harvest", None, ["Tare", "Fax", "Weigh"]),
        "Fax": ("dropped", "Old office", None, []),
    }
    assert [f"{sheet[title].created_at:%F %R}" for title in ("Harvest", "Weigh")] == [
        "2024-03-12 09:15",
        "2024-03-12 21:15",
    ]
    assert [(note.author, note.text, note.at and note.at.day) for note in sheet["Weigh"].notes] == [
        ("sam", "Grams; not ounces", 13),
        ("", "Plain", None),
    ]
    assert "The parent “999”, which is not in the file." in sheet.told
    assert "Status: Picking" in sheet["Weigh"].detail


def test_trello(read):
    sheet = read("a.csv", TRELLO)
    assert {title: row[:2] for title, row in sheet.outline.items()} == {
        "Weigh": ("active", ""),
        "Fax": ("dropped", ""),
        "Tare": ("done", ""),
        "Hire": ("todo", "People"),
        "Fire": ("done", "People"),
    }
    assert sheet["Weigh"].detail.startswith("In grams.")
    assert "not understood: “Labels”, “Board Name”." in sheet.told


def test_linear(read):
    sheet = read("a.csv", LINEAR)
    assert sheet.outline == {
        "Weigh": ("done", "Harvest", 0, []),
        "Label": ("todo", "Harvest", None, ["Weigh", "Fax"]),
        "Fax": ("dropped", "", 3, []),
        "Hire": ("backlog", "", None, []),
    }
    assert f"{sheet['Weigh'].created_at:%F %R}" == "2024-03-12 09:15"


def test_a_task_keeps_its_key_when_its_project_or_list_changes(read):
    before, after = read("a.csv", "Name,List,Project\nA,Ideas,\n"), read("b.csv", "Name,List,Project\nA,Shop,Barn\n")
    assert before["A"].key == after["A"].key


def test_ids_that_a_spreadsheet_has_rounded_join_no_tasks(read):
    assert len(read("a.csv", "Task ID,Name,Tags\n1.2E+15,Review,a\n1.2E+15,Review,b\n").records) == 2


@pytest.mark.parametrize(
    ("written", "beside", "moment", "line"),
    [
        ("March 12, 2024 9:15 AM", "", "2024-03-12 09:15", "no zone"),
        ("28 Dec 2024", "", "2024-12-28 00:00", ""),
        ("2024/03/04", "22/9/2025", "2024-03-04 00:00", ""),
        ("1710234900000", "", "2024-03-12 09:15", ""),
        ("3/13/24 09:15 -0500", "", "2024-03-13 14:15", ""),
        ("03/04/2024", "22/9/2025", "2024-04-03 00:00", "Dates were read day first"),
        ("03/04/2024", "9/22/2025", "2024-03-04 00:00", "Dates were read month first"),
        ("03/04/2024", "", "2024-03-04 00:00", "“03/04/2024” is ambiguous, and was read month first"),
        ("03.04.2024", "", "2024-04-03 00:00", "“03.04.2024” is ambiguous, and was read day first"),
        *((text, "", None, f"“{text}” is not a whole date") for text in ("12 March", "May 2024", "9:15", "Monday")),
        *((text, "", None, "is not a whole date") for text in ("soon", "45363", "31/02/2024", "1 May 2024 9:15 IST")),
    ],
)
def test_a_date_is_read_or_reported_and_takes_nothing_from_today(read, written, beside, moment, line):
    sheet = read("a.csv", f'Title,Created,Due\nA,"{written}",{beside}\n')
    assert (sheet["A"].created_at and f"{sheet['A'].created_at:%F %R}") == moment
    assert line in sheet.told
    assert (written in sheet["A"].detail) == ("ambiguous" in line or moment is None)
