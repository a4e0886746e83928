"""Keeping each task's work: when it is followed, and what its host has read of it."""

from datetime import datetime
from typing import Any, cast

from django.db.models import F, Q, QuerySet
from django.db.models.lookups import In
from django.utils import timezone

from maiterm.common import wire, worktree_names
from maiterm.common.text import one_line
from maiterm.core import access, wakeups
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from tasks_app import signals
from tasks_app.lanes import Lane
from tasks_app.models import Task, Work
from tasks_app.queries.rows import chunks
from tasks_app.queries.work import awaiting_review, withheld

# An agent often commits after it has asked for a review, or while it waits for an answer.
FOLLOWED = (Lane.ACTIVE, Lane.REVIEW, Lane.BLOCKED)
_FIELDS = [field.name for field in Work._meta.concrete_fields if not field.primary_key]


def follow(actor: Actor, moved: list[Task], handed: list[Task], now: datetime) -> None:
    """Under the lock. `moved` are new or have another stored lane, and `handed` have only another tab."""
    tasks = [*moved, *handed]
    works = {work.pk: work for some in chunks(task.pk for task in tasks) for work in _works_on(some)}
    stored = set(works)
    taken = [task for task in tasks if task.stored_lane == Lane.ACTIVE and task.tab_id and not task.mirrored]
    asked = [task for task in moved if task.stored_lane == Lane.REVIEW and actor.tab]
    tabs = {tab.pk: tab for tab in _tabs(list({task.tab_id for task in taken}))} if taken else {}
    for task in tasks:
        if work := works.get(task.pk):
            work.step += work.following
            work.review_at = work.review_at if task.stored_lane == Lane.REVIEW else None
            if task.stored_lane not in FOLLOWED or task.tab_id != work.tab_id:
                _end(work, now)
    for task in taken:
        _begin(works.setdefault(task.pk, Work(task=task)), tabs[task.tab_id or 0], now)
    for task in asked:
        assert actor.tab
        work = works.setdefault(task.pk, Work(task=task))
        work.review_at, work.host_id = now, work.host_id or actor.tab.host_id
    if tabs:  # what a tab does from now on is for its new task
        for work in (work for tab_id in tabs for work in _left_by(tab_id)):
            _end(works.setdefault(work.pk, work), now)
            stored.add(work.pk)
    Work.objects.bulk_create([work for work in works.values() if work.pk not in stored])
    for task_id in stored:
        works[task_id].save(update_fields=_FIELDS)
    for host_id in {work.host_id for work in works.values() if work.following and work.host_id}:
        wakeups.wake_host(host_id, wire.WORKS.name)
    hidden = withheld([task.pk for task in asked])
    for task in asked:
        if task.pk not in hidden and task.lane == Lane.REVIEW:
            signals.review_asked.send(Task, task=task, work=works[task.pk])


@prepared
def _works_on(task_ids: list[int]) -> QuerySet[Work]:
    return Work.objects.filter(In(F("task_id"), task_ids))


@prepared
def _tabs(ids: list[Any]) -> QuerySet[Tab]:
    return Tab.objects.filter(pk__in=ids)


@prepared
def _left_by(tab_id: int) -> QuerySet[Work]:
    return Work.objects.filter(tab_id=tab_id, following=True).exclude(task__stored_lane=Lane.ACTIVE)


def _begin(work: Work, tab: Tab, now: datetime) -> None:
    trail = work.trail if work.host_id == tab.host_id else {}
    if trail and trail["until"] is None:
        return
    made = [[trail["base"], trail["head"]]] if trail and trail["base"] != trail["head"] else []
    work.host_id, work.tab_id, work.following, work.step = tab.host_id, tab.pk, True, work.step + 1
    work.trail = wire.WorkTrail(
        folder=tab.folder,
        checkout="",
        began=trail.get("began", now.timestamp()),
        since=now.timestamp(),
        until=None,
        ended=False,
        earlier=trail.get("earlier", []) + made,
        base="",
        head="",
        loose=[],
    )


def _end(work: Work, now: datetime) -> None:
    """It is followed until its host has read it once more."""
    if work.trail and work.trail["until"] is None:
        work.trail["until"], work.step = now.timestamp(), work.step + 1


def trail_of(work: Work) -> wire.WorkTrail:
    return cast(wire.WorkTrail, work.trail | ({"folder": work.tab.folder} if work.tab else {}))


def note_reading(*, work: Work, step: int, reading: wire.WorkReading | None, problem: str = "") -> Work:
    """A reading that began before the task last moved is dropped: another is on its way.

    So is one of work that has ended, whose summary must not shrink as its checkout moves on.
    """
    with changing(work.task.project_id, SYSTEM) as log:
        work = Work.objects.select_related("task", "tab").filter(pk=work.pk).first() or work
        if work.step != step or not work.following or (work.tab and access.owner_left(work.tab)):
            return work
        before = (work.summary, work.guess, work.problem)
        if reading:
            _take(work, reading)
        work.summary = work.summary or {}
        work.problem, work.following = one_line(problem), bool(work.trail) and work.trail["until"] is None
        Work.objects.filter(pk=work.pk).update(**{name: getattr(work, name) for name in _FIELDS})
        if before != (work.summary, work.guess, work.problem):
            log.record("task", work.pk, "work", tab=work.task.tab_id, lane=work.task.lane, title=work.task.title)
        if not work.following and work.host_id:
            wakeups.wake_host(work.host_id, wire.WORKS.name)
    return work


def _take(work: Work, reading: wire.WorkReading) -> None:
    trail = reading["trail"]
    moved = trail["checkout"] != work.trail["checkout"] and not trail["earlier"]
    work.guess = (work.guess and not moved) or (not work.trail["ended"] and _is_shared(work, trail["checkout"]))
    summary: dict[str, Any] = {name: value for name, value in reading.items() if name != "trail"}
    work.trail, work.summary = (
        trail,
        summary
        | {
            "branch": one_line(reading["branch"]) or (work.summary or {}).get("branch", "") * trail["ended"],
            "commits": [{"sha": each["sha"], "subject": one_line(each["subject"])} for each in reading["commits"]],
            "files": [one_line(path) for path in reading["files"]],
        },
    )


def _is_shared(work: Work, checkout: str) -> bool:
    within = Q(folder=checkout) | Q(folder__startswith=f"{checkout}/")
    others = Tab.objects.filter(within, host=work.host_id, state=Tab.State.OPEN).exclude(pk=work.tab_id or 0)
    place = worktree_names.split(checkout)
    return any(worktree_names.split(folder) == place for folder in others.values_list("folder", flat=True))


def note_commit(*, task: Task, sha: str) -> None:
    """maiterm has committed for the agent. The host reads the work again, and can do so once the worktree is gone."""
    with changing(task.project_id, SYSTEM):
        if (work := Work.objects.filter(pk=task.pk).first()) and work.trail and work.host_id:
            work.trail["head"], work.step, work.following = sha * bool(work.trail["base"]), work.step + 1, True
            work.save(update_fields=["trail", "step", "following"])
            wakeups.wake_host(work.host_id, wire.WORKS.name)


def announce_review(*, task: Task) -> None:
    """For a provider of `REVIEW_WITHHELD`, once it no longer withholds this task."""
    with changing(task.project_id, SYSTEM) as log:
        if Task.objects.filter(pk=task.pk, stored_lane=Lane.REVIEW).exists():  # whoever moved it there
            Work.objects.get_or_create(task_id=task.pk)
            Work.objects.filter(pk=task.pk, review_at=None).update(review_at=timezone.now())
        for work in awaiting_review(Work.objects.filter(pk=task.pk).select_related("task")):
            log.record("task", task.pk, "review", tab=work.task.tab_id, lane=Lane.REVIEW, title=work.task.title)
            signals.review_asked.send(Task, task=work.task, work=work)
