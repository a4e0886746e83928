"""Asking a host to start a tab's agent, and recording how that went."""

from typing import Any

from django.utils import timezone

from maiterm.common.errors import Refused
from maiterm.core import signals, wakeups
from maiterm.core.actors import Actor
from maiterm.core.changes import changing
from maiterm.core.models import Launch, Tab


def request_launch(
    *, actor: Actor, tab: Tab, reason: Launch.Reason, source: Tab | None = None, **start: str | None
) -> Launch:
    """A new request, or the one that is already under way for this tab. `start` is a recipe and a worktree."""
    with changing(tab.project_id, actor):
        if launch := tab.launches.filter(state__in=Launch.UNFINISHED).first():
            return launch
        launch = Launch.objects.create(tab=tab, reason=reason, source=source, **start)
        _announce(actor, launch)
    return launch


def cancel_launches(*, actor: Actor, tab: Tab) -> None:
    for launch in tab.launches.filter(state__in=Launch.UNFINISHED):
        cancel_launch(actor=actor, launch=launch, among=Launch.UNFINISHED)


def cancel_launch(*, actor: Actor, launch: Launch, among: tuple[str, ...] = (Launch.State.PENDING,)) -> None:
    _move(actor, launch, among, state=Launch.State.CANCELLED)


def claim_launch(*, actor: Actor, launch: Launch) -> None:
    if not _move(
        actor, launch, (Launch.State.PENDING,), state=Launch.State.STARTED, detail="", started_at=timezone.now()
    ):
        raise Refused("gone", "That launch was already started or cancelled.")


def hold_launch(*, actor: Actor, launch: Launch, detail: str) -> None:
    if launch.detail != detail:
        _move(actor, launch, (Launch.State.PENDING,), detail=detail)


def finish_launch(*, actor: Actor, launch: Launch, ok: bool, detail: str) -> None:
    _move(actor, launch, Launch.UNFINISHED, state=Launch.State.DONE if ok else Launch.State.FAILED, detail=detail)


def lose_launch(*, actor: Actor, launch: Launch, detail: str) -> None:
    """A new tab has no session to harm, and nothing else would ever start its agent."""
    state = Launch.State.PENDING if launch.reason == Launch.Reason.START else Launch.State.FAILED
    _move(actor, launch, (Launch.State.STARTED,), state=state, detail=detail)


def _move(actor: Actor, launch: Launch, among: tuple[str, ...], **values: Any) -> bool:
    with changing(launch.tab.project_id, actor):
        if not Launch.objects.filter(pk=launch.pk, state__in=among).update(**values):
            return False
        launch.refresh_from_db()
        _announce(actor, launch)
    return True


def _announce(actor: Actor, launch: Launch) -> None:
    with changing(launch.tab.project_id, actor) as log:
        log.record("tab", launch.tab_id, f"{launch.reason}_{launch.state}", tab=launch.tab_id, detail=launch.detail)
        signals.launch_changed.send(Launch, launch=launch, actor=actor)
        wakeups.wake_host(launch.tab.host_id)
