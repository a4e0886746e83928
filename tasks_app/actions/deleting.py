"""Removing tasks for good."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F, OuterRef, Subquery

from maiterm.common.errors import Invalid, Refused
from maiterm.core import access
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import unclosed_tabs
from maiterm.delivery.actions.outbox import queue_message
from tasks_app import inputs, messages, signals, words
from tasks_app.actions import steps, wholesale
from tasks_app.actions.batch import Batch, editing
from tasks_app.actions.problems import check_size
from tasks_app.lanes import FINISHED, Lane
from tasks_app.models import Dependency, Task, Workstream
from tasks_app.queries import graph
from tasks_app.queries.rows import chunks, questions_on, tab_names, workstream_named

_WAITERS_NAMED = 10


@dataclass(frozen=True)
class Deleted:
    ids: list[int]
    workstream: Workstream | None


def delete_tasks(*, tab: Tab, ids: Sequence[int] = (), workstream: str = "") -> Deleted:
    """An agent's delete, with both guards."""
    check_size("ids", len(ids))
    name = inputs.clean_workstream(workstream)
    if not (ids or name) or (workstream and not name):
        raise Invalid("invalid", "Give ids, or the name of a workstream. Rows in no workstream are deleted by id.")
    with editing(tab.project_id, Actor.agent(tab)) as batch:
        job, doomed = None, dict[int, tuple[str, int | None]]()
        if name:
            with batch.problems.noted():
                job = workstream_named(tab.project_id, name)
                rows = job.tasks.order_by("pk").values_list("pk", "lane", "tab_id")
                doomed = {task_id: (lane, tab_id) for task_id, lane, tab_id in rows}
        others = [task_id for task_id in dict.fromkeys(ids) if task_id not in doomed]
        batch.load(others)
        for task_id in others:
            with batch.problems.noted():
                doomed[task_id] = (batch.row(task_id).lane, batch.row(task_id).tab_id)
        _guard(batch, tab, doomed)
        batch.problems.raise_if_any()
        remove(batch, [*(wholesale.delete(batch, job.tasks.all()) if job else ()), *map(batch.row, others)])
        if job:
            batch.log.record("workstream", job.pk, "deleted", name=job.name)
            Workstream.objects.filter(pk=job.pk).delete()
    return Deleted(list(doomed), job)


def delete_task(*, actor: Actor, task: Task) -> None:
    """A human's delete. Its agent is told, or it would file the task again."""
    with editing(task.project_id, actor) as batch:
        task = batch.editable(task.pk)
        remove(batch, [task])
        tab = unclosed_tabs().filter(pk=task.tab_id).first() if task.tab_id else None
        if tab and tab.preferences.task_tracking:
            # Any member can write a title, but only a host's owner may have their words typed there.
            title = f" {words.quoted(task.title)}" if access.may_act_on(actor, tab.host) else ""
            text = f"The user deleted task #{task.pk}{title}. Stop any work on it, and do not file it again."
            queue_message(actor=SYSTEM, tab=tab, kind=messages.DELETED, text=text, by_human=False)


def remove(batch: Batch, tasks: list[Task]) -> None:
    if not tasks:
        return
    ids = {task.pk for task in tasks}
    signals.tasks_deleting.send(Task, tasks=tasks, actor=batch.actor)
    for question in questions_on([task.pk for task in tasks if task.asking]).values():
        batch.log.record("question", question.pk, "cleared", task=question.task_id, tab=question.tab_id)
    for task in tasks:
        steps.withdraw_do_it(batch, task, "The task was deleted first.")
        batch.log.record("task", task.pk, "deleted", tab=task.tab_id, title=task.title)
    left_behind = {dependent.id for some in graph.dependents_of(ids).values() for dependent in some} - ids
    batch.load(left_behind)
    for task_id in left_behind:
        batch.rewired(batch.row(task_id))
    title = Subquery(Task.objects.filter(pk=OuterRef("prerequisite_id")).values("title"))
    for some in chunks(ids):
        edges = Dependency.objects.filter(prerequisite_id__in=some)
        edges.update(gone_id=F("prerequisite_id"), gone_title=title, prerequisite=None)
        Task.objects.filter(pk__in=some).delete()
    batch.forget(tasks)


def _guard(batch: Batch, caller: Tab, doomed: dict[int, tuple[str, int | None]]) -> None:
    """`doomed` has each task's lane and tab."""
    others = {pk: tab for pk, (lane, tab) in doomed.items() if tab and tab != caller.pk and lane not in FINISHED}
    owners = tab_names(others.values())
    for task_id, tab_id in others.items():
        whose = f"#{task_id} is unfinished work of tab {owners[tab_id]}."
        batch.problems.add(Refused("not_yours", f"{whose} Leave it to that tab or to the user."))
    blocking = graph.blocking_of(task_id for task_id, (lane, _) in doomed.items() if lane != Lane.DONE)
    for task_id, dependents in sorted(blocking.items()):
        if waiting := [f"#{dependent.id}" for dependent in dependents if dependent.id not in doomed]:
            named = ", ".join(waiting[:_WAITERS_NAMED]) + " and more" * (len(waiting) > _WAITERS_NAMED)
            advice = "Remove that with unblock_from first, or delete them in the same call."
            batch.problems.add(Refused("still_needed", f"#{task_id} is still waited on by {named}. {advice}"))
