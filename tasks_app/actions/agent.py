"""What an agent does to its project's tasks. Each call applies whole or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from maiterm.common.errors import Invalid, NotFound
from maiterm.common.text import parse_id, shorten
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from tasks_app import inputs
from tasks_app.actions import endings, filing, steps
from tasks_app.actions.batch import Batch, editing
from tasks_app.actions.filing import Filed
from tasks_app.actions.hand_offs import HandOffs
from tasks_app.actions.problems import check_size
from tasks_app.lanes import Lane, lane_named
from tasks_app.models import Question, Task, key_of
from tasks_app.queries.listing import next_to_claim

Entry = dict[str, Any]  # one row of a call, with the tool's argument names

CLEARABLE = ("detail", "workstream", "priority", "assign_to", "ask")
_CLEAR_SYNONYMS = {"question": "ask", "assignee": "assign_to", "tab": "assign_to", "description": "detail"}


@dataclass(frozen=True)
class Created:
    filed: list[Filed]
    hand_offs: list[str]
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Updated:
    tasks: list[Task]
    hand_offs: list[str]
    unblocked: list[Task]
    claimed: Task | None = None
    remarks: Sequence[str] = ()


def create_tasks(*, tab: Tab, entries: list[Entry], workstream: str | None = None) -> Created:
    check_size("tasks", len(entries), required=True)
    with editing(tab.project_id, Actor.agent(tab)) as batch:
        hand_offs = HandOffs(batch, tab)
        workstream_id = steps.workstream_id(batch, workstream)
        drafts = [_draft(hand_offs, entry, workstream_id, f"tasks[{index}]") for index, entry in enumerate(entries)]
        filed = _file(hand_offs, drafts, entries)
        by_title = {each.task.title_key: each.task.pk for each in filed}
        for index, (each, entry) in enumerate(zip(filed, entries, strict=True)):
            if named := entry.get("block_on"):
                _block_on_named(batch, each.task, named, by_title, f"tasks[{index}]")
        remarks = _remarks(batch, tab, [each.task for each in filed if each.is_new and each.task.tab_id == tab.pk])
    return Created(filed, hand_offs.sentences, remarks)


def update_tasks(*, tab: Tab, entries: list[Entry], claim_next: bool = False, workstream: str = "") -> Updated:
    """A claim is made after the updates and under the same lock, so it can take a row that they have just freed."""
    check_size("updates", len(entries), required=not claim_next)
    actor = Actor.agent(tab)
    with editing(tab.project_id, actor) as batch:
        hand_offs = HandOffs(batch, tab)
        # Each row would otherwise read its prerequisite by itself.
        batch.load(each for entry in entries for each in [entry["id"], *entry.get("block_on", [])[:1]])
        tasks, unfinished = {}, {}
        for index, entry in enumerate(entries):
            with batch.problems.noted(place := f"updates[{index}]"):
                tasks[entry["id"]] = task = batch.editable(entry["id"])
                if not task.finished:
                    unfinished[task.pk] = task
                _update(hand_offs, task, entry, place)
        remarks = _remarks(batch, tab, list(unfinished.values()))
        claimed: list[Task | None] = []
        if claim_next:
            batch.afterwards.append(lambda: claimed.append(_claim_next(tab, workstream)))
    return Updated(list(tasks.values()), hand_offs.sentences, batch.unblocked, next(iter(claimed), None), remarks)


def _remarks(batch: Batch, tab: Tab, tasks: list[Task]) -> list[str]:
    """Whole once the batch is stored."""
    remarks = endings.keep_in_review(batch, tasks)
    if ended := [task for task in tasks if task.finished]:
        batch.afterwards.append(lambda: remarks.extend(endings.remark_on(batch, tab, ended)))
    return remarks


def _claim_next(tab: Tab, workstream: str) -> Task | None:
    with editing(tab.project_id, Actor.agent(tab)) as batch:
        if (task_id := next_to_claim(tab, workstream)) is None:
            return None
        task = batch.row(task_id)
        HandOffs(batch, tab).assign(task, "me")
        steps.move(batch, task, Lane.ACTIVE)
        task.mirrored = False
    return task


def _draft(hand_offs: HandOffs, entry: Entry, workstream_id: int | None, place: str) -> Task:
    batch = hand_offs.batch
    draft = filing.draft_task(
        batch,
        title=entry["title"],
        detail=entry.get("detail", ""),
        lane=Lane.TODO.value,
        priority=entry.get("priority"),
        workstream_id=workstream_id,
        place=place,
    )
    with batch.problems.noted(place):
        draft.stored_lane = lane_named(entry.get("status", "todo"))
    with batch.problems.noted(place):
        draft.tab = hand_offs.target(entry.get("assign_to", "me"))
    return draft


def _file(hand_offs: HandOffs, drafts: list[Task], entries: list[Entry]) -> list[Filed]:
    batch = hand_offs.batch
    listed = filing.namesakes(batch, (draft.title_key for draft in drafts))
    new: list[Task] = []
    filed = []
    for draft, entry in zip(drafts, entries, strict=True):
        twins = [task for task in new if task.tab_id == draft.tab_id and not task.finished]
        task = filing.restated_by(draft, listed + twins, caller_id=hand_offs.caller.pk)
        if task is None:
            new.append(draft)
            hand_offs.note(draft, draft.tab)
            filed.append(Filed(draft, is_new=True))
            continue
        filed.append(filing.restate(task, draft, lane_given="status" in entry))
        if task.tab_id != draft.tab_id:
            steps.assign(batch, task, draft.tab)
            hand_offs.note(task, draft.tab)
    batch.create(new)
    return filed


def _block_on_named(batch: Batch, task: Task, named: list[str], by_title: dict[str, int], place: str) -> None:
    ids = []
    for name in named:
        if task_id := by_title.get(key_of(name)) or parse_id(name):
            ids.append(task_id)
        elif (several := [parse_id(word) for word in name.strip("[]").replace(",", " ").split()]) and all(several):
            ids += filter(None, several)  # "#1, #2", as updateTasks takes it
        else:
            unknown = f"block_on “{shorten(name, 60)}” is neither a task's id nor a title in this call."
            batch.problems.add(NotFound(unknown), place)
    with batch.problems.noted(place):
        steps.block_on(batch, task, ids, place)


def _update(hand_offs: HandOffs, task: Task, entry: Entry, place: str) -> None:
    batch = hand_offs.batch
    changes = {name: value for name, value in entry.items() if name not in ("id", "clear") and value != []}
    with batch.problems.noted(place):
        changes |= _cleared(entry)
    if changes.keys() - {"note"}:
        task.mirrored = False
    for name in sorted(changes, key=_ORDER.index):
        with batch.problems.noted(place):
            _apply(hand_offs, task, name, changes, place)


# Asking comes before a hand-off, which takes the question along. An edge is removed before its reverse is added.
_ORDER = ("title", "detail", "priority", "workstream", "status", "ask", "assign_to", "unblock_from", "block_on", "note")


def _apply(hand_offs: HandOffs, task: Task, name: str, changes: Entry, place: str) -> None:
    batch, value = hand_offs.batch, changes[name]
    match name:
        case "status":
            if (lane := lane_named(value)) != Lane.BLOCKED and changes.get("ask"):
                raise Invalid("invalid", f"ask moves the task to blocked, so it cannot go with status {lane}.")
            steps.move(batch, task, lane)
        case "ask" if value is None:
            steps.close_question(batch, task, Question.State.CLEARED)
        case "ask":
            steps.ask(batch, task, inputs.draft_question(**value), hand_offs.caller)
            if task.tab_id is None:
                hand_offs.assign(task, "me")
        case "assign_to":
            hand_offs.assign(task, value or "none")
        case "unblock_from":
            steps.unblock_from(batch, task, value, place)
        case "block_on":
            steps.block_on(batch, task, value, place)
        case "note":
            steps.add_note(batch, task, inputs.clean_note(value))
        case _:
            steps.describe(batch, task, name, value)


def _cleared(entry: Entry) -> Entry:
    words = [word for given in entry.get("clear", []) for word in given.lower().replace(",", " ").split()]
    names = [_CLEAR_SYNONYMS.get(word, word) for word in words]
    for name in names:
        if name not in CLEARABLE:
            raise Invalid("invalid", f"clear cannot empty “{shorten(name, 40)}”. It takes: {', '.join(CLEARABLE)}.")
        if name in entry:
            raise Invalid("invalid", f"{name} is both set and cleared. Choose one.")
    return dict.fromkeys(names)
