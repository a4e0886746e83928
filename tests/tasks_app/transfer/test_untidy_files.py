import csv
import io
import json
import shutil

import pytest

from maiterm.common import limits
from maiterm.common.errors import Refused

SAVED_AS = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("windows-1252"),
    "empty lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "in a code fence": lambda text: f"```text\n{text.rstrip()}\n```\n".encode(),
}
SHEETS = {
    "semicolons": lambda rows: write(rows, delimiter=";"),
    "tabs": lambda rows: write(rows, delimiter="\t"),
    "a separator hint": lambda rows: "sep=;\n" + write(rows, delimiter=";"),
    "all quoted": lambda rows: write(rows, quoting=csv.QUOTE_ALL),
    "capitals": lambda rows: write([[name.upper() for name in rows[0]], *rows[1:]]),
    "empty rows": lambda rows: write([line for row in rows for line in (row, [""] * len(row), [])]),
    "a title above": lambda rows: write([["Task", ""], ["Exported on Monday; by Alex"], [], *rows]),
    "an empty first column": lambda rows: write([["", *row] for row in rows]),
    "columns reversed": lambda rows: write([row[::-1] for row in rows]),
    "the header again": lambda rows: write([*rows[:3], rows[0], *rows[3:]]),
    "numbers with a point": lambda rows: write([[f"{c}.0" if c.isdigit() else c for c in row] for row in rows]),
}


def write(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("sample", ["beads", "task-master", "backlog-md", "checklist.md", "sheet.csv"])
def test_how_a_file_was_saved_makes_no_difference(read, samples, tmp_path, sample, saved_as):
    copy = shutil.copytree(samples, tmp_path / "copy") / sample
    for path in [copy, *copy.rglob("*")]:
        if path.is_file():
            path.write_bytes(SAVED_AS[saved_as](path.read_text(encoding="utf-8")))
    assert read(copy).records == read(samples / sample).records


@pytest.mark.parametrize("layout", SHEETS)
def test_how_a_sheet_is_laid_out_makes_no_difference(read, samples, layout):
    rows = list(csv.reader(io.StringIO((samples / "sheet.csv").read_text(encoding="utf-8"))))
    assert read("sheet.csv", SHEETS[layout](rows)).records == read(samples / "sheet.csv").records


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", " \n", "a.csv: The file is empty"),
        ("a.csv", "Status,Owner\nDone,Task\n", "a.csv, line 1: The header row has no title column"),
        ("a.csv", "Title,Status\nOne, two,Done\n", "a.csv, line 2: This row has 3 cells"),
        ("a.csv", 'Title,Status\nA,Done\n"B,Done\nC,Done\n', "a.csv, line 3: A quoted cell"),
        ("a.csv", "Title\ncafé\n".encode() + b"caf\xe9\n", "a.csv, line 3: Byte 0xE9 is not valid UTF-8"),
        ("a.csv", "Title\nA\x00\n", "a.csv, line 2: There is a NUL byte"),
        ("a.xlsx", b"PK\x03\x04...", "a.xlsx: This is a workbook"),
        ("a.jsonl", '{"id": "1", "title": "A"}\n{"id": "2", "ti', "a.jsonl, line 2, column 13: The file ends"),
        ("a.jsonl", '{"id": "1", "title": "A"}\n{"id": "2",}\n', "a.jsonl, line 2, column "),
        ("a.jsonl", "{}\n<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> b\n", "a.jsonl, line 2: A merge conflict"),
        ("a.json", "[" * 100_000, "a.json: Its values are nested too deeply"),
        ("a.json", '{"name": "a package"}', "a.json, line 1: This is not a format that maiterm imports"),
        ("a.json", '{"format": "maiterm-tasks", "version": 2}', "a.json: This export is of version “2”"),
        ("a.json", '{"tasks": [{"id": 1}]}', "a.json, tasks entry 1: There is no title"),
        ("a.md", "---\nid: task-1\ntitle: A\n b: [\n---\n", "a.md, line 4: This is not valid YAML"),
        ("a.md", "---\nid: task-1\na: &a [x]\nb: [*a, *a, *a, *a, *a]\n---\n", "a.md, line 4: Too many YAML aliases"),
        ("a.md", "# Notes\n\nNo boxes here.\n", "a.md: This is not a format that maiterm imports"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_broken_or_ambiguous_file_is_refused_by_place_and_cause(read, name, content, message):
    with pytest.raises(Refused) as refusal:
        read(name, content)
    assert message in refusal.value.message
    assert "\n" not in refusal.value.message


@pytest.mark.parametrize(
    ("name", "content", "titles", "line"),
    [
        ("a.csv", "Title,TITLE\nA,B\n", ["A"], "Columns that were not understood: “Title”."),
        ("a.csv", "Title,Status\nA,Done\n,Done\n", ["A"], "There is no title"),
        ("a.csv", "Title,Status\nOne, two,Done\nA,\n", ["A"], "This row has 3 cells"),
        ("a.csv", "Title,Depends on\nA,\nA,\nB,A\n", ["A", "A", "B"], "“B” waits on all 2 tasks"),
        ("a.csv", "Title,Depends on\n" + "A,\n" * 6 + "B,A\n", [*"AAAAAAB"], "could be any of 6 tasks"),
        ("a.csv", f"Title,Detail\nA,{'é' * 40_000}\n", ["A"], "The end of the detail of “A”"),
        ("a.csv", 'Title,Status\n"Save, then" quit,Done\n', ['"Save, then" quit'], "A quote that"),
        ("a.tsv", 'Title\tNote\n"Save" button\t"One\n""two"""\nB\t\n', ['"Save" button', "B"], "A quote that"),
        ("a.tsv", 'Title\tNote\n"Open quote\tx\nB\t5" pipe\n', ['"Open quote', "B"], "A quote that"),
        ("a.jsonl", '{"id": "1", "title": "A"}\n{"id": "1", "title": "B"}', ["B"], "An earlier version of “B”"),
        ("a.jsonl", '{"id": "1", "title": "A", "title": "B"}', ["B"], "“title” is given twice"),
        ("a.jsonl", '{"id": "1", "title": "A", "due_at": 1, "dueAt": 2}', ["A"], "in two spellings"),
        ("a.jsonl", '{"id": "1", "title": "A \\ud83d"}', ["A �"], "half of an emoji"),
        ("a.jsonl", '{"id": "1", "title": "A"}\n7\n{"id": "2"}', ["A"], "Expected named fields"),
        ("a.md", "- [ ]\n  - [ ] A\n", ["A"], "This item has no text"),
        ("a.md", "---\nid: task-1\ntitle: Fix: it\n---\n", ["Fix: it"], "YAML wants in quotes"),
        ("a.md", "---\nid: task-1\ntitle: A\n---\n<!-- AC:BEGIN -->\n", ["A"], "AC:BEGIN is never closed"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_an_untidy_entry_costs_a_line_of_the_report_and_not_the_board(read, name, content, titles, line):
    reading = read(name, content)
    assert [record.title for record in reading.records] == titles
    assert line in reading.told
    assert all(len(record.detail.encode()) <= limits.DETAIL.size for record in reading.records)


def test_a_file_over_the_limit_is_refused(read, tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.IMPORT_BYTES + 1)
    with pytest.raises(Refused, match=r"big\.csv: This is over the limit of 200 MB"):
        read(tmp_path / "big.csv")


def test_loops_and_unknown_prerequisites_are_left_out_and_named(read):
    sheet = read("a.csv", "Id,Title,Depends on\n1,A,2\n2,B,3\n3,C,1 9\n4,D,4\n")
    assert {title: row[3] for title, row in sheet.outline.items()} == {"A": ["B"], "B": ["C"], "C": [], "D": []}
    assert list(sheet.report.left_out) == [
        "“C” waits on “9”, which is not in the file.",
        "“C” does not wait on “A”, which would close a loop: “A” → “B” → “C” → “A”.",
        "“D” does not wait on “D”, which would close a loop: “D” → “D”.",
    ]


def test_a_chain_may_be_longer_than_the_call_stack(read):
    rows = "".join(f"{number},T{number},{number + 1}\n" for number in range(2000))
    assert sum(len(record.waits_on) for record in read("a.csv", f"Id,Title,Depends on\n{rows}").records) == 1999


def test_what_is_too_long_for_its_field_is_whole_in_the_detail(read):
    title, essay = "t" * 301, "n" * 2001
    comments = [{"text": essay}, *({"text": f"Remark {number}."} for number in range(22))]
    beads = read("a.jsonl", json.dumps({"id": "x-1", "title": title, "priority": 9, "comments": comments}))
    [record] = beads.records
    assert (len(record.title), len(record.notes), record.priority) == (300, 20, None)
    for kept in (title, essay, "Remark 0.", "Remark 1.", "Priority: 9"):
        assert kept in record.detail
    assert len(beads.report.moved) == 3
