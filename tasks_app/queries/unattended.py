"""Work that nothing will wake, and for each row the request that fixes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, QuerySet

from maiterm.core.access import can_operate, visible_projects
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import stranded, tab_controls, tabs_for
from tasks_app import signals, words
from tasks_app.lanes import UNFINISHED, Lane
from tasks_app.models import Dependency, Note, Task
from tasks_app.queries.board import filtered
from tasks_app.queries.graph import Blocker, blockers_of

MOST_OF_EACH = 100
REASONS = ("agent_exited", "no_reason", "dropped_prerequisite", "archived_prerequisite")
_NOTE_AHEAD = timedelta(minutes=5)  # a reason is often written just before the move


@dataclass(frozen=True)
class Fix:
    verb: str
    label: str
    method: str
    path: str  # under the API's root
    body: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Unattended:
    task: Task
    reason: str
    words: str
    fix: Fix | None  # None for someone who may only look


def unattended(user: User, *, project: int | None = None) -> list[Unattended]:
    # Each reason begins with the few rows that cause it, and not with all that are blocked.
    anywhere = Task.objects.filter(project__in=visible_projects(user))
    blocked = filtered(user, project=project, lane="blocked", view="in_flight")
    found = [
        *_on_exited_agents(user, project),
        *_with_no_reason(blocked, anywhere),
        *_on_dropped_rows(blocked, anywhere),
    ]
    found += _on_archived_rows(user, blocked)
    return [Unattended(task, reason, why, fix if can_operate(user) else None) for task, reason, why, fix in found]


_Found = Iterator[tuple[Task, str, str, Fix]]


def _on_exited_agents(user: User, project: int | None) -> _Found:
    tabs = stranded(tabs_for(user)).in_bulk()
    will_wake = {tab_id for provider in signals.WILL_WAKE for tab_id in provider(list(tabs))}
    active = filtered(user, project=project, lane="active").filter(tab__in=tabs.keys() - will_wake)
    for task in active[:MOST_OF_EACH]:
        assert task.tab_id is not None
        tab = tabs[task.tab_id]
        restart = Fix("reload", "Restart the agent", "POST", f"tasks/{task.pk}/restart/")
        fix = (
            restart
            if "reload" in tab_controls(user, tab)
            else _edit(task, "unassign", "Unassign", tab=None, was={"tab": tab.pk})
        )
        yield task, "agent_exited", f"Active on tab {tab.name}, whose agent has exited and has no follow-up.", fix


def _with_no_reason(blocked: QuerySet[Task], anywhere: QuerySet[Task]) -> _Found:
    explained = Note.objects.filter(task=OuterRef("pk"), at__gte=OuterRef("noted_since"))
    unheld = anywhere.filter(lane=Lane.BLOCKED, waiting=False)
    silent = blocked.filter(pk__in=unheld, asking=False).annotate(noted_since=F("moved_at") - _NOTE_AHEAD)
    for task in silent.filter(~Exists(explained))[:MOST_OF_EACH]:
        fix = _edit(task, "reopen", "Move to To-do", lane="todo", was={"lane": "blocked", "question": None})
        yield task, "no_reason", "Blocked, with no question, prerequisite or note that says why.", fix


def _on_dropped_rows(blocked: QuerySet[Task], anywhere: QuerySet[Task]) -> _Found:
    dropped = Dependency.objects.filter(prerequisite__in=anywhere.filter(lane=Lane.DROPPED))
    tasks = list(blocked.filter(pk__in=dropped.values("task"), waiting=True)[:MOST_OF_EACH])
    blockers = blockers_of(task.pk for task in tasks)
    for task in tasks:
        if never := [blocker for blocker in blockers.get(task.pk, []) if blocker.lane == Lane.DROPPED]:
            yield task, "dropped_prerequisite", words.hold(never), _unblock(task, never)


def _on_archived_rows(user: User, blocked: QuerySet[Task]) -> _Found:
    parked_rows = Task.objects.filter(tab__in=Tab.objects.filter(state=Tab.State.ARCHIVED), lane__in=UNFINISHED)
    put_away = Dependency.objects.filter(prerequisite__in=parked_rows)
    tasks = list(blocked.filter(pk__in=put_away.values("task"), waiting=True)[:MOST_OF_EACH])
    blockers = blockers_of(task.pk for task in tasks)
    tab_ids = dict(put_away.filter(task__in=tasks).values_list("prerequisite_id", "prerequisite__tab_id"))
    tabs = tabs_for(user).in_bulk(tab_ids.values())
    for task in tasks:
        if parked := [blocker for blocker in blockers.get(task.pk, []) if tab_ids.get(blocker.id) in tabs]:
            tab = tabs[tab_ids[parked[0].id]]
            restore = Fix("restore", "Restore that tab", "POST", f"tabs/{tab.pk}/restore/")
            fix = restore if "restore" in tab_controls(user, tab) else _unblock(task, parked)
            yield task, "archived_prerequisite", words.hold(parked), fix


def _unblock(task: Task, blockers: list[Blocker]) -> Fix:
    return _edit(task, "unblock", "Remove the dependency", unblock_from=[blocker.id for blocker in blockers])


def _edit(task: Task, verb: str, label: str, **body: Any) -> Fix:
    return Fix(verb, label, "PATCH", f"tasks/{task.pk}/", body)
