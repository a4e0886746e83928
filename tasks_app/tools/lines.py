"""Tasks as compact text. An agent pays for every byte, so a line leaves out whatever is usual."""

import textwrap
from collections.abc import Sequence

from maiterm.common.text import shorten
from maiterm.core.models import Tab
from tasks_app.lanes import Lane
from tasks_app.models import Note, Question, Task
from tasks_app.queries import graph
from tasks_app.queries.graph import Blocker, Dependent
from tasks_app.queries.listing import Row, details_of
from tasks_app.queries.rows import notes_on, questions_on, tab_names, workstream_names
from tasks_app.queries.work import whereabouts

LEGEND = "* = yours"
_EDGES_NAMED = 8
_SHORT = 160


def heads(caller: Tab, rows: Sequence[Row | Task]) -> list[str]:
    """`#42 active* P1 Title`, where `*` marks the caller's rows and `@name` another tab's."""
    owners = {None: "", caller.pk: "*"}
    owners |= {pk: f"@{name}" for pk, name in tab_names({row.tab_id for row in rows} - owners.keys()).items()}
    return [
        f"#{row.id} {row.lane}{owners.get(row.tab_id, '')}{'' if row.priority is None else f' P{row.priority}'} "
        f"{row.title}{' [imported]' if row.imported else ''}"
        for row in rows
    ]


def brief(caller: Tab, rows: Sequence[Row], *, with_text: bool) -> list[str]:
    """A line for each row. `with_text` adds the start of its detail, its last note, and what it blocks by title."""
    ids = [row.id for row in rows]
    blockers = graph.blockers_of(ids)
    blocking = graph.blocking_of(row.id for row in rows if row.lane != "done")
    questions = questions_on([row.id for row in rows if row.asking])
    details, notes = (details_of(ids), notes_on(ids)) if with_text else ({}, {})
    lines = []
    for task_id, line in zip(ids, heads(caller, rows), strict=True):
        if task_id in blockers:
            line += f" | {after(blockers[task_id])}"
        if task_id in blocking:
            line += f" | {_blocking(blocking[task_id], titled=with_text)}"
        if question := questions.get(task_id):
            line += f" | asks ({question.kind}): {shorten(question.text, _SHORT)}"
        if detail := details.get(task_id):
            line += f"\n  {shorten(detail, _SHORT)}"
        if task_id in notes:
            line += f"\n  note ({notes[task_id][-1].by}): {shorten(notes[task_id][-1].text, _SHORT)}"
        lines.append(line)
    return lines


def whole(caller: Tab, tasks: Sequence[Task]) -> list[str]:
    ids = [task.pk for task in tasks]
    blockers, blocking = graph.blockers_of(ids), graph.blocking_of(task.pk for task in tasks if task.lane != "done")
    questions, notes = questions_on([task.pk for task in tasks if task.asking]), notes_on(ids)
    workstreams = workstream_names(caller.project_id)
    done = {each.id for listed in blockers.values() for each in listed if each.lane == Lane.DONE}
    works = whereabouts([*done, *(task.pk for task in tasks if task.lane != Lane.ACTIVE or task.tab_id != caller.pk)])
    texts = []
    for task, head in zip(tasks, heads(caller, tasks), strict=True):
        facts = ["put away with its archived tab"] * task.archived
        facts += [f"workstream: {workstreams[task.workstream_id]}"] if task.workstream_id in workstreams else []
        facts += [f"status once its prerequisites are done: {task.stored_lane}"] * task.held
        facts += [f"{after([each])} {works.get(each.id, '')}".rstrip() for each in blockers.get(task.pk, [])]
        facts += [works[task.pk]] if task.pk in works else []
        facts += [_blocking([dependent], titled=True) for dependent in blocking.get(task.pk, [])]
        facts += _question(questions[task.pk]) if task.pk in questions else []
        facts += [f"detail: {task.detail}"] if task.detail else []
        facts += map(_note, notes.get(task.pk, []))
        texts.append("\n".join([head, *(textwrap.indent(fact, "  ") for fact in facts)]))
    return texts


def after(blockers: list[Blocker]) -> str:
    if len(blockers) > _EDGES_NAMED:
        blockers = sorted(blockers, key=lambda blocker: (blocker.lane != Lane.DROPPED, not blocker.unmet))
    return f"after {'; '.join(map(_blocker, blockers[:_EDGES_NAMED]))}{_more(len(blockers))}"


def _blocker(blocker: Blocker) -> str:
    facts = [blocker.lane, blocker.state] if blocker.lane else [blocker.state]
    if blocker.state == "parked":
        facts[-1] = f"parked with archived tab {blocker.tab_name}"
    if blocker.lane == Lane.DROPPED:
        facts.append("will not clear by itself")
    return f"#{blocker.id} {blocker.title} ({', '.join(facts)})"


def _blocking(dependents: list[Dependent], *, titled: bool) -> str:
    named = dependents[:_EDGES_NAMED]
    listed = "; ".join(f"#{d.id} {d.title}" for d in named) if titled else ",".join(f"#{d.id}" for d in named)
    return f"blocking {listed}{_more(len(dependents))}"


def _more(count: int) -> str:
    return f" +{count - _EDGES_NAMED} more" if count > _EDGES_NAMED else ""


def _question(question: Question) -> list[str]:
    options = [
        f"option: {option}{' (recommended)' * (index == question.recommended)}"
        for index, option in enumerate(question.options)
    ]
    command = [f"command: {question.command}"] if question.command else []
    return [f"asks ({question.kind}): {question.text}", *options, *command]


def _note(note: Note) -> str:
    return f"note ({f'{note.by} {note.author}'.strip()}, {note.at:%Y-%m-%d %H:%M} UTC): {note.text}"
