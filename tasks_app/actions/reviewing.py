"""Reading a task's diff, and accepting the task or sending it back."""

from contextlib import suppress

from maiterm.common import limits, lookup_wire
from maiterm.common.errors import Refused
from maiterm.common.protocol import AgentState
from maiterm.common.text import one_line, shorten
from maiterm.core import access
from maiterm.core.actions.lifecycle import reload_tab, wake_tab
from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from maiterm.core.queries.tabs import all_tabs
from maiterm.delivery.actions.outbox import queue_message
from maiterm.delivery.framing import defuse
from maiterm.stack.actions.lookups import look_up
from tasks_app import controls, messages, signals, words
from tasks_app.actions import steps
from tasks_app.actions.batch import editing
from tasks_app.actions.work import note_reading, trail_of
from tasks_app.lanes import Lane
from tasks_app.messages import Told
from tasks_app.models import Task, Work
from tasks_app.queries.work import whereabouts, withheld, works_of

_READ_SECONDS = 30
_SHORTEST_SHA = 7


def read_diff(*, actor: Actor, task: Task) -> tuple[Work, lookup_wire.Changes]:
    work = works_of([task.pk]).get(task.pk)
    if not (work and work.host and work.trail):
        raise Refused("no_work", f"#{task.pk} has no diff: no tab here has held it Active.")
    access.check_may_act_on(actor, work.host)
    return _read(work, diff=True)


def _read(work: Work, *, diff: bool) -> tuple[Work, lookup_wire.Changes]:
    assert work.host
    try:
        changes = look_up(work.host, lookup_wire.work(trail=trail_of(work), diff=diff), seconds=_READ_SECONDS)
    except Refused as refusal:
        if refusal.code != "host_away":  # the card then says so, and can be accepted as it stands
            problem = "" if refusal.code == "no_repository" else refusal.message
            note_reading(work=work, step=work.step, reading=None, problem=problem)
        raise
    return note_reading(work=work, step=work.step, reading=changes["reading"]), changes


def accept_task(*, actor: Actor, task: Task, commit: str | None = None) -> Told:
    """`commit` is the newest that the human was shown, or empty if they were shown none."""
    seen = _placed(task)
    controls.ACCEPT.check(actor, seen)
    commit = (seen.work.commit if seen.work else "") if commit is None else commit
    newest = None
    if task.lane == Lane.REVIEW and seen.work and seen.work.may_grow:  # asked before the lock, which must not wait
        newest = _newest_commit(seen.work)
    with editing(task.project_id, actor) as batch:
        task = batch.editable(task.pk)
        controls.ACCEPT.check(actor, placed := _placed(task))
        if task.lane == Lane.DONE:
            return Told(task, None, f"#{task.pk} is Done.")
        for each in {placed.work.commit if placed.work else "", newest} - {None}:
            _check_shown(task, each or "", commit)
        if any(provider(actor=actor, task=task) for provider in signals.ACCEPTERS):
            return Told(task, None, f"#{task.pk} will be Done once it is merged.")
        steps.move(batch, task, Lane.DONE)
        task.mirrored = False
        if placed.work and placed.work.commit:
            steps.add_note(batch, task, f"Accepted at commit {placed.work.commit[:12]}.")
        return Told(task, None, f"#{task.pk} is Done. {whereabouts([task.pk]).get(task.pk, '')}".strip())


def _newest_commit(work: Work) -> str | None:
    try:
        return next((each["sha"] for each in _read(work, diff=False)[1]["reading"]["commits"]), "")
    except Refused as refusal:
        if refusal.code == "no_repository":
            return None
        raise


def _check_shown(task: Task, newest: str, shown: str) -> None:
    if newest != shown and not (len(shown) >= _SHORTEST_SHA and newest.startswith(shown)):
        raise Refused("new_commits", f"#{task.pk} has commits that you were not shown. Read it again, then accept.")


def send_back_task(*, actor: Actor, task: Task, text: str) -> Told:
    text = limits.PROMPT.check("text", text, required=True).strip()
    with editing(task.project_id, actor) as batch:
        task = batch.editable(task.pk)
        controls.SEND_BACK.check(actor, placed := _placed(task))
        steps.move(batch, task, Lane.ACTIVE)
        steps.add_note(batch, task, shorten(f"Sent back: {one_line(text)}", limits.NOTE.size))
        task.mirrored = False
        if (tab := placed.tab) is None:
            return Told.nobody(task, "the task is unclaimed. Your words are in its notes, for whoever takes it")
        if why := messages.tracking_off(tab):
            return Told.nobody(task, f"{why}. Your words are in the task’s notes")
        task.message = queue_message(
            actor=actor,
            tab=tab,
            kind=messages.DO_IT,
            heading=f"from the user, who sent task #{task.pk} back from Review; it is Active and yours again",
            text=f"{text}\n\nWhen {defuse(words.quoted(task.title))} is mended, move it to review again.",
            by_human=True,
        )
        _rouse(actor, tab)
        return Told.by(task, task.message)


def _rouse(actor: Actor, tab: Tab) -> None:
    with suppress(Refused):  # it cannot be started from here, and the message says what it waits for
        if tab.state == Tab.State.SUSPENDED:
            wake_tab(actor=actor, tab=tab)
        elif tab.agent == AgentState.EXITED:
            reload_tab(actor=actor, tab=tab)


def _placed(task: Task) -> controls.Placed:
    tab = all_tabs().filter(pk=task.tab_id).first() if task.tab_id else None
    return controls.Placed(task, tab, work=works_of([task.pk]).get(task.pk), withheld=bool(withheld([task.pk])))
