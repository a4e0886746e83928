"""Keeping each tab's stall in step with what its host reports, and with its work."""

import secrets
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from approvals_app import controls, signals
from approvals_app.actions.absences import count_absences
from approvals_app.models import Halt, Stall
from approvals_app.queries import stalls
from approvals_app.queries.stalls import Finding, finding, halt_of, stall_on
from maiterm.common.protocol import AgentState
from maiterm.common.stalls import Cause
from maiterm.core.actions.tabs import locked
from maiterm.core.actors import SYSTEM, Actor
from maiterm.core.changes import changing
from maiterm.core.models import Tab
from maiterm.core.prepared import prepared
from maiterm.core.queries.tabs import all_tabs
from maiterm.core.quiet import is_quiet
from maiterm.delivery.actions.outbox import NO_ALERT, save_message
from maiterm.delivery.actions.snags import sweep_each
from maiterm.delivery.queries import all_messages

GATHER = timedelta(seconds=2)  # for others with the same cause
ATTENDED = timedelta(seconds=30)
_RECHECK_SECONDS = 60
_NO_AGENT = (AgentState.EXITED, AgentState.STARTING)
_MOVING = {"cause": "", "key": "", "detail": "", "digest": ""}


def note_halt(*, tab: Tab, cause: str, key: str, again: bool, **facts: Any) -> None:
    """What its host says; no cause means that the agent moves. `again` is for an error that follows an error."""
    with locked(tab, SYSTEM) as tab:
        if tab.agent == AgentState.EXITED:
            return
        known = halt_of(tab)
        if cause:
            anew = cause == Cause.ERROR and not again and not (known and known.key == key)
            _store(tab, cause=cause, key=key, **facts, **{"failing_since": timezone.now()} if anew else {})
        elif known and known.cause != Cause.EXITED:
            _store(tab, **_MOVING)
        review_stall(tab=tab)


def review_stall(*, tab: Tab) -> None:
    with locked(tab, SYSTEM) as tab, changing(tab.project_id, SYSTEM) as log:
        found, stall = finding(tab), stall_on(tab.pk)
        if stall and not (found and (found.cause, found.key) == (stall.cause, stall.key)):
            log.record("stall", stall.pk, "ended", tab=tab.pk, cause=stall.cause)
            stall.delete()
            stall = None
        if found and stall is None:
            _raise(tab, found)
        elif found and stall and not _says(stall, found):
            save_stall(stall, SYSTEM, "updated", **asdict(found))
            signals.stall_changed.send(Stall, stall=stall)


def save_stall(stall: Stall, actor: Actor, action: str, **values: Any) -> None:
    """The caller holds the lock, and has read `stall` under it."""
    if changed := {name: value for name, value in values.items() if getattr(stall, name) != value}:
        with changing(stall.tab.project_id, actor) as log:
            for name, value in changed.items():
                setattr(stall, name, value)
            stall.save(update_fields=list(changed))
            log.record("stall", stall.pk, action, tab=stall.tab_id, cause=stall.cause)


def dismiss_stall(*, actor: Actor, stall: Stall) -> None:
    """Its card stays away until the agent has moved. A recovery goes ahead."""
    with changing(stall.tab.project_id, actor):
        controls.DISMISS_STALL.check(actor, stall)
        for each in stalls.all_stalls().filter(pk=stall.pk):
            save_stall(each, actor, "dismissed", dismissed=True)


def sweep(*, now: datetime) -> None:
    away = count_absences(now=now)
    if is_quiet("stalls", away, seconds=_RECHECK_SECONDS):
        return
    standing = {stall.tab_id: stall for stall in stalls.standing()}
    halts = dict(_halted())
    resting = stalls.will_be_woken([tab_id for tab_id, cause in halts.items() if cause == Cause.IDLE])
    out_of_reach = stalls.tabs_with_work().filter(host__in=away).values_list("pk", flat=True)
    ids = {*standing, *(halts.keys() - resting), *out_of_reach}

    def check(tab: Tab) -> None:
        found, stall = finding(tab), standing.get(tab.pk)
        if not (_says(stall, found) if stall and found else not (stall or found)):
            review_stall(tab=tab)

    sweep_each("look for a stall in", all_tabs().filter(pk__in=ids), check, now=now, tab_of=lambda tab: tab)


def on_tab_changed(*, tab: Tab, **_: Any) -> None:
    """A halt is of one run of the agent. An exit lasts until another run is under way."""
    if halt := halt_of(tab):
        if tab.state != Tab.State.OPEN or (halt.cause == Cause.EXITED) != (tab.agent in _NO_AGENT):
            _store(tab, **_MOVING)
        review_stall(tab=tab)


def on_agent_exited(*, tab: Tab, human_quit: bool, in_turn: bool, **_: Any) -> None:
    if human_quit or tab.state != Tab.State.OPEN:
        Halt.objects.filter(tab=tab).update(**_MOVING)
    elif halt_of(tab):  # a restart that did not come up
        _store(tab, detail=tab.agent_detail)
    else:
        fresh = {"key": secrets.token_hex(8), "since": timezone.now(), "attended": False, "needs_human": False}
        _store(tab, cause=Cause.EXITED, detail=tab.agent_detail, in_turn=in_turn, resumes=False, **fresh)
    review_stall(tab=tab)


def _store(tab: Tab, **values: Any) -> None:
    Halt.objects.update_or_create(tab=tab, defaults=values)


def _says(stall: Stall, found: Finding) -> bool:
    return all(getattr(stall, name) == value for name, value in asdict(found).items())


def _raise(tab: Tab, found: Finding) -> None:
    halt, now = halt_of(tab), timezone.now()
    attended = halt is not None and halt.attended and found.cause == halt.cause
    with changing(tab.project_id, SYSTEM) as log:
        stall = Stall.objects.create(tab=tab, ring_at=now + (ATTENDED if attended else GATHER), **asdict(found))
        log.record("stall", stall.pk, "raised", tab=tab.pk, cause=stall.cause)
        for message in all_messages().filter(tab=tab, alert_at__isnull=False):
            if stalls.covers(message, message.alert):
                save_message(message, SYSTEM, "alert_cleared", **NO_ALERT)
        signals.stall_changed.send(Stall, stall=stall)


@prepared
def _halted() -> QuerySet[Halt, tuple[int, str]]:
    return Halt.objects.filter(cause__gt="").values_list("tab_id", "cause")
