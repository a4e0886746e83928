"""What a human does to a task, from the console, the phone, the side panel or the command line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from maiterm.common import worktree_names
from maiterm.common.errors import Invalid, NotFound, Refused
from maiterm.common.text import shorten
from maiterm.core.actions.lifecycle import reload_tab
from maiterm.core.actions.recipes import start_agent
from maiterm.core.actors import Actor
from maiterm.core.models import Recipe, Tab
from maiterm.core.queries.tabs import all_tabs
from maiterm.delivery import queries as outbox_queries
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.framing import defuse
from maiterm.delivery.models import Message
from tasks_app import briefs, controls, inputs, lanes, messages, words
from tasks_app.actions import crossing, filing, steps
from tasks_app.actions.batch import Batch, editing
from tasks_app.actions.filing import Filed
from tasks_app.lanes import Lane
from tasks_app.messages import Told
from tasks_app.models import Task
from tasks_app.queries.graph import blockers_of

Seen = crossing.Values | None  # what the human saw of the fields that their edit depends on

_DETAIL_TYPED = 1500


def add_task(
    *,
    actor: Actor,
    project_id: int,
    title: str,
    detail: str | None = None,
    lane: str = "",
    workstream: str | None = None,
    tab: int | None = None,
    priority: int | None = None,
    block_on: Sequence[int] = (),
) -> Filed:
    if lane and lane not in lanes.STARTING:
        raise Invalid("invalid", f"A new task starts in {', '.join(lanes.STARTING)}; not in {shorten(lane, 20)}.")
    with editing(project_id, actor) as batch:
        job = steps.workstream_id(batch, workstream)
        draft = filing.draft_task(
            batch, title=title, detail=detail or "", lane=lane or "todo", priority=priority, workstream_id=job
        )
        draft.tab = _assignable(batch, tab)
        batch.problems.raise_if_any()
        task = filing.restated_by(draft, filing.namesakes(batch, [draft.title_key]), caller_id=None)
        if task is None:
            batch.create([draft])
            steps.block_on(batch, draft, block_on)
            return Filed(draft, is_new=True)
        if (filed := filing.restate(task, draft, lane_given=bool(lane))).kept:
            differs = " and ".join(filed.kept)
            raise Refused(
                "already_listed", f"{batch.label(task.pk)} is already listed, with another {differs}. Edit it."
            )
        steps.assign(batch, task, draft.tab)
        steps.block_on(batch, task, block_on)
    return filed


def edit_task(*, actor: Actor, task: Task, version: int | None = None, was: Seen = None, **changes: Any) -> Task:
    """`changes` are any of title, detail, priority, workstream, tab (an id), lane, block_on, unblock_from and note."""
    with _locked(actor, task, version, was, changes) as (batch, task):
        if changes.keys() - {"note"}:
            task.mirrored = False
        for field in changes.keys() & {"title", "detail", "priority", "workstream"}:
            steps.describe(batch, task, field, changes[field])
        if "tab" in changes and changes["tab"] != task.tab_id:
            steps.assign(batch, task, _assignable(batch, changes["tab"]))
        if removed := changes.get("unblock_from"):
            steps.unblock_from(batch, task, removed)
        if changes.get("lane", task.lane) != task.lane:
            _move(batch, task, changes["lane"], was)
        if added := changes.get("block_on"):
            steps.block_on(batch, task, added)
        if "note" in changes:
            steps.add_note(batch, task, inputs.clean_note(changes["note"]))
    return task


def add_note(*, actor: Actor, task: Task, text: str) -> Task:
    return edit_task(actor=actor, task=task, note=text)


def step_task(*, actor: Actor, task: Task, forward: bool, version: int | None = None, was: Seen = None) -> Task:
    with _locked(actor, task, version, was) as (batch, task):
        (controls.ADVANCE if forward else controls.BACK).check(actor, _placed(task))
        lane = lanes.step_from(task.lane, forward=forward)
        assert lane
        _move(batch, task, lane, was)
    return task


def park_task(*, actor: Actor, task: Task, version: int | None = None, was: Seen = None) -> Task:
    with _locked(actor, task, version, was) as (batch, task):
        controls.PARK.check(actor, _placed(task))
        _move(batch, task, Lane.BACKLOG, was)
    return task


def unpark_task(*, actor: Actor, task: Task, version: int | None = None, was: Seen = None) -> Task:
    with _locked(actor, task, version, was) as (batch, task):
        controls.UNPARK.check(actor, _placed(task))
        _move(batch, task, Lane.TODO, was)
    return task


def start_task(
    *,
    actor: Actor,
    task: Task,
    tab: int | None = None,
    version: int | None = None,
    was: Seen = None,
    whole: bool = False,
    restart: bool = False,
) -> Told:
    """Do it, on `tab` if one is given. The task becomes Active whether or not that tab's agent can be told.

    With `whole`, the agent is new, and gets the task's notes and prerequisites too. With `restart`, one that has
    exited is started for it.
    """
    with _locked(actor, task, version, was) as (batch, task):
        target = None if task.finished else _assignable(batch, tab or task.tab_id)
        controls.START.check(actor, _placed(task, target))
        _move(batch, task, Lane.ACTIVE, was)
        if target is None:
            return Told.nobody(task, "the task is unclaimed")
        steps.assign(batch, task, target)
        if restarting := restart and messages.can_restart_to_tell(actor, target):
            reload_tab(actor=actor, tab=target)
        if not restarting and (why := messages.why_unreachable(target)):
            steps.withdraw_do_it(batch, task, "The agent could no longer be told.")
            task.message_id = None
            return Told.nobody(task, why)
        task.message = _untyped_do_it(task) or _say_do_it(actor, task, target, whole=whole)
        return Told.by(task, task.message)


def start_task_in_new_agent(
    *, actor: Actor, task: Task, recipe: Recipe, worktree: bool = False, was: Seen = None
) -> Told:
    with _locked(actor, task, None, was) as (_, task):
        control = controls.START_IN_WORKTREE if worktree else controls.START_NEW
        control.check(actor, replace(_placed(task), recipe=recipe if recipe.project_id == task.project_id else None))
        name = worktree_names.name_for(task.pk, task.title)
        tab = start_agent(actor=actor, recipe=recipe, name=name, worktree=name if worktree else "")
        return start_task(actor=actor, task=task, tab=tab.pk, was=was, whole=True)


def on_message_resending(*, message: Message, **_: Any) -> None:
    """A Do it says that the task is Active and the agent's, so it is typed again only while that is true."""
    still_true = Task.objects.filter(message=message, tab=message.tab, lane=Lane.ACTIVE)
    if message.kind == messages.DO_IT.name and not still_true.exists():
        raise Refused("task_moved", "Its task has since been moved, reassigned or deleted. Use Do it on the task.")


@contextmanager
def _locked(
    actor: Actor, task: Task, version: int | None, was: Seen, wanted: Seen = None
) -> Iterator[tuple[Batch, Task]]:
    with editing(task.project_id, actor) as batch:
        task = batch.editable(task.pk)
        if version not in (None, task.version):
            raise Refused(
                "stale_version",
                f"#{task.pk} has changed since you saw it. Look again, then retry.",
                version=task.version,
            )
        if was:
            crossing.check_unchanged(task, was, wanted or {})
        yield batch, task


def _move(batch: Batch, task: Task, lane: str, was: Seen) -> None:
    # The edges are read again, since this same edit may have removed the one that held the row.
    if lane != Lane.DROPPED and (placed := _placed(task)).hold:
        controls.unheld(batch.actor, placed)
    crossing.check_question_is_known(task, was or {}, lane)
    steps.move(batch, task, lane)
    task.mirrored = False


def _placed(task: Task, tab: Tab | None = None) -> controls.Placed:
    return controls.Placed(task, tab, words.hold(blockers_of([task.pk]).get(task.pk, [])) if task.held else "")


def _assignable(batch: Batch, tab_id: int | None) -> Tab | None:
    if tab_id is None:
        return None
    if (tab := all_tabs().filter(project_id=batch.project_id, pk=tab_id).first()) is None:
        raise NotFound(f"This project has no tab {tab_id}.")
    if tab.state not in Tab.PRESENT:
        raise Refused("tab_gone", f"Tab {tab.name} is {tab.state}, so it can take no tasks. Choose another.")
    return tab


def _untyped_do_it(task: Task) -> Message | None:
    """A second click must not type it twice."""
    on_its_way = outbox_queries.all_messages().filter(state__in=[Message.State.DUE, Message.State.SENDING])
    return on_its_way.filter(pk=task.message_id, kind=messages.DO_IT.name).first() if task.message_id else None


def _say_do_it(actor: Actor, task: Task, tab: Tab, *, whole: bool) -> Message:
    detail = task.detail.strip()
    if len(detail) > _DETAIL_TYPED:
        detail = f"{detail[:_DETAIL_TYPED]}…\n(For the rest, call listTasks with ids [{task.pk}].)"
    detail = "\n\n".join(filter(None, [detail, *briefs.humans_notes([task.pk]).values()]))
    # An agent may have written the title and the detail.
    text = defuse(
        briefs.whole_task(task) if whole else f"Start on task #{task.pk} now: {task.title}\n\n{detail}".strip()
    )
    heading = "from the user; the task is now Active and yours"
    return queue_message(actor=actor, tab=tab, kind=messages.DO_IT, heading=heading, text=text, by_human=True)
