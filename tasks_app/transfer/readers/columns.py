"""What the columns of a sheet mean, by the names that people and Jira, Asana, Linear and Trello give them."""

from dataclasses import dataclass, field

from tasks_app.transfer import words
from tasks_app.transfer.records import Report, quoted

# These fill a field. Where a file has several that could, the first name here wins, and the rest is detail.
_FILLING = {
    "title": ("title", "summary", "task name", "task title", "task", "subject", "name", "item", "card name"),
    "id": ("id", "issue key", "key", "task id", "issue id", "number", "no", "#", "card id", "work item key"),
    "detail": ("detail", "description", "details", "body", "card description", "task description", "task content"),
    "lane": ("lane", "status", "state"),
    "done": ("done", "completed", "complete"),
    "workstream": ("workstream", "epic", "epic name", "milestone", "section"),
    "priority": ("priority", "prio"),
    "created_at": ("created at", "created", "created on", "created date", "created time", "date created"),
    "updated_at": (
        *("updated at", "updated", "updated on", "updated date", "date updated"),
        *("last modified", "last updated", "last activity date"),
    ),
    "source_key": ("source key",),
    "notes_json": ("notes json",),
    "question_json": ("question json",),
}
# Every column of these names counts.
LISTS = {
    "depends_on": (
        *("depends on", "blocked by", "block on", "dependencies", "prerequisites", "waits on", "waiting on"),
        *("predecessors", "blocked by (dependencies)", "inward issue link (blocks)", "inward work item link (blocks)"),
    ),
    "blocks": (
        *("blocks", "blocking", "blocking (dependencies)"),
        *("outward issue link (blocks)", "outward work item link (blocks)"),
    ),
    "notes": ("notes", "note", "comments", "comment"),
}
# These say something of a task, and stay in its detail too.
_TELLING = {
    "list": ("section/column", "list name", "list", "bucket name"),
    "project": ("project", "projects"),
    "completion": ("completed at", "completed on", "completed date", "date completed", "closed at", "due complete"),
    "cancellation": ("canceled", "cancelled"),
    "archived": ("archived",),
    "resolution": ("resolution", "state reason"),
    "category": ("status category",),
    "type": ("issue type", "work type"),
    "other_id": ("issue id", "work item id", "uuid"),
    "parent": ("parent key", "parent id", "parent", "parent task", "parent issue"),
    "parent_title": ("parent summary", "epic link summary"),
    "epic_link": ("epic link", "custom field (epic link)"),
}
_OF_OUR_EXPORT = ("shown lane", "tab", "moved at")
_ONLY_ASANA = ("section/column", "blocked by (dependencies)", "blocking (dependencies)", "completed at")


def folded(name: str) -> str:
    return words.fold(name) or name


TITLES = frozenset(map(folded, _FILLING["title"]))
KNOWN = frozenset(folded(name) for table in (_FILLING, LISTS) for names in table.values() for name in names)


@dataclass
class Columns:
    names: list[str]  # for each column, the field that it fills, or the label that it gets in the detail
    telling: dict[str, list[str]] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)  # each label, with the name in the header


def understand(place: str, header: list[str], report: Report) -> Columns:
    keys = list(map(folded, header))
    meanings = _meanings(keys)
    columns = Columns([])
    spellings = dict(zip(reversed(keys), reversed(header), strict=True))
    taken = set(map(folded, (*_FILLING, *LISTS)))
    for index, key in enumerate(keys):
        label = spellings[key] or f"Column {index + 1}"
        columns.names.append(meanings.get(index) or (f"Other {label}" if key in taken else label))
        if index not in meanings:
            columns.unknown[columns.names[-1]] = label
        elif key != folded(meanings[index]):
            report.guess(place, f"The column {quoted(label)} was read as {meanings[index]}.")
    labels = {folded(label): label for label in columns.unknown}
    for meaning, aliases in _TELLING.items():
        columns.telling[meaning] = [labels[key] for key in map(folded, aliases) if key in labels]
        for label in columns.telling[meaning]:
            del columns.unknown[label]
            report.guess(place, f"The column {quoted(label)} was read as {meaning}, and kept in the detail.")
    for key in map(folded, _OF_OUR_EXPORT if "source_key" in columns.names else ()):
        columns.unknown.pop(labels.get(key, ""), None)
    return columns


def _meanings(keys: list[str]) -> dict[int, str]:
    meanings: dict[int, str] = {}
    for meaning, aliases in LISTS.items():
        wanted = set(map(folded, aliases))
        meanings |= {index: meaning for index, key in enumerate(keys) if key in wanted}
    from_asana = any(folded(name) in keys for name in _ONLY_ASANA)
    for meaning, aliases in _FILLING.items():
        aliases += ("notes",) * (meaning == "detail" and from_asana)
        if chosen := next((key for key in map(folded, aliases) if key in keys), None):
            meanings[keys.index(chosen)] = meaning
    return meanings
