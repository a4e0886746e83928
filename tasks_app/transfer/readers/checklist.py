"""A Markdown checklist: each `- [ ]` item is a task, and the heading above it is its workstream or its lane."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from tasks_app.transfer import words
from tasks_app.transfer.files import at_line
from tasks_app.transfer.records import BadFile, Board, Record, Report, quoted, source_key

_ITEM = re.compile(
    r"(?P<indent>[\s>]*)(?:(?P<bullet>[-*+•–]|\d{1,9}[.)])\s*)?"
    r"\[\s*(?P<mark>[xX✓✔/~<>?!*-]?)\s*\](?![(\[:])\s*(?P<title>.*)"
)
_MARKS = {"x": "done", "✓": "done", "✔": "done", "-": "dropped", "/": "active", "~": "active", ">": "backlog"}
_STRUCK_OUT = re.compile(r"~~([^~]+)~~")
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).disable("inline")


@dataclass
class _Item:
    line: int
    end: int
    headings: list[str]
    parent: "_Item | None"
    own_lines: list[int] = field(default_factory=list)


def recognises(text: str) -> bool:
    return any((found := _ITEM.match(line)) and found["bullet"] for line in text.split("\n"))


def read(file: str, text: str, report: Report) -> Board:
    lines = textwrap.dedent(text).split("\n")
    items, heading_lines = _outline(lines)
    # An inner item comes later than the one around it, so each line ends up with the innermost.
    owners = {number: item for item in items for number in range(item.line, item.end)}
    for number, line in enumerate(lines):
        if number in owners:
            owners[number].own_lines.append(number)
        elif _ITEM.match(line):
            report.leave_out(at_line(file, number + 1), "A checkbox inside a code block or a comment.")
        elif line.strip() and number not in heading_lines:
            report.leave_out(at_line(file, number + 1), "Text that is not part of a checklist item.")
    records: dict[int, Record] = {}
    seen: Counter[str] = Counter()
    for item in items:
        with report.skipping():
            records[item.line] = _record(at_line(file, item.line + 1), item, lines, report)
        if not (record := records.get(item.line)):
            continue
        if item.parent and item.parent.line in records:
            record.mark_subtask(records[item.parent.line].label, report)
        # The lane is no part of the key, so ticking an item does not make it a new one.
        seen[record.key] += 1
        record.key = source_key("checklist", record.key, str(seen[record.key]))
    return Board("Markdown checklist", list(records.values()))


def _outline(lines: list[str]) -> tuple[list[_Item], set[int]]:
    """The items that have a checkbox, and the numbers of the lines that are headings."""
    tokens = _PARSER.parse("\n".join(map(_as_markdown, lines)))
    page_title = _page_title(tokens)
    items: list[_Item] = []
    headings: dict[str, str] = {}
    heading_lines: set[int] = set()
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            heading_lines.update(range(start, end))
            headings = {tag: text for tag, text in headings.items() if tag < token.tag}
            if token is not page_title:
                headings[token.tag] = tokens[index + 1].content
        elif token.type == "list_item_open" and _ITEM.match(lines[start]):
            parent = items[-1] if items else None
            while parent and parent.end <= start:
                parent = parent.parent
            items.append(_Item(start, end, list(headings.values()), parent))
    return items, heading_lines


def _as_markdown(line: str) -> str:
    """People also type `-[ ] this`, `• [ ] this` and `[ ] this`, which Markdown does not take for list items."""
    found = _ITEM.match(line)
    return f"{found['indent'].replace(chr(0xA0), ' ')}- [ ]" if found else line


def _page_title(tokens: list[Token]) -> Token | None:
    """A top-level heading names the page, not a workstream, when it is the only one and comes first."""
    top = [token for token in tokens if token.type == "heading_open" and token.tag == "h1"]
    first = next((token for token in tokens if token.type in ("heading_open", "list_item_open")), None)
    return first if len(top) == 1 and top[0] is first else None


def _record(place: str, item: _Item, lines: list[str], report: Report) -> Record:
    found = _ITEM.match(lines[item.line])
    assert found
    title, mark = found["title"].strip(), found["mark"].lower()
    if not title:
        raise BadFile(place, "This item has no text. Give it a title, or remove it.")
    lane = _lane(place, mark, item.headings, report)
    if struck_out := _STRUCK_OUT.fullmatch(title):
        title = struck_out[1].strip()
        if lane != "done":
            lane = "dropped"
            report.guess(place, "An item that is struck out and not ticked: Dropped.")
    workstream = next((heading for heading in reversed(item.headings) if not words.lane_named(heading)), "")
    detail = textwrap.dedent("\n".join(lines[number] for number in item.own_lines[1:])).strip()
    return Record(place, title, source_key("", workstream, title), detail=detail, lane=lane, workstream=workstream)


def _lane(place: str, mark: str, headings: list[str], report: Report) -> str:
    if mark:
        lane = _MARKS.get(mark, "todo")
        if lane != "done":
            report.guess(place, f"The mark [{mark}] was read as the lane {lane}.")
        return lane
    for heading in reversed(headings):
        if named := words.lane_named(heading):
            report.guess(place, f"The heading {quoted(heading)} was read as the lane {named}.")
            return named
    return "todo"
