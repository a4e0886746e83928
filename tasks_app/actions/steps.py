"""The single changes that agents' and humans' verbs are made of. Who may make them is for those verbs to say."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from django.db import connection
from django.db.models.functions import Coalesce

from maiterm.common import limits
from maiterm.common.errors import Refused
from maiterm.common.text import shorten
from maiterm.core.actors import SYSTEM
from maiterm.core.bulk import insert_rows
from maiterm.core.models import Tab
from maiterm.delivery import queries as outbox_queries
from maiterm.delivery.actions.outbox import cancel_message
from maiterm.delivery.models import Message
from tasks_app import controls, inputs, lanes, messages, signals
from tasks_app.actions import notices
from tasks_app.actions.batch import Batch
from tasks_app.actions.problems import check_size
from tasks_app.lanes import FINISHED, Lane
from tasks_app.models import Dependency, Note, Question, Task, Workstream, key_of
from tasks_app.queries import graph
from tasks_app.queries.rows import notes_past_the_limit, questions_on

_NOTE_FIELDS = [field for field in Note._meta.concrete_fields if not field.primary_key]
_EDGE_FIELDS = [field for field in Dependency._meta.concrete_fields if field.name not in ("id", "gone_id")]
_QUESTION_NOTED = 300


def workstream_id(batch: Batch, name: str | None) -> int | None:
    """Made on its first mention."""
    if (name := inputs.clean_workstream(name)) is None:
        return None
    workstream, created = Workstream.objects.get_or_create(
        project_id=batch.project_id, name_key=key_of(name), defaults={"name": name}
    )
    if created:
        batch.log.record("workstream", workstream.pk, "created", name=name)
    return workstream.pk


def describe(batch: Batch, task: Task, field: str, value: Any) -> None:
    """Set the title, detail, priority or workstream."""
    if field == "title":
        task.title = inputs.clean_line("title", value)
    elif field == "detail":
        task.detail = limits.DETAIL.check("detail", value or "")
    elif field == "priority":
        task.priority = inputs.clean_priority(value)
    else:
        task.workstream_id = workstream_id(batch, value)


def move(batch: Batch, task: Task, lane: str) -> None:
    if lane == task.stored_lane:
        return
    if task.asking:
        _leave_question(batch, task, lane)
    withdraw_do_it(batch, task, "The task was moved first.")
    if task.message_id and Message.objects.filter(pk=task.message_id, state=Message.State.DELIVERED).exists():
        task.message_id = None  # or the row would seem to say that the agent knows of this move
    reopened = task.finished and lane not in FINISHED
    task.stored_lane, task.moved_at = str(lane), batch.now
    if reopened and is_on_closed_tab(task):
        task.tab_id = None


def _leave_question(batch: Batch, task: Task, lane: str) -> None:
    """A move to Active is a Dismiss, by whoever may. After any other, an agent may be waiting in vain."""
    question = questions_on([task.pk])[task.pk]
    taken_up = batch.actor.user is not None and lane == Lane.ACTIVE
    dismissed = taken_up and not controls.DISMISS.why_not(batch.actor, controls.Placed(task, question.tab))
    close_question(batch, task, Question.State.DISMISSED if dismissed else Question.State.CLEARED)
    if batch.actor.tab is None or batch.actor.tab.pk != question.tab_id:
        how = "Handled in the tab" if dismissed else f"Moved to {lanes.LABELS[lane]} without an answer"
        add_note(batch, task, f"{how}: “{shorten(question.text, _QUESTION_NOTED)}”")
    if not dismissed:
        notices.say_no_answer_is_coming(batch, task, question, lane)


def assign(batch: Batch, task: Task, tab: Tab | None) -> None:
    if task.tab_id == (tab_id := tab.pk if tab else None):
        return
    withdraw_do_it(batch, task, "The task was reassigned first.")
    task.tab_id, task.message_id = tab_id, None
    if task.asking and tab:
        Question.objects.filter(task=task, state=Question.State.OPEN).update(tab=tab)
    if tab:
        notices.forward_answers(batch, task, tab)


def is_on_closed_tab(task: Task) -> bool:
    """Finished rows stay attributed to a tab that has closed."""
    return task.tab_id is not None and Tab.objects.filter(pk=task.tab_id, state=Tab.State.CLOSED).exists()


def withdraw_do_it(batch: Batch, task: Task, why: str) -> None:
    """A "start on this now" that has not been typed yet must not arrive once it is no longer true."""
    if task.message_id is None:
        return
    if message := outbox_queries.due_messages().filter(pk=task.message_id, kind=messages.DO_IT.name).first():
        cancel_message(actor=batch.actor, message=message, outcome=why)


def add_note(batch: Batch, task: Task, text: str) -> None:
    by = Note.By.HUMAN if batch.actor.user else Note.By.AGENT
    # maiterm's own notes are known by their author.
    author = f"tab {SYSTEM.name}" if batch.actor.tab and batch.actor.name == SYSTEM.name else batch.actor.name
    list(insert_rows(connection, _NOTE_FIELDS, [[task.pk, by.value, author, text, batch.now]]))
    if oldest := notes_past_the_limit(task.pk):
        Note.objects.filter(pk__in=oldest).delete()
    batch.touch(task)


def block_on(batch: Batch, task: Task, ids: Sequence[int], place: str = "") -> None:
    check_size("block_on", len(ids))
    batch.load(ids)
    wanted = set()
    for task_id in dict.fromkeys(ids):
        with batch.problems.noted(place):
            if batch.row(task_id) is task:
                raise Refused("self_dependency", "A task cannot wait on itself. Name another task.")
            wanted.add(task_id)
    before = {blocker.id for blocker in graph.blockers_of([task.pk] if wanted else []).get(task.pk, [])}
    if not (wanted := wanted - before):
        return
    list(insert_rows(connection, _EDGE_FIELDS, ([task.pk, task_id, ""] for task_id in sorted(wanted))))
    batch.rewired(task, added=wanted, place=place)
    batch.changed(task, "blockers", _first(before), _first(before | wanted))


def unblock_from(batch: Batch, task: Task, ids: Sequence[int], place: str = "") -> None:
    """Removing an edge that is not there changes nothing, as another agent may just have removed it."""
    check_size("unblock_from", len(ids))
    edges = _edges(task)
    for task_id in set(ids) - edges.keys():
        with batch.problems.noted(place):
            batch.row(task_id)
    if removed := [edges[task_id] for task_id in ids if task_id in edges]:
        Dependency.objects.filter(pk__in=removed).delete()
        batch.rewired(task)
        batch.changed(task, "blockers", _first(edges), _first(edges.keys() - ids))


def _edges(task: Task) -> dict[int, int]:
    """By the id of each prerequisite, even a deleted one."""
    return dict(task.blockers.values_list(Coalesce("prerequisite_id", "gone_id"), "pk"))


def _first(ids: Iterable[int]) -> list[int]:
    """For the log, whose entries must stay small."""
    return sorted(ids)[: limits.BATCH_ROWS]


def ask(batch: Batch, task: Task, question: Question, asker: Tab) -> None:
    current = questions_on([task.pk])[task.pk] if task.asking else None
    if current and _wording(current) == _wording(question):  # a retry must not ring the phone again
        return
    close_question(batch, task, Question.State.REPLACED)
    move(batch, task, Lane.BLOCKED)
    question.task, question.tab, question.asked_at = task, asker, batch.now
    question.save()
    notices.take_back_no_answer(batch, task)
    batch.changed(task, "question", None, question.text)
    task.asking = True
    batch.touch(task)
    batch.log.record("question", question.pk, "asked", task=task.pk, tab=asker.pk)
    batch.afterwards.append(partial(signals.question_asked.send, Question, question=question, actor=batch.actor))


def close_question(batch: Batch, task: Task, state: Question.State) -> None:
    if not task.asking:
        return
    question = questions_on([task.pk])[task.pk]
    question.state, task.asking = state, False
    question.save(update_fields=["state"])
    batch.changed(task, "question", question.text, None)
    batch.log.record("question", question.pk, state.value, task=task.pk, tab=question.tab_id)


def _wording(question: Question) -> tuple[object, ...]:
    return question.kind, question.text, question.options, question.recommended, question.command
